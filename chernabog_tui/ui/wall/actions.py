"""The wall's part of the table of actions."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from chernabog_tui.ui import common
from chernabog_tui.ui.action import Place, Situation, needs_engine
from chernabog_tui.ui.work.actions import WORK


@dataclass(frozen=True, kw_only=True)
class WallSituation(Situation):
    run: int | None = None

    @property
    def subject(self) -> Hashable:
        return self.run


def _tile(now: WallSituation) -> str | None:
    return None if now.run else "No agent is at work."


WALL = Place(
    "Wall",
    groups={
        "With the agent": tuple(
            replace(WORK.actions[name], obstacles=(_tile, needs_engine))
            for name in ("step-in", "message", "interrupt")
        ),
        "Move": (
            *common.STEPS,
            common.LEFT,
            common.RIGHT,
            *common.SCROLLS,
            common.ENTER.given(_tile),
            common.CLOSE,
        ),
    },
)
