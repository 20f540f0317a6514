"""The wizard's part of the table of actions."""

from dataclasses import dataclass
from enum import StrEnum

from chernabog_tui.ui import common
from chernabog_tui.ui.action import Action, Obstacle, Place, Situation, needs_engine


class Step(StrEnum):
    RECIPE = "Recipe"
    TARGET = "Target"
    CONTEXT = "Context"
    REVIEW = "Review"


@dataclass(frozen=True, kw_only=True)
class WizardSituation(Situation):
    step: Step = Step.RECIPE
    held_back: str | None = None
    """What keeps the person from going on."""


def _at(step: Step) -> Obstacle:
    return lambda now: None if now.step is step else f"That is for the {step} step."


def _ready(now: WizardSituation) -> str | None:
    return now.held_back or (needs_engine(now) if now.step is Step.REVIEW else None)


# fmt: off
WIZARD = Place("Execution wizard", groups={
    "Steps": (
        Action("next-step", ("enter",), "go on", "Go to the next step. At the last, start",
               (_ready,), footer=True),
        Action("previous-step", ("escape",), "back", "Go back a step, or leave", footer=True),
    ),
    "Target": (
        Action("find-symbol", ("/",), "search", "Search the symbols by path, name and kind",
               (_at(Step.TARGET),), footer=True),
        Action("pick-symbol", ("space",), "pick", "Pick the symbol, or drop it",
               (_at(Step.TARGET),), footer=True),
        Action("pick-all", ("a",), "all", "Pick all that are listed, or drop them",
               (_at(Step.TARGET),), footer=True),
        Action("mode", ("m",), "mode", "Run several symbols as a batch, or unified in one run",
               (_at(Step.TARGET),), footer=True),
    ),
    "Context": (
        Action("overrides", ("e",), "overrides", "Override defaults and inputs, in JSON",
               (_at(Step.CONTEXT),), footer=True),
        Action("add-reference", ("n",), "add document", "Add a file to the pack",
               (_at(Step.CONTEXT),), footer=True),
        Action("new-pack", ("N",), "new pack", "Name a new pack for the chain to write in",
               (_at(Step.CONTEXT),), footer=True),
    ),
    "Move": (*common.STEPS, *common.PAGES, *common.SCROLLS),
})
# fmt: on
