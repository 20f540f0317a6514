"""A one-row field for choosing one of a few words."""

from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from chernabog_tui.text import one_line
from chernabog_tui.ui.core.themes import Tone
from chernabog_tui.ui.widgets.bars import clickable, content

_TURNS = {"right": 1, "space": 1, "left": -1}


class ChoiceInput(Widget, can_focus=True):
    """Unlike a drop-down list, this opens no overlay, so keys typed ahead aren't lost."""

    class Changed(Message):
        pass

    def __init__(self, choices: Sequence[str], value: str) -> None:
        super().__init__()
        self.value = value
        self._choices = list(dict.fromkeys(("", *choices, value)))

    def render(self) -> Content:
        gap, at = Content("  "), self._choices.index(self.value)
        words = [clickable(self._word(choice), str(n)) for n, choice in enumerate(self._choices)]
        hidden = 0
        while hidden < at and gap.join(words[hidden : at + 1]).cell_length > self.size.width - 4:
            hidden += 1
        if hidden:
            words[:hidden] = [content(("…", Tone.MUTED))]
        return gap.join(words)

    def _word(self, choice: str) -> Content:
        word = one_line(choice) or "not set"
        return content((f"[{word}]", Tone.STRONG) if choice == self.value else (word, Tone.MUTED))

    def on_key(self, event: events.Key) -> None:
        """The arrows and space step through the words.

        A letter jumps to the next that starts with it.
        """
        at = self._choices.index(self.value)
        if event.key in _TURNS:
            self._choose(self._choices[(at + _TURNS[event.key]) % len(self._choices)])
        elif letter := event.is_printable and event.character:
            onward = self._choices[at + 1 :] + self._choices[:at]
            self._choose(next((word for word in onward if word.startswith(letter)), self.value))

    def on_click(self, event: events.Click) -> None:
        if target := event.style.meta.get("target"):
            self._choose(self._choices[int(target)])

    def _choose(self, choice: str) -> None:
        self.value = choice
        self.refresh()
        self.post_message(self.Changed())
