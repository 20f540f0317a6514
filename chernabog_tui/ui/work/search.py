"""The filter's line above the footer. It shows while it is typed in or holds a filter."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.message import Message
from textual.widgets import Input, Label

from chernabog_tui.ui.bars import content
from chernabog_tui.ui.themes import Tone

TYPING_HINTS = content(
    ("enter", Tone.KEY), (" keep  ", Tone.MUTED), ("esc", Tone.KEY), (" clear", Tone.MUTED)
)


class Search(Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,down,up,tab", "keep", priority=True),
        Binding("escape", "clear"),
    ]

    class Left(Message):
        """The keys are the screen's again."""

    def __init__(self) -> None:
        super().__init__()
        self._input = Input(compact=True, select_on_focus=False)
        self._input.cursor_blink = False
        self.display = False

    def compose(self) -> ComposeResult:
        yield from (Label("/"), self._input)

    @property
    def text(self) -> str:
        return self._input.value.strip()

    @property
    def typing(self) -> bool:
        return self.screen.focused is self._input

    def start(self) -> None:
        self.display = True
        self.screen.set_focus(self._input)

    def action_keep(self) -> None:
        self.screen.set_focus(None)
        self.display = bool(self.text)
        self.post_message(self.Left())

    def action_clear(self) -> None:
        self._input.clear()
        self.action_keep()

    def on_input_changed(self) -> None:
        self.display = self.typing or bool(self.text)
