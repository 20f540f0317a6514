"""Picking one of a list, by typing part of it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.cells import cell_len, set_cell_size
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, OptionList

from chernabog_tui.text import one_line
from chernabog_tui.ui.bars import content
from chernabog_tui.ui.dialogs.dialog import Dialog
from chernabog_tui.ui.editor.typeahead import typed_so_far
from chernabog_tui.ui.themes import Tone

SHOWN = 200


@dataclass(frozen=True)
class Pick:
    name: str
    about: str
    then: Callable[[], Awaitable[None]]


class Picker(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,ctrl+n,tab", "move(1)", priority=True),
        Binding("up,ctrl+p,shift+tab", "move(-1)", priority=True),
        Binding("enter", "pick", priority=True),
        Binding("escape", "leave", priority=True),
    ]

    def __init__(self, title: str, picks: Sequence[Pick]) -> None:
        super().__init__(title, ("enter", "pick", "pick"), ("esc", "close", "leave"))
        self._picks = self._found = picks
        self._query: list[str] | None = None
        self._column = min(56, max(cell_len(pick.name) for pick in picks) + 2)
        self._input = Input(placeholder="Type to find one", compact=True)
        self._list = OptionList(compact=True)
        self._list.can_focus = False

    def fields(self) -> ComposeResult:
        yield from (self._input, self._list)

    def on_mount(self) -> None:
        self._input.cursor_blink = False
        self._list.styles.height = len(self._picks)
        self.set_focus(self._input)
        self._fill()

    @on(Input.Changed)
    def _fill(self) -> None:
        if (query := self._input.value.lower().split()) == self._query:
            return
        self._query = query

        def holds(text: str) -> bool:
            return all(word in text.lower() for word in query)

        found = (pick for pick in self._picks if holds(f"{pick.name} {pick.about}"))
        self._found = sorted(found, key=lambda p: (p.name.split() != query, not holds(p.name)))
        self._list.set_options(
            content(
                (set_cell_size(one_line(pick.name), self._column), Tone.PLAIN),
                (one_line(pick.about), Tone.MUTED),
            )
            for pick in self._found[:SHOWN]
        )
        self._list.action_first()

    async def action_move(self, direction: int) -> None:
        await typed_so_far(self)
        self._fill()
        (self._list.action_cursor_down if direction > 0 else self._list.action_cursor_up)()

    @on(OptionList.OptionSelected)
    def _clicked(self) -> None:
        self.app.call_later(self.action_pick)

    async def action_pick(self) -> None:
        await typed_so_far(self)
        self._fill()
        if self.is_active and self._found and (index := self._list.highlighted) is not None:
            self.leave(None)
            await self._found[index].then()
