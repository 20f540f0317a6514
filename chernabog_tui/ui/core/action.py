"""What the table of actions is made of: an action, the place that has it, and what stops it."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

NO_ENGINE = "No engine is running. Start one with `chernabog daemon`."
GO_TO_A_REPO = "Run `chernabog` in the checkout of one."

Precondition = Callable[[Any], str | None]
"""Why an action can't run, given its place's `ViewState`. `{id}` stands for that action's key."""


@dataclass(frozen=True)
class Action:
    id: str
    keys: tuple[str, ...]
    label: str
    help: str
    preconditions: tuple[Precondition, ...] = ()
    footer: bool = False
    """In the footer whenever it can run."""

    def given(self, *preconditions: Precondition) -> "Action":
        """A common action, with what stops it in one place."""
        return replace(self, preconditions=(*preconditions, *self.preconditions))

    def why_not(self, view_state: "ViewState") -> str | None:
        return next(
            filter(None, (precondition(view_state) for precondition in self.preconditions)), None
        )


Groups = Mapping[str, tuple[Action, ...]]


@dataclass(frozen=True, eq=False)
class KeyScope:
    """A view, as the keys know it. A key means one thing in one place."""

    name: str
    groups: Groups
    tab: str | None = None
    """For a tab of the top bar, the action that shows it."""

    @cached_property
    def actions(self) -> dict[str, Action]:
        return {action.id: action for group in self.groups.values() for action in group}


@dataclass(frozen=True, kw_only=True)
class ViewState:
    """What decides whether an action can run. A place adds its own facts in a subclass."""

    scope: KeyScope
    engine_up: bool = True
    enrolled: bool = True
    can_set_up: bool = False
    problems: bool = False

    @property
    def subject(self) -> Hashable:
        """What an action would act on."""
        return None


def needs_engine(view: ViewState) -> str | None:
    return None if view.engine_up else NO_ENGINE


def needs_repo(view: ViewState) -> str | None:
    if view.enrolled:
        return None
    return f"No repo is set up. {'Press {set-up}.' if view.can_set_up else GO_TO_A_REPO}"
