"""The palette: find an action by name, and see its key or why it can't run."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, OptionList
from textual.widgets.option_list import Option

from chernabog_tui.ui.action import Action, Situation
from chernabog_tui.ui.actions import actions_in
from chernabog_tui.ui.bars import content
from chernabog_tui.ui.dialogs.dialog import Dialog
from chernabog_tui.ui.keymap import Keymap
from chernabog_tui.ui.themes import Tone


def search(query: str, situation: Situation) -> list[Action]:
    """The actions that hold every word: those so named first, and then those that can run."""
    query = query.lower().strip()

    def holds(text: str) -> bool:
        return all(word in text.lower() for word in query.split())

    actions = actions_in(situation.place).values()
    found = [each for each in actions if holds(f"{each.id} {each.label} {each.help}")]
    return sorted(
        found,
        key=lambda a: (
            not a.label.startswith(query),
            not holds(a.label),
            bool(a.why_not(situation)),
        ),
    )


class Palette(Dialog[str]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,ctrl+n", "move(1)"),
        Binding("up,ctrl+p", "move(-1)"),
    ]

    def __init__(self, keymap: Keymap, situation: Situation) -> None:
        super().__init__("Commands", ("enter", "run", "run"), ("esc", "close", "leave"))
        self._keymap, self._situation = keymap, situation
        self._input = Input(placeholder="Type to find an action", compact=True)
        self._list = OptionList(compact=True)
        self._list.can_focus = False

    def fields(self) -> ComposeResult:
        yield from (self._input, self._list)

    def on_mount(self) -> None:
        self._input.cursor_blink = False
        self.set_focus(self._input)
        self._fill()

    @on(Input.Changed)
    def _fill(self) -> None:
        self._list.set_options(map(self._option, search(self._input.value, self._situation)))
        self._list.action_first()

    def _option(self, action: Action) -> Option:
        reason = action.why_not(self._situation)
        key = next(iter(self._keymap.all_of(action.id)), "")
        text = content(
            (f"{action.label:<17}", Tone.MUTED if reason else Tone.STRONG),
            (f"{key:<10}", Tone.MUTED if reason else Tone.KEY),
            (f"⊘ {self._keymap.say(reason)}" if reason else action.help, Tone.MUTED),
        )
        return Option(text, id=action.id)

    def action_move(self, direction: int) -> None:
        (self._list.action_cursor_down if direction > 0 else self._list.action_cursor_up)()

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def action_run(self) -> None:
        if option := self._list.highlighted_option:
            self.leave(option.id)
