"""The palette: find an action by name, and see its key or why it can't run."""

from collections.abc import Awaitable, Callable
from functools import partial

from textual.content import Content

from chernabog_tui.ui.action import Action, Situation
from chernabog_tui.ui.actions import actions_in
from chernabog_tui.ui.bars import content
from chernabog_tui.ui.dialogs.finder import Finder, Found, holds
from chernabog_tui.ui.keymap import Keymap
from chernabog_tui.ui.themes import Tone


class Palette(Finder):
    def __init__(
        self, keymap: Keymap, situation: Situation, run: Callable[[str], Awaitable[None]]
    ) -> None:
        super().__init__("Commands", "run", "Type to find an action")
        self._keymap, self._situation, self._run = keymap, situation, run

    def find(self, query: str) -> list[Found]:
        """The actions that hold every word: those so named first, and then those that can run."""
        actions = actions_in(self._situation.place).values()
        found = sorted(
            (each for each in actions if holds(f"{each.id} {each.label} {each.help}", query)),
            key=lambda a: (
                not a.label.startswith(query),
                not holds(a.label, query),
                bool(a.why_not(self._situation)),
            ),
        )
        return [(self._row(action), partial(self._run, action.id)) for action in found]

    def _row(self, action: Action) -> Content:
        reason = action.why_not(self._situation)
        key = next(iter(self._keymap.all_of(action.id)), "")
        return content(
            (f"{action.label:<17}", Tone.MUTED if reason else Tone.STRONG),
            (f"{key:<10}", Tone.MUTED if reason else Tone.KEY),
            (f"⊘ {self._keymap.say(reason)}" if reason else action.help, Tone.MUTED),
        )
