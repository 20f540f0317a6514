"""The filter's line above the footer. It shows while it is typed in or holds a filter."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from chernabog_tui.ui.work.line import InputLine, key_hints


class Search(InputLine):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,down,up,tab", "keep", priority=True),
        Binding("escape", "clear"),
    ]
    hints = key_hints(("enter", "keep"), ("esc", "clear"))

    def __init__(self) -> None:
        super().__init__("/")

    def action_keep(self) -> None:
        self.display = bool(self.text)
        self.action_leave()

    def action_clear(self) -> None:
        self._input.clear()
        self.action_keep()

    def on_input_changed(self) -> None:
        self.display = self.typing or bool(self.text)
