"""Putting a repo under this machine's engine, and taking it off again."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from chernabog_tui.config import switch
from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import Enrolment, load_machine_config, set_enrolment
from chernabog_tui.engine.flow import Recipes
from chernabog_tui.errors import UserError
from chernabog_tui.github.model import Rules, same
from chernabog_tui.text import plural


def enroll(
    home: Home,
    repo: str,
    checkout: Path | None,
    personas: Mapping[str, Sequence[str]],
    *,
    builtin: bool = False,
) -> Enrolment:
    """Set these personas' flows, keep the other personas', and engage the flows."""
    old = load_machine_config(home).enrolment(repo) or Enrolment(name=repo, personas={})
    # Under GitHub's spelling of each login, and in their old order: the first one polls.
    kept = {next((p for p in personas if same(k, p)), k): v for k, v in old.personas.items()}
    new = Enrolment(
        name=repo,
        checkout=checkout or old.checkout,
        builtin=builtin,
        personas=kept | {login: tuple(flows) for login, flows in personas.items()},
    )
    switch.engaged(home)  # a damaged switch is to stop this before anything is changed
    set_enrolment(home, repo, new)
    names = (switch.switch_name(repo, flow) for flows in personas.values() for flow in flows)
    switch.set_engaged(home, names, on=True)
    return new


def engage(home: Home, repo: str, recipe: str) -> None:
    """A recipe that no persona runs is given to the first."""
    switch.engaged(home)  # as in `enroll`
    if (enrolled := load_machine_config(home).enrolment(repo)) is None:
        raise UserError(f"{repo} is not enrolled. Run `chernabog enroll`.")
    if not any(recipe in flows for flows in enrolled.personas.values()):
        login, flows = next(iter(enrolled.personas.items()))
        personas = enrolled.personas | {login: (*flows, recipe)}
        set_enrolment(home, enrolled.name, enrolled.model_copy(update={"personas": personas}))
    switch.set_engaged(home, [switch.switch_name(enrolled.name, recipe)], on=True)


def unenroll(home: Home, repo: str) -> None:
    if load_machine_config(home).enrolment(repo) is None:
        raise UserError(f"{repo} is not enrolled, so there is nothing to undo.")
    names = [name for name in switch.engaged(home) if name.startswith(switch.switch_name(repo, ""))]
    set_enrolment(home, repo, None)
    switch.set_engaged(home, names, on=False)


def merge_obstacles(rules: Rules, branch: str, logins: Iterable[str]) -> list[str]:
    """What in a branch's rules would stop a merge, given the personas and reviewers."""
    obstacles, others = [], len(set(logins)) - 1
    if rules.approvals > min(others, 1):
        obstacles.append(
            f"{branch} requires {plural(rules.approvals, 'approving review')} from someone other "
            "than the author, so a person will have to approve on GitHub."
        )
    if rules.merge_queue:
        obstacles.append(f"{branch} merges through a merge queue, so a person will have to merge.")
    return obstacles


def self_starting(recipes: Recipes) -> list[str]:
    return [f.name for f in recipes.flows.values() if f.trigger or f.schedules or f.takes_webhooks]


def unassigned(enrolled: Enrolment, recipes: Recipes) -> list[str]:
    """The flows that would start by themselves, if a persona ran them."""
    run = {name for names in enrolled.personas.values() for name in names}
    return [name for name in self_starting(recipes) if name not in run]
