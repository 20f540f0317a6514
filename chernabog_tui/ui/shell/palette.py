"""The command palette, which finds an action by name and shows its key or why it can't run."""

from collections.abc import Awaitable, Callable
from functools import partial

from textual.content import Content

from chernabog_tui.ui.core.action import Action, ViewState
from chernabog_tui.ui.core.keymap import Keymap
from chernabog_tui.ui.core.themes import Tone
from chernabog_tui.ui.shell.action_table import actions_in
from chernabog_tui.ui.widgets.bars import content
from chernabog_tui.ui.widgets.dialogs.finder import Finder, Found, holds


class Palette(Finder):
    def __init__(
        self, keymap: Keymap, view_state: ViewState, run: Callable[[str], Awaitable[None]]
    ) -> None:
        super().__init__("Commands", "run", "Type to find an action")
        self._keymap, self._view_state, self._run = keymap, view_state, run

    def find(self, query: str) -> list[Found]:
        """The actions that contain every word.

        Label matches come first, then actions that can run.
        """
        actions = actions_in(self._view_state.scope).values()
        found = sorted(
            (each for each in actions if holds(f"{each.id} {each.label} {each.help}", query)),
            key=lambda a: (
                not a.label.startswith(query),
                not holds(a.label, query),
                bool(a.why_not(self._view_state)),
            ),
        )
        return [(self._row(action), partial(self._run, action.id)) for action in found]

    def _row(self, action: Action) -> Content:
        reason = action.why_not(self._view_state)
        key = next(iter(self._keymap.all_of(action.id)), "")
        return content(
            (f"{action.label:<17}", Tone.MUTED if reason else Tone.STRONG),
            (f"{key:<10}", Tone.MUTED if reason else Tone.KEY),
            (f"⊘ {self._keymap.say(reason)}" if reason else action.help, Tone.MUTED),
        )
