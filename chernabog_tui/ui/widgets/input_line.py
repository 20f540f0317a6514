"""The base of one-line inputs.

While one has the focus, keys type text instead of running actions.
"""

from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.message import Message
from textual.widgets import Input, Label

from chernabog_tui.ui.core.themes import Tone
from chernabog_tui.ui.widgets.bars import content


def key_hints(*hints: tuple[str, str]) -> Content:
    return Content("  ").join(
        content((key, Tone.KEY), (f" {label}", Tone.MUTED)) for key, label in hints
    )


class InputLine(Horizontal):
    hints: ClassVar[Content]
    """The key hints to show in the footer while the line has the focus."""

    class Left(Message):
        """The line has given up the focus."""

    def __init__(self, label: str, placeholder: str = "") -> None:
        super().__init__()
        self._label = label
        self._input = Input(placeholder=placeholder, compact=True, select_on_focus=False)
        self._input.cursor_blink = False
        self.display = False

    def compose(self) -> ComposeResult:
        yield from (Label(self._label), self._input)

    @property
    def text(self) -> str:
        return self._input.value.strip()

    @property
    def typing(self) -> bool:
        return self.is_attached and self.screen.focused is self._input

    def start(self) -> None:
        self.display = True
        self.screen.set_focus(self._input)

    def action_leave(self) -> None:
        self.screen.set_focus(None)
        self.post_message(self.Left())
