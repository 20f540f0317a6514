"""Checks that a role which needs a worktree doesn't have a `chat` agent, which can't see one."""

from collections.abc import Iterable

from chernabog_tui.config.machine import MachineConfig
from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.engine.flow import Recipes

AUTHOR = "author"
REVIEWER = "reviewer"


def why_blind(machine: MachineConfig, config: RepoConfig, recipe: str, role: str) -> str:
    """Why the role's agent can't be given a worktree, with the fix. Empty if the agent can."""
    role = role.partition("/")[0]
    agent = config.flow(recipe).agent_for(role)
    if agent not in machine.agents or machine.agents[agent].kind != "chat":
        return ""
    return (
        f"The `{role}` of `{recipe}` is the agent `{agent}`, of kind `chat`, which can't see the "
        f"worktree. Name another for `{role}` under `flows.{recipe}.roles` in the repo's "
        "config.yaml."
    )


def mismatches(machine: MachineConfig, recipes: Recipes, recipe: str) -> list[str]:
    """A message for each role that the recipe gives a worktree, but whose agent can't see it."""
    roles = (role.replace("{recipe}", recipe) for role in recipes.flow(recipe).worktree_roles)
    return [why for role in roles if (why := why_blind(machine, recipes.config, recipe, role))]


def unreviewable(
    machine: MachineConfig, recipes: Recipes, recipe: str, others: Iterable[str]
) -> str:
    """Why the reviewers in the other recipes couldn't read this recipe's change, or else empty."""
    if AUTHOR not in recipes.flow(recipe).worktree_roles:
        return ""
    reviewing = (name for name in others if REVIEWER in recipes.flow(name).worktree_roles)
    reasons = (why_blind(machine, recipes.config, name, REVIEWER) for name in reviewing)
    return next(filter(None, reasons), "")
