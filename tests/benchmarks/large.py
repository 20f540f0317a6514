"""The large case: 10 repos, 10,000 open issues, 200 pull requests, 10,000 finished runs."""

import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass

from chernabog_tui.rehearsal.scenario_setup import trust_and_enroll
from chernabog_tui.rehearsal.server import BranchRules
from chernabog_tui.store.runs import Status
from tests.support.world import Clock, open_world

DAY = 24 * 3600
CHECK = "build"
"""A required check. It stays pending until a benchmark reports it."""
NEWEST = b"#1009999"
"""The newest finished run, which shows once the screen has loaded its lists."""
BODY = "The export stops at the first page when the store answers slowly. " * 15
STEPS = ("claim", "prepare-worktree", "implement", "local-gate-1", "push", "open-pr", "ci-1")


@dataclass(frozen=True)
class Size:
    repos: int = 10
    issues: int = 1000
    """In each repo, as are the next two."""
    pulls: int = 18
    """Other people's."""
    waiting: int = 2
    """The engine's own pull requests, each with a run that waits for CI."""
    runs: int = 10_000


@asynccontextmanager
async def large_world(size=Size(), **more):
    """With its engine stopped. `world.clock` is the server's too, and `world.repos` the names."""
    clock = Clock()
    config = {"limits": {"ciTimeout": "24h", "noCiGrace": "24h"}}
    async with open_world(
        start=False, issues=[], config=config, github_clock=clock, **more
    ) as world:
        world.clock, world.patience = clock, 300
        world.repos = [world.repo, *(f"acme/app-{n}" for n in range(2, size.repos + 1))]
        clock.skipped = -DAY
        for repo in world.repos:
            if repo != world.repo:
                world.server.add_repo(repo, source=world.stage.checkout)
                await trust_and_enroll(world.stage, repo)
            await asyncio.to_thread(_fill, world.server, repo, size)
        _add_history(world, size)
        clock.skipped = 0
        world.configure(tick="30s")
        await world.start()
        await until_waiting(world, size.repos * size.waiting)
        await world.stop()
        yield world


async def until_waiting(world, count):
    async def all_wait():
        runs = await world.store.runs.unsettled()
        return [run.status for run in runs if run.step == "ci-1"] == [Status.WAITING] * count

    await world.until(all_wait)


def _fill(server, repo, size):
    github = server.client("maintainer", repo)
    for number in range(size.issues):
        labels = ["auto:ship" if number < size.waiting else "bug"]
        issue = {"title": f"Export page {number} again", "body": BODY, "labels": labels}
        github.post("issues", json=issue).raise_for_status()
    for number in range(size.pulls):
        server.commit("author", f"topic-{number}", {f"topic-{number}": "x"}, repo=repo)
        pull = {"title": f"Topic {number}", "body": BODY, "head": f"topic-{number}", "base": "main"}
        server.client("author", repo).post("pulls", json=pull).raise_for_status()
    server.protect(BranchRules(required_checks=[CHECK]), repo)


def _add_history(world, size):
    """In bulk, as the store's own calls would take minutes."""
    with closing(sqlite3.connect(world.home.store)) as database, database:
        for number in range(size.runs):
            item, at = 1_000_000 + number, world.clock() - 100 * DAY * (1 - number / size.runs)
            run = database.execute(
                "INSERT INTO runs (repo, recipe, key, claim, item, title, subject, started_at, "
                "ended_at, stamp, attempt, note, by_hand, status, settled) "
                "VALUES (?1, 'implement', ?2, ?2, ?3, ?2, ?4, ?5, ?5, '', 1, '', 0, 'done', 1)",
                (world.repos[number % size.repos], f"issue-{item}", item, BODY, at),
            ).lastrowid
            database.executemany(
                "INSERT INTO steps (run, name, block, started_at, ended_at, kind, nested, nonce, "
                "state) VALUES (?1, ?2, ?2, ?3, ?3, 'plain', 0, '', 'done')",
                [(run, name, at) for name in STEPS],
            )
