"""A proposed change's part of the table of actions."""

from chernabog_tui.ui import common
from chernabog_tui.ui.action import Action, Place

ACCEPT = Action("accept", ("y",), "yes", "Trust the change, or apply the update", footer=True)
PROPOSAL = Place(
    "Trusting and updating",
    {
        "Decide": (ACCEPT, common.CLOSE),
        "Look": common.IN_A_DIFF,
        "Move": (*common.STEPS, *common.PAGES),
    },
)
