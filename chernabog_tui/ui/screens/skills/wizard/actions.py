"""The wizard's actions, with their keys and preconditions."""

from dataclasses import dataclass
from enum import StrEnum

from chernabog_tui.ui.core import common_actions
from chernabog_tui.ui.core.action import Action, KeyScope, Precondition, ViewState, needs_engine


class WizardStep(StrEnum):
    RECIPE = "Recipe"
    TARGET = "Target"
    CONTEXT = "Context"
    REVIEW = "Review"


@dataclass(frozen=True, kw_only=True)
class WizardState(ViewState):
    step: WizardStep = WizardStep.RECIPE
    blocker: str | None = None
    """Why the user can't go to the next step, if anything prevents it."""


def _at(step: WizardStep) -> Precondition:
    return lambda view: None if view.step is step else f"That key is for the {step} step."


def _ready(view: WizardState) -> str | None:
    return view.blocker or (needs_engine(view) if view.step is WizardStep.REVIEW else None)


# fmt: off
WIZARD = KeyScope("Execution wizard", groups={
    "Steps": (
        Action("next-step", ("enter",), "next", "Go to the next step, or start from the last",
               (_ready,), footer=True),
        Action("previous-step", ("escape",), "back", "Go back a step, or leave", footer=True),
    ),
    "Target": (
        Action("find-symbol", ("/",), "search", "Search the symbols by path, name and kind",
               (_at(WizardStep.TARGET),), footer=True),
        Action("pick-symbol", ("space",), "pick", "Pick or unpick the symbol",
               (_at(WizardStep.TARGET),), footer=True),
        Action("pick-all", ("a",), "all", "Pick or unpick all the listed symbols",
               (_at(WizardStep.TARGET),), footer=True),
        Action("mode", ("m",), "mode", "Run several symbols as a batch, or unified in one run",
               (_at(WizardStep.TARGET),), footer=True),
    ),
    "Context": (
        Action("overrides", ("e",), "overrides", "Override defaults and inputs, in JSON",
               (_at(WizardStep.CONTEXT),), footer=True),
        Action("add-reference", ("n",), "add document", "Add a file to the pack",
               (_at(WizardStep.CONTEXT),), footer=True),
        Action("new-pack", ("N",), "new pack", "Name a new pack for the chain to write in",
               (_at(WizardStep.CONTEXT),), footer=True),
    ),
    "Move": (*common_actions.STEPS, *common_actions.PAGES, *common_actions.SCROLLS),
})
# fmt: on
