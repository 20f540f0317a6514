"""The wizard's part of the table of actions."""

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
    held_back: str | None = None
    """What keeps the person from going on."""


def _at(step: WizardStep) -> Precondition:
    return lambda view: None if view.step is step else f"That is for the {step} step."


def _ready(view: WizardState) -> str | None:
    return view.held_back or (needs_engine(view) if view.step is WizardStep.REVIEW else None)


# fmt: off
WIZARD = KeyScope("Execution wizard", groups={
    "Steps": (
        Action("next-step", ("enter",), "go on", "Go to the next step. At the last, start",
               (_ready,), footer=True),
        Action("previous-step", ("escape",), "back", "Go back a step, or leave", footer=True),
    ),
    "Target": (
        Action("find-symbol", ("/",), "search", "Search the symbols by path, name and kind",
               (_at(WizardStep.TARGET),), footer=True),
        Action("pick-symbol", ("space",), "pick", "Pick the symbol, or drop it",
               (_at(WizardStep.TARGET),), footer=True),
        Action("pick-all", ("a",), "all", "Pick all that are listed, or drop them",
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
