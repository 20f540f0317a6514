"""A dialog for picking from a list by typing part of a name."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from textual.content import Content

from chernabog_tui.text import one_line
from chernabog_tui.ui.core.themes import Tone
from chernabog_tui.ui.widgets.bars import content
from chernabog_tui.ui.widgets.dialogs.finder import Finder, Found, holds

SHOWN = 200


@dataclass(frozen=True)
class Pick:
    name: str
    about: str
    then: Callable[[], Awaitable[None]]


class Picker(Finder):
    def __init__(self, title: str, picks: Sequence[Pick]) -> None:
        super().__init__(title, "pick", "Type to find one")
        self._picks = picks
        self._column = min(56, max(cell_len(pick.name) for pick in picks) + 2)
        self._list.styles.height = len(picks)

    def on_resize(self) -> None:
        self.limit_height(self._list, 0.6)

    def find(self, query: str) -> list[Found]:
        found = sorted(
            (pick for pick in self._picks if holds(f"{pick.name} {pick.about}", query)),
            key=lambda pick: (pick.name.split() != query.split(), not holds(pick.name, query)),
        )
        return [(self._row(pick), pick.then) for pick in found[:SHOWN]]

    def _row(self, pick: Pick) -> Content:
        return content(
            (set_cell_size(one_line(pick.name), self._column), Tone.PLAIN),
            (one_line(pick.about), Tone.MUTED),
        )
