"""Orders boxes and lanes from left to right, so that few lines cross.

A lane is the part of a bundle that passes the layers between its ends. A lane keeps the same place
in the order on every layer, so that it can be drawn straight.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, product

from chernabog_tui.ui.widgets.graph.edge_bundles import EdgeBundle

Item = str | EdgeBundle
"""A node's box, or a bundle's lane."""

EFFORT = 400_000
"""The most pairs of lines to compare. The limit keeps the layout of a large graph quick."""


@dataclass(frozen=True)
class Stretch:
    """The part of a bundle between one layer and the next."""

    bundle: EdgeBundle
    tops: tuple[Item, ...]
    bottoms: tuple[Item, ...]


@dataclass(frozen=True)
class Grid:
    spans: Mapping[Item, range]
    """The layers that each item occupies."""
    gaps: Sequence[Sequence[Stretch]]
    """The stretches below each layer."""

    def rows(self, order: Sequence[Item]) -> list[list[Item]]:
        rows: list[list[Item]] = [[] for _ in self.gaps]
        for item in order:
            for depth in self.spans[item]:
                rows[depth].append(item)
        return rows

    def neighbours(self) -> tuple[dict[Item, list[Item]], dict[Item, list[Item]]]:
        """For each item, the items connected to it from above, and those from below."""
        above: dict[Item, list[Item]] = {item: [] for item in self.spans}
        below: dict[Item, list[Item]] = {item: [] for item in self.spans}
        for gap in self.gaps:
            for top, bottom in (link for stretch in gap for link in _links(stretch)):
                if top != bottom:
                    above[bottom].append(top)
                    below[top].append(bottom)
        return above, below


def lane_of(bundle: EdgeBundle, layer: Mapping[str, int]) -> range:
    return range(min(layer[n] for n in bundle.above) + 1, max(layer[n] for n in bundle.below))


def make_grid(layer: Mapping[str, int], bundles: Sequence[EdgeBundle]) -> Grid:
    spans: dict[Item, range] = {node: range(depth, depth + 1) for node, depth in layer.items()}
    gaps: list[list[Stretch]] = [[] for _ in range(max(layer.values(), default=-1) + 1)]
    for bundle in bundles:
        lane = lane_of(bundle, layer)
        if lane:
            spans[bundle] = lane
        on: dict[int, list[Item]] = defaultdict(list)
        for node in (*bundle.above, *bundle.below):
            on[layer[node]].append(node)
        last_above = max(layer[node] for node in bundle.above)
        for depth in range(lane.start - 1, lane.stop):
            tops = [*on[depth]] if depth <= last_above else []
            bottoms = [*on[depth + 1]] if depth >= last_above else []
            if depth in lane:
                tops.append(bundle)
            if depth + 1 in lane:
                bottoms.append(bundle)
            gaps[depth].append(Stretch(bundle, tuple(tops), tuple(bottoms)))
    return Grid(spans, gaps)


def _links(stretch: Stretch) -> list[tuple[Item, Item]]:
    return list(product(stretch.tops, stretch.bottoms))


def choose_order(grid: Grid) -> list[Item]:
    """Order depth first, so that a tree has no crossings. Then move items to reduce crossings."""
    order = _depth_first(grid)
    links = [[(s.bundle, *link) for s in gap for link in _links(s)] for gap in grid.gaps]
    place: dict[Item, float] = {item: index for index, item in enumerate(order)}
    rows, effort = grid.rows(order), EFFORT

    def crossings(near: Sequence[Sequence[tuple[EdgeBundle, Item, Item]]]) -> int:
        return sum(
            one is not other and (place[a] - place[c]) * (place[b] - place[d]) < 0
            for gap in near
            for (one, a, b), (other, c, d) in combinations(gap, 2)
        )

    for item in order * 4:
        span = grid.spans[item]
        near = links[max(0, span.start - 1) : span.stop]
        beside = sorted({place[other] for d in span for other in rows[d] if other != item})
        cost = sum(len(gap) ** 2 // 2 for gap in near) * (len(beside) + 2)
        if not beside or cost > effort:
            continue
        effort -= cost
        best, fewest = place[item], crossings(near)
        for left, right in pairwise([beside[0] - 2, *beside, beside[-1] + 2] if fewest else ()):
            place[item] = (left + right) / 2
            if (count := crossings(near)) < fewest:
                best, fewest = place[item], count
        place[item] = best
    return sorted(order, key=place.__getitem__)


def _depth_first(grid: Grid) -> list[Item]:
    above, below = grid.neighbours()
    given = {item: index for index, item in enumerate(grid.spans)}
    seen: dict[Item, None] = {}
    stack = [item for item in reversed(given) if not above[item]]
    while stack:
        if (item := stack.pop()) not in seen:
            seen[item] = None
            stack += sorted(below[item], key=given.__getitem__, reverse=True)
    return list(seen)
