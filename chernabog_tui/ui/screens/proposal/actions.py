"""The proposal view's actions."""

from chernabog_tui.ui.core import common_actions
from chernabog_tui.ui.core.action import Action, KeyScope

ACCEPT = Action("accept", ("y",), "yes", "Trust the change, or apply the update", footer=True)
PROPOSAL = KeyScope(
    "Trusting and updating",
    {
        "Decide": (ACCEPT, common_actions.CLOSE),
        "Look": common_actions.IN_A_DIFF,
        "Move": (*common_actions.STEPS, *common_actions.PAGES),
    },
)
