"""Chooses the column of each box and lane: in order, not overlapping, and near its neighbours."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from chernabog_tui.ui.widgets.graph.order import Grid, Item

ROUNDS = 12


class ColumnPlacer:
    """Places the middle column of each item. Every width is odd, so that there is a middle."""

    def __init__(self, grid: Grid, order: Sequence[Item], widths: Mapping[Item, int]) -> None:
        self._grid, self._order, self._widths = grid, order, widths
        self._left: dict[Item, dict[Item, int]] = {item: {} for item in order}
        self._right: dict[Item, dict[Item, int]] = {item: {} for item in order}
        for row in grid.rows(order):
            for left, right in pairwise(row):
                apart = (widths[left] + widths[right]) // 2 + 1
                self._left[right][left] = self._right[left][right] = apart
        self._least = self._push_right({item: widths[item] // 2 for item in order})
        self.width = max((self._least[item] + widths[item] // 2 + 1 for item in order), default=0)
        """The smallest width that the items fit in."""

    def middles(self, space: int) -> dict[Item, int]:
        order, least, edge = self._order, self._least, max(space, self.width) - 1
        most = self._push_left({item: edge - self._widths[item] // 2 for item in order})
        above, below = self._grid.neighbours()
        downward = sorted(order, key=lambda item: self._grid.spans[item].start)
        at = {item: (least[item] + most[item]) // 2 for item in order}
        for turn in range(ROUNDS):
            for item in downward[:: -1 if turn % 2 else 1]:
                joined = [at[other] for other in above[item] + below[item]]
                wanted = round(fmean(joined)) if joined else at[item]
                at[item] = max(least[item], min(wanted, most[item]))
            # Both pushes keep everything apart, and so does their mean, which favours no side.
            right, left = self._push_right(at), self._push_left(at)
            at = {item: (right[item] + left[item]) // 2 for item in order}
        # Finally, align each item with what it is connected to, as far as its neighbours allow.
        for sweep, first, second in ((downward[::-1], below, above), (downward, above, below)):
            for item in sweep:
                ends = first[item] or second[item]
                boxes = [other for other in ends if isinstance(other, str)]
                wanted = round(fmean([at[other] for other in boxes or ends or [item]]))
                low = max((at[o] + d for o, d in self._left[item].items()), default=least[item])
                high = min((at[o] - d for o, d in self._right[item].items()), default=most[item])
                at[item] = max(low, min(wanted, high))
        start = min((at[item] - self._widths[item] // 2 for item in order), default=0)
        return {item: at[item] - start for item in order}

    def _push_right(self, wanted: Mapping[Item, int]) -> dict[Item, int]:
        at: dict[Item, int] = {}
        for item in self._order:
            at[item] = max([wanted[item], *(at[o] + d for o, d in self._left[item].items())])
        return at

    def _push_left(self, wanted: Mapping[Item, int]) -> dict[Item, int]:
        at: dict[Item, int] = {}
        for item in reversed(self._order):
            at[item] = min([wanted[item], *(at[o] - d for o, d in self._right[item].items())])
        return at
