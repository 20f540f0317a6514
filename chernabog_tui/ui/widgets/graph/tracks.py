"""Routes the lines between two layers. Each goes down, across on a track (a row), and down."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from chernabog_tui.ui.widgets.graph.edge_bundles import EdgeBundle
from chernabog_tui.ui.widgets.graph.order import Item

Pins = dict[int, Item]
"""The boxes and the lane that a line connects, by column."""


@dataclass(eq=False)
class Wire:
    bundle: EdgeBundle
    tops: Pins
    bottoms: Pins
    upper: int = 0
    """The track on which the lines from the tops join."""
    lower: int = 0
    """The track on which the lines to the bottoms split. Without a detour, it equals `upper`."""
    detour: int | None = None
    """The column in which the wire goes from the upper track to the lower."""


@dataclass(eq=False)
class _Leg:
    """The horizontal part of a wire. A wire with a detour has two."""

    wire: Wire
    tops: Collection[int]
    bottoms: Collection[int]

    def __post_init__(self) -> None:
        detour = () if self.wire.detour is None else (self.wire.detour,)
        columns = [*self.tops, *self.bottoms, *detour]
        self.left, self.right = min(columns), max(columns)


def lay_tracks(wires: Sequence[Wire]) -> int:
    """Assign each wire its tracks, and return the number of tracks.

    If one wire comes down in the column where another leaves, the first must turn on a higher
    track. If these constraints form a cycle, one wire makes a detour.
    """
    runs = [_Leg(w, w.tops, w.bottoms) for w in wires if len(w.tops | w.bottoms) > 1]
    # Of two wires going the same way, the leading one turns first, so that they don't cross.
    runs.sort(key=lambda r: (0, -r.left) if min(r.bottoms) > min(r.tops) else (1, r.left))
    taken = {column for wire in wires for column in (*wire.tops, *wire.bottoms)}
    coming_down = {column for run in runs for column in run.tops}
    placed: list[tuple[_Leg, int]] = []
    while runs:
        run = next((r for r in runs if not (coming_down & {*r.bottoms}) - {*r.tops}), None)
        if run is None:
            whole = next(r for r in runs if r.tops and r.bottoms)
            whole.wire.detour = _free_column((whole.left + whole.right) // 2, taken)
            taken.add(whole.wire.detour)
            runs.remove(whole)
            runs = [_Leg(whole.wire, whole.tops, ()), *runs, _Leg(whole.wire, (), whole.bottoms)]
            continue
        runs.remove(run)
        coming_down -= {*run.tops}
        in_the_way = (t for o, t in placed if o.left <= run.right + 1 and run.left <= o.right + 1)
        track = max(in_the_way, default=-1) + 1
        placed.append((run, track))
        if run.tops:
            run.wire.upper = track
        if run.bottoms:
            run.wire.lower = track
    return max((track + 1 for _, track in placed), default=0)


def _free_column(near: int, taken: Collection[int]) -> int:
    nearby = (near + side * distance for distance in count() for side in (1, -1))
    return next(column for column in nearby if column >= 0 and column not in taken)


UP, DOWN, LEFT, RIGHT = 1, 2, 4, 8


def arms(wire: Wire, track: int) -> dict[int, int]:
    """For each column of a track, the directions in which the wire leaves that cell."""
    cells: dict[int, int] = defaultdict(int)
    for column, way in _strokes(wire, track):
        cells[column] |= way
    return cells


def _strokes(wire: Wire, track: int) -> Iterator[tuple[int, int]]:
    detour = [] if wire.detour is None else [wire.detour]
    for columns, start, end in (
        (wire.tops, -1, wire.upper),
        (detour, wire.upper, wire.lower),
        (wire.bottoms, wire.lower, track + 1),
    ):
        if start <= track <= end:
            ways = (UP if track > start else 0) | (DOWN if track < end else 0)
            yield from ((column, ways) for column in columns)
    across = [*wire.tops] if track == wire.upper else []
    if track == wire.lower:
        across += wire.bottoms
    if across:
        for column in range(min(across + detour), max(across + detour)):
            yield from ((column, RIGHT), (column + 1, LEFT))
