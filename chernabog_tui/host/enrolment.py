"""Records which flows this machine runs for a repo, and describes the repo's merge rules."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from chernabog_tui.config import switch
from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import (
    Enrolment,
    MachineConfig,
    load_machine_config,
    set_enrolment,
)
from chernabog_tui.engine.flow import Recipes
from chernabog_tui.errors import UserError
from chernabog_tui.github.model import Project, same
from chernabog_tui.github.rules import Rules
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
    # Use GitHub's spelling of each login. Keep the old order, since the first persona polls.
    kept = {next((p for p in personas if same(k, p)), k): v for k, v in old.personas.items()}
    new = Enrolment(
        name=repo,
        checkout=checkout or old.checkout,
        builtin=builtin,
        personas=kept | {login: tuple(flows) for login, flows in personas.items()},
    )
    switch.engaged(home)  # if engaged.json is damaged, raise before changing anything
    set_enrolment(home, repo, new)
    names = (switch.switch_name(repo, flow) for flows in personas.values() for flow in flows)
    switch.set_engaged(home, names, on=True)
    return new


def engage(home: Home, repo: str, recipe: str) -> None:
    """Engage a recipe. If no persona runs it, the first persona gets it."""
    switch.engaged(home)  # as in `enroll`
    if (enrolled := load_machine_config(home).enrolment(repo)) is None:
        raise UserError(f"{repo} is not enrolled. Run `chernabog enroll`.")
    if recipe not in enrolled.flows:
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
    """The branch's rules that need a person, when `logins` are the personas and reviewers."""
    is_solo = len({login.casefold() for login in logins}) < 2
    approvals = plural(rules.approvals, "approving review")
    obstacles = (
        (
            rules.approvals > (0 if is_solo else 1),
            f"{approvals} from someone other than the author, so a person will have to approve on "
            "GitHub",
        ),
        (
            rules.code_owners,
            "a code owner's approval, so a merge waits in the inbox until an owner has approved",
        ),
        (
            rules.last_push_approval,
            "an approval of the last push from someone other than its pusher, so each push needs "
            "a new approval on GitHub",
        ),
        (
            rules.resolved_threads,
            "review threads to be resolved. The reviewing agent resolves its own, and a merge "
            "waits in the inbox for the others",
        ),
        (
            rules.signatures,
            "signed commits. A merge waits in the inbox while a commit is unsigned, as those of "
            "the engine are",
        ),
        *(
            (True, f"its rule `{name}` to be met, and a merge waits for it")
            for name in rules.others
        ),
    )
    return [f"{branch} requires {what}." for applies, what in obstacles if applies]


def how_it_merges(rules: Rules, project: Project) -> str:
    """Say how pull requests merge. Raises `UserError` if the repo and its rules share no method."""
    branch = project.default_branch
    if rules.merge_queue:
        return f"Pull requests into {branch} go through its merge queue."
    if method := rules.method_among(project.merge_methods):
        return f"Pull requests into {branch} are merged with the `{method}` method."
    raise UserError(
        f"The repo allows merging by {', '.join(project.merge_methods)}, and the rules of {branch} "
        "allow none of those. Allow one method in both."
    )


def describe_persona(login: str, config: MachineConfig) -> str:
    """Say how the agents' posts under this login are handled."""
    if login.casefold() in config.bots:
        return f"{login} is a machine account, so its reviews are posted without asking."
    return (
        f"Agents' posts as {login} say that an agent wrote them, and reviews of other people's "
        f"pull requests wait in the inbox as drafts. For a machine account, set "
        f"`personas.{login}.bot: true`."
    )


def self_starting(recipes: Recipes) -> list[str]:
    """The flows that have a trigger, a schedule or a webhook."""
    return [f.name for f in recipes.flows.values() if f.trigger or f.schedules or f.takes_webhooks]
