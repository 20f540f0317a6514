"""Putting a repo under this machine's engine, and taking it off again."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from time import time

from chernabog_tui.config import switch
from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import Enrolment, load_machine_config, set_enrolment
from chernabog_tui.engine.flow import Recipes
from chernabog_tui.errors import UserError
from chernabog_tui.github.model import Project, Rules, same
from chernabog_tui.github.personas import open_personas
from chernabog_tui.github.repository import Repository
from chernabog_tui.text import plural
from chernabog_tui.worktrees.clone import Clone
from chernabog_tui.worktrees.git import Remote


@dataclass(frozen=True)
class Visit:
    """A repo as one login sees it, for someone who is waiting at a terminal."""

    login: str
    github: Repository
    project: Project
    clone: Clone

    def require_write_access(self) -> None:
        if not self.project.can_push:
            raise UserError(
                f"{self.login} can't write to {self.project.name}. Give them write access, or "
                "use another persona."
            )


@asynccontextmanager
async def visit(
    home: Home, environ: Mapping[str, str], repo: str, login: str | None = None
) -> AsyncIterator[Visit]:
    """With no login: an enrolled persona, else the machine's own token, else a configured one."""
    config = load_machine_config(home)
    enrolment = config.enrolment(repo)
    login = login or next(iter(enrolment.personas if enrolment else ()), None)
    async with open_personas(config, environ, time) as personas:
        try:
            persona = await personas.get(login, patient=False)
        except UserError:
            if login or not config.personas:
                raise
            persona = await personas.get(next(iter(config.personas)), patient=False)
        github = Repository(persona.connection.hasty(), repo)
        project = await github.project()
        clone = Clone(home.clone(project.name), Remote(project.clone_url, persona.token), False)
        yield Visit(persona.user.login, github, project, clone)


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


def engage(home: Home, repo: str, recipe: str, on: bool = True) -> None:
    """A recipe that no persona runs is given to the first."""
    if (enrolled := load_machine_config(home).enrolment(repo)) is None:
        raise UserError(f"{repo} is not enrolled. Run `chernabog enroll`.")
    if on and not any(recipe in flows for flows in enrolled.personas.values()):
        login, flows = next(iter(enrolled.personas.items()))
        personas = enrolled.personas | {login: (*flows, recipe)}
        set_enrolment(home, enrolled.name, enrolled.model_copy(update={"personas": personas}))
    switch.set_engaged(home, [switch.switch_name(enrolled.name, recipe)], on)


def unenroll(home: Home, repo: str) -> None:
    if load_machine_config(home).enrolment(repo) is None:
        raise UserError(f"{repo} is not enrolled, so there is nothing to undo.")
    names = [name for name in switch.engaged(home) if name.startswith(switch.switch_name(repo, ""))]
    set_enrolment(home, repo, None)
    switch.set_engaged(home, names, on=False)


def merge_obstacles(rules: Rules, branch: str, approvers: int) -> list[str]:
    """What in a branch's rules would stop a merge, given how many others can approve."""
    obstacles = []
    if rules.approvals > min(approvers, 1):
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
