"""The one table of actions. Bindings, footer, help, palette, keymap and key docs come from it."""

from dataclasses import replace
from functools import cache

from chernabog_tui.ui.action import Action, Place
from chernabog_tui.ui.common import EVERYWHERE
from chernabog_tui.ui.editor.actions import EDITOR
from chernabog_tui.ui.merge.actions import MERGE
from chernabog_tui.ui.proposal.actions import PROPOSAL
from chernabog_tui.ui.recipes.actions import RECIPES
from chernabog_tui.ui.skills.actions import SKILLS
from chernabog_tui.ui.skills.wizard.actions import WIZARD
from chernabog_tui.ui.usage.actions import USAGE
from chernabog_tui.ui.wall.actions import WALL
from chernabog_tui.ui.work.actions import WORK

PLACES = (
    WORK,
    WALL,
    RECIPES,
    SKILLS,
    USAGE,
    PROPOSAL,
    MERGE,
    EDITOR,
    WIZARD,
)
TABS = tuple(place for place in PLACES if place.tab)
ACTIONS = {
    action.id: action for place in PLACES for action in (*place.actions.values(), *EVERYWHERE)
}
"""For keys and labels, which an id has the same wherever it is. `actions_in` has its obstacles."""


def own_actions(place: Place) -> dict[str, Action]:
    """Those that can run there."""
    return place.actions | {action.id: action for action in EVERYWHERE}


@cache
def actions_in(place: Place) -> dict[str, Action]:
    """Its own, and then those of the other tabs, which say where they are."""
    actions = own_actions(place)
    for tab in TABS if place.tab else ():
        for action in tab.actions.values():
            actions.setdefault(action.id, _elsewhere(action, tab))
    return actions


def _elsewhere(action: Action, tab: Place) -> Action:
    reason = f"That is on the {tab.name} tab. Press {{{tab.tab}}}."
    return replace(action, obstacles=(lambda _: reason,))
