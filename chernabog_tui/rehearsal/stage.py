"""Builds a scenario's world: a repo on the local server, and a home that is set up for it."""

import asyncio
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from chernabog_tui.config import files
from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import DEFAULT_AGENT, AgentConfig
from chernabog_tui.config.repo import FOLDER, load_repo_config
from chernabog_tui.errors import UserError
from chernabog_tui.host import enrolment, trust
from chernabog_tui.packages.copying import copy_recipes
from chernabog_tui.packages.package import built_in
from chernabog_tui.rehearsal.scenario import Given, Scenario
from chernabog_tui.rehearsal.script import scripted_agent
from chernabog_tui.rehearsal.server import GitHubServer
from chernabog_tui.sdk.labels import create_labels
from chernabog_tui.store import open_store
from chernabog_tui.worktrees.git import Git, Identity

MAINTAINER = Identity("maintainer", "maintainer@example.com")


@dataclass(frozen=True)
class Stage:
    scenario: Scenario
    folder: Path
    server: GitHubServer
    home: Home
    environ: Mapping[str, str]
    """What the engine is to take for its environment."""


@contextmanager
def set_stage(
    scenario: Scenario,
    environ: Mapping[str, str],
    agent: AgentConfig | None = None,
    pace: float = 0,
) -> Iterator[Stage]:
    """With no `agent`, the scenario's script plays it. Everything is removed afterwards."""
    given = scenario.given
    with TemporaryDirectory(prefix="chernabog-rehearsal-") as temporary:
        folder = Path(temporary).resolve()
        home = Home.at(folder / "home")
        # `python3` in a scenario's commands is the Python that runs this.
        path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path(environ)])
        env = {**environ, "PATH": path, "CHERNABOG_HOME": str(home.state_dir)}
        if agent is None:  # only a real agent needs the person's own settings
            env["HOME"] = str(folder)
        source = _make_repo(given, folder / "start")
        with GitHubServer(
            folder / "server",
            given.repo,
            given.default_branch,
            source=source,
            ci=given.ci,
            ci_delay=given.ci_delay,
            environ=env,
        ) as server:
            env |= {_variable(login): token for login, token in server.tokens.items()}
            agent = agent or scripted_agent(scenario.agent, folder / "agent", pace)
            _configure(home, server, agent, source)
            stage = Stage(scenario, folder, server, home, env)
            with ThreadPoolExecutor(1) as thread:  # the caller may have an event loop of its own
                thread.submit(asyncio.run, _trust_and_enroll(stage)).result()
            _file_issues(server, given)
            server.protect(given.rules)
            for fault in scenario.faults:
                server.add_fault(fault)
            yield stage


def _variable(login: str) -> str:
    return f"REHEARSAL_TOKEN_{login.upper()}"


def _make_repo(given: Given, root: Path) -> Path:
    if given.source:
        Git(root.parent)("clone", "--quiet", "--", str(given.source), str(root))
    else:
        Git(root.parent)("init", "--quiet", str(root))
    recipes = root / FOLDER
    if given.recipes_from:
        if not given.recipes_from.is_dir():
            raise UserError(f"`recipesFrom` names {given.recipes_from}, which is not a folder.")
        shutil.rmtree(recipes, ignore_errors=True)
        shutil.copytree(given.recipes_from, recipes)
    for path, text in given.files.items():
        files.replace_text(root / path, text)
        if text.startswith("#!"):
            (root / path).chmod(0o755)
    if given.config is not None:
        files.replace_text(recipes / "config.yaml", yaml.safe_dump(given.config, sort_keys=False))
    if given.recipes or not any(recipes.glob("flows/*.py")):
        copy_recipes(built_in(), given.recipes or built_in().recipes, recipes)
    git = Git(root)
    git("add", "--all")
    git("commit", "--quiet", "--allow-empty", "--no-gpg-sign", "-m", "Start", env=MAINTAINER.env)
    return root


def _configure(home: Home, server: GitHubServer, agent: AgentConfig, source: Path) -> None:
    """The one agent stands in for every agent that the repo's config names."""
    names = {DEFAULT_AGENT, *(f.agent for f in load_repo_config(source / FOLDER).flows.values())}
    settings = agent.model_dump(mode="json", by_alias=True, exclude_none=True)
    settings |= {"timeout": f"{agent.timeout}s", "idleTimeout": f"{agent.idle_timeout}s"}
    config = {
        "github": {"apiUrl": server.api_url, "writeGap": "0s"},
        "tick": "1s",
        "personas": {login: {"tokenEnv": _variable(login)} for login in server.tokens},
        "agents": dict.fromkeys(sorted(names), settings),
    }
    files.replace_text(home.config, yaml.safe_dump(config, sort_keys=False))


async def _trust_and_enroll(stage: Stage) -> None:
    home, repo = stage.home, stage.server.repo
    async with (
        open_store(home.store) as store,
        enrolment.visit(home, stage.environ, repo, "maintainer") as seen,
    ):
        offer = await trust.fetch_offer(home, store, seen.clone, seen.project)
        recipes = await trust.accept(home, store, offer)
        await create_labels(seen.github, recipes.config.labels)
    personas = stage.scenario.given.personas or {"maintainer": tuple(recipes.flows)}
    checked = {login: [recipes.flow(n).name for n in names] for login, names in personas.items()}
    enrolment.enroll(home, repo, None, checked)


def _file_issues(server: GitHubServer, given: Given) -> None:
    maintainer = server.client("maintainer")
    ids: list[int] = []
    for issue in given.issues:
        filed = server.client(issue.author).post(
            "issues", json={"title": issue.title, "body": issue.body}
        )
        if filed.is_error:
            raise UserError(f"GitHub would refuse issue {len(ids) + 1}: {filed.text}")
        ids.append(filed.json()["id"])
    for number, issue in enumerate(given.issues, start=1):
        for blocker in issue.blocked_by:
            link = {"issue_id": ids[blocker - 1]}
            maintainer.post(f"issues/{number}/dependencies/blocked_by", json=link)
        if issue.labels:
            maintainer.post(f"issues/{number}/labels", json={"labels": list(issue.labels)})
