"""The filter line above the footer. It is shown while it has the focus or holds a filter."""

from collections.abc import Awaitable, Callable
from typing import ClassVar

from textual.binding import Binding, BindingType

from chernabog_tui.ui.widgets.input_line import InputLine, key_hints


class FilterLine(InputLine):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,down,up,tab", "keep", priority=True),
        Binding("escape", "clear", priority=True),
    ]
    hints = key_hints(("enter", "keep"), ("esc", "clear"))

    def __init__(self, apply: Callable[[], Awaitable[None]]) -> None:
        super().__init__("/")
        self._apply = apply

    def keep(self) -> None:
        self.display = bool(self.text)
        self.action_leave()

    def clear(self) -> None:
        self._input.clear()
        self.keep()

    async def action_keep(self) -> None:
        await self._apply()  # so that the next key acts on a row that matches
        self.keep()

    async def action_clear(self) -> None:
        self._input.clear()
        await self.action_keep()

    async def on_input_changed(self) -> None:
        self.display = self.typing or bool(self.text)
        await self._apply()
