"""The wall's actions, with their keys and preconditions."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from chernabog_tui.ui.core import common_actions
from chernabog_tui.ui.core.action import KeyScope, ViewState, needs_engine
from chernabog_tui.ui.screens.work.actions import WORK


@dataclass(frozen=True, kw_only=True)
class WallState(ViewState):
    run: int | None = None

    @property
    def subject(self) -> Hashable:
        return self.run


def _tile(view: WallState) -> str | None:
    return None if view.run else "No agent is working."


WALL = KeyScope(
    "Wall",
    groups={
        "With the agent": tuple(
            replace(WORK.actions[name], preconditions=(_tile, needs_engine))
            for name in ("step-in", "message", "interrupt")
        ),
        "Move": (
            *common_actions.STEPS,
            common_actions.LEFT,
            common_actions.RIGHT,
            *common_actions.SCROLLS,
            common_actions.ENTER.given(_tile),
            common_actions.CLOSE,
        ),
    },
)
