"""The Usage tab's part of the table of actions."""

from collections.abc import Hashable
from dataclasses import dataclass

from chernabog_tui.ui import common
from chernabog_tui.ui.action import Place, Situation


@dataclass(frozen=True, kw_only=True)
class UsageSituation(Situation):
    switch: str | None
    """That of the selected flow."""

    @property
    def subject(self) -> Hashable:
        return self.switch


def _flow(now: UsageSituation) -> str | None:
    return None if now.switch else "Select a flow under Flows."


USAGE = Place(
    "Usage",
    {
        "Operate": (common.ENGAGE.given(_flow),),
        "Move": (
            *common.STEPS,
            *common.PAGES,
            *common.SCROLLS,
            common.NEXT_PANE,
            common.PREVIOUS_PANE,
            common.ENTER,
            common.BACK,
            common.RIGHT,
            common.LEFT,
        ),
    },
    tab="usage",
)
