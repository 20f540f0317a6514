"""Whether the agent of a role can do that role's work. One of kind `chat` can't see a worktree."""

from collections.abc import Iterable

from chernabog_tui.config.machine import MachineConfig
from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.engine.flow import Recipes

AUTHOR = "author"
REVIEWER = "reviewer"


def why_blind(machine: MachineConfig, config: RepoConfig, recipe: str, role: str) -> str:
    """Why the role's agent can't be given a worktree, with the fix. Empty if it can."""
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
    """One for each role that the recipe is known to give a worktree, and whose agent is blind."""
    roles = (role.replace("{recipe}", recipe) for role in recipes.flow(recipe).worktree_roles)
    return [why for role in roles if (why := why_blind(machine, recipes.config, recipe, role))]


def unreviewable(
    machine: MachineConfig, recipes: Recipes, recipe: str, others: Iterable[str]
) -> str:
    """Why what the recipe's author writes couldn't be reviewed by the other recipes, if so."""
    if AUTHOR not in recipes.flow(recipe).worktree_roles:
        return ""
    reviewing = (name for name in others if REVIEWER in recipes.flow(name).worktree_roles)
    reasons = (why_blind(machine, recipes.config, name, REVIEWER) for name in reviewing)
    return next(filter(None, reasons), "")
