"""The Usage tab's actions, with their keys and preconditions."""

from collections.abc import Hashable
from dataclasses import dataclass

from chernabog_tui.ui.core import common_actions
from chernabog_tui.ui.core.action import KeyScope, ViewState


@dataclass(frozen=True, kw_only=True)
class UsageState(ViewState):
    switch: str | None
    """The name of the selected flow's switch."""

    @property
    def subject(self) -> Hashable:
        return self.switch


def _flow(view: UsageState) -> str | None:
    return None if view.switch else "Select a flow under Flows."


USAGE = KeyScope(
    "Usage",
    {
        "Operate": (common_actions.ENGAGE.given(_flow),),
        "Move": (
            *common_actions.STEPS,
            *common_actions.PAGES,
            *common_actions.SCROLLS,
            common_actions.NEXT_PANE,
            common_actions.PREVIOUS_PANE,
            common_actions.ENTER,
            common_actions.BACK,
            common_actions.RIGHT,
            common_actions.LEFT,
        ),
    },
    tab="usage",
)
