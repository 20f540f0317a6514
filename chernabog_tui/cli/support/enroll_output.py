"""What `enroll` does, and says."""

import os
from textwrap import indent

import typer

from chernabog_tui.agents.runner import missing
from chernabog_tui.cli.support.target import Target, flows_in
from chernabog_tui.cli.support.terminal import can_ask, say, say_table
from chernabog_tui.config import files, yamlfile
from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import DEFAULT_AGENT, load_machine_config
from chernabog_tui.config.repo import FOLDER, RepoConfig, load_repo_config
from chernabog_tui.engine.flow import Recipes
from chernabog_tui.errors import UserError
from chernabog_tui.host import enrolment
from chernabog_tui.host.access import Access, open_access
from chernabog_tui.host.preflight import Trial, open_trial
from chernabog_tui.host.recipes.loader import load_built_in, load_recipes
from chernabog_tui.packages import starter_config
from chernabog_tui.sdk.support.labels import create_labels
from chernabog_tui.store import open_store

FAILURE_LINES = 15


async def enroll(
    home: Home, target: Target, logins: list[str], flows: list[str] | None, *, builtin: bool = False
) -> None:
    name, recipes = target.require_github(), await trusted_recipes(home, target)
    # A repo that runs the built-in recipes goes on doing so until it has trusted ones of its own.
    was_builtin = bool(target.enrolment and target.enrolment.builtin and not recipes)
    if builtin or was_builtin:
        recipes = load_built_in(home.repo_config(name), home, os.environ)
    split = target.enrolment.personas if target.enrolment and not logins and flows is None else {}
    flows = _flows_to_run(target, recipes, flows)
    if split:  # keep who runs what, and give the first persona any flow that is new
        first, *rest = split.values()
        kept = [flow for flow in first if recipes is None or flow in recipes.flows]
        flows = kept + [flow for flow in flows if not any(flow in each for each in (first, *rest))]
    personas = {}
    for login in logins or (None,):
        async with open_access(home, os.environ, name, login) as seen:
            seen.require_write_access()
            personas[seen.login] = flows
    async with open_access(home, os.environ, name, next(iter(personas))) as seen:
        config, branch = config_of(target, recipes), seen.project.default_branch
        if builtin:
            config = await _settle_config(home, target, seen)
        created = await create_labels(seen.github, config.labels)
        rules = await seen.github.rules(branch)
    enrolled = enrolment.enroll(
        home, seen.project.name, target.checkout, personas, builtin=builtin or was_builtin
    )
    say(f"Enrolled {enrolled.name}:")
    say_table((login, ", ".join(each)) for login, each in enrolled.personas.items())
    for login in personas:
        say(enrolment.whose_name(login, load_machine_config(home)))
    if created:
        say(f"Created the labels {', '.join(created)}.")
    obstacles = enrolment.merge_obstacles(rules, branch, (*enrolled.personas, *config.reviewers))
    say("\n".join(obstacles) or f"No rule of {branch} that this token can see would stop a merge.")
    try:
        say(enrolment.how_it_merges(rules, seen.project))
    except UserError as error:
        say(f"Nothing can be merged yet. {error}")
    if rules.checks:
        say(f"Each merge will wait for the required checks: {', '.join(sorted(rules.checks))}.")
    if why := missing(load_machine_config(home).agent(DEFAULT_AGENT), os.environ):
        say(f"No issue will start yet. {why}")
    if recipes is None:
        say(f"Next, with {FOLDER}/ pushed to {branch}, run `chernabog trust`.")
    else:
        names = config.labels
        say(f"Label an issue {names.eligible} or {names.ship}, and run `chernabog`.")


def _flows_to_run(target: Target, recipes: Recipes | None, named: list[str] | None) -> list[str]:
    if recipes is None:
        flows = flows_in(target.checkout) if named is None else named
    elif named is None:
        flows = enrolment.self_starting(recipes) or list(recipes.flows)
    else:
        flows = [recipes.flow(each).name for each in named]
    if not flows:
        raise UserError(
            f"{target.name} has no flow to run. Run `chernabog init` in a clone of it, or "
            "`chernabog enroll --builtin`."
        )
    return flows


async def trusted_recipes(home: Home, target: Target) -> Recipes | None:
    async with open_store(home.store) as store:
        digest = await store.settings.trusted(target.name)
    return load_recipes(home.snapshot(digest), home, os.environ) if digest else None


def config_of(target: Target, recipes: Recipes | None) -> RepoConfig:
    if recipes:
        return recipes.config
    return load_repo_config(target.checkout / FOLDER) if target.checkout else RepoConfig()


async def _settle_config(home: Home, target: Target, seen: Access) -> RepoConfig:
    """A suggested command that fails on the base is left out. One that a person wrote must pass."""
    folder = home.repo_config(seen.project.name)
    path = yamlfile.find(folder / "config.yaml")
    config = load_repo_config(folder, str(folder))
    async with (
        open_store(home.store) as store,
        open_trial(seen, store, load_machine_config(home), os.environ) as trial,
    ):
        if path.exists():
            if config.copy_files and target.checkout:
                await trial.tree.copy_in(target.checkout, config.copy_files)
            for command in (*config.install, *(gate.run for gate in config.local_gate)):
                if not await _passes(trial, command, config):
                    raise UserError(f"Every run would fail on `{command}`. Mend it in {path}.")
            return config
        install, gate = starter_config.suggest_commands(trial.tree.path)
        install = [command for command in install if await _offer(trial, command, config)]
        gate = [command for command in gate if await _offer(trial, command, config)]
    files.replace_text(path, starter_config.starter_config(install, gate, in_repo=False))
    lacking = "" if gate else " It has no `localGate`, so add your test command."
    say(f"This repo's config is {path}.{lacking}")
    return config


async def _offer(trial: Trial, command: str, config: RepoConfig) -> bool:
    if can_ask() and not typer.confirm(f"Use `{command}`? It is tried first.", default=True):
        return False
    return await _passes(trial, command, config)


async def _passes(trial: Trial, command: str, config: RepoConfig) -> bool:
    say(f"Trying `{command}` on {trial.tree.base} …")
    ended = await trial.run(command, config)
    if passed := not (ended.code or ended.timed_out):
        say("  It passes.")
    else:
        tail = ended.tail.splitlines()[-FAILURE_LINES:]
        say(indent("\n".join([*tail, "It fails."]), "  "))
    return passed
