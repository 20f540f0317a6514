"""Running the engine, and steering it."""

import logging
import os
from typing import Annotated

import typer

from chernabog_tui.cli.support import formatting, recipe_lookup
from chernabog_tui.cli.support.engine_client import NO_ENGINE, send
from chernabog_tui.cli.support.options import JsonOption, RecipeArgument, RepoOption
from chernabog_tui.cli.support.terminal import run_async, say, say_json, say_table
from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import load_machine_config
from chernabog_tui.config.switch import MACHINE
from chernabog_tui.engine.lock import engine_is_up
from chernabog_tui.host.engine_host import hosted
from chernabog_tui.host.target import scope_of
from chernabog_tui.store import open_store
from chernabog_tui.store.commands import SetPaused, Tick
from chernabog_tui.text import clean, plural

TITLE = "Operate"
app = typer.Typer(rich_markup_mode=None)

FINISHED_SHOWN = 10
FINISHED_IN_JSON = 1000
DAEMON_PATIENCE = 2
"""Seconds to wait for the lock, which a passing command may hold."""


class _CleanFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return clean(super().format(record))


@app.command()
def daemon() -> None:
    """Run the engine with no screen, until stopped. Runs in flight resume at the next start."""
    home = Home.locate()
    handler = logging.StreamHandler()
    handler.setFormatter(_CleanFormatter("%(asctime)s %(message)s", "%H:%M:%S"))
    logging.getLogger("chernabog_tui").addHandler(handler)

    async def serve() -> None:
        async with hosted(home, os.environ, patience=DAEMON_PATIENCE) as serving:
            repos = plural(len(load_machine_config(home).repos), "repo")
            say(f"The engine is running on {repos}. Run `chernabog` to watch it.")
            await serving

    run_async(serve(), stopping_is_success=True)


@app.command()
def status(
    repo: RepoOption = None,
    every: Annotated[bool, typer.Option("--all", help="Show every repo.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show what is running, what waits and why, and what finished lately."""
    home = Home.locate()
    run_async(_status(home, scope_of(home, repo, every=every), as_json))


async def _status(home: Home, scope: str | None, as_json: bool) -> None:
    async with open_store(home.store) as store:
        engine, paused = await store.snapshots.engine(), await store.settings.paused()
        repos = [each for each in await store.snapshots.repos() if scope in (None, each.name)]
        # What belongs to no repo is as much here as anywhere, until it is over.
        active = [run for run in await store.runs.unsettled() if _shows(scope, run.repo)]
        entries = [entry for entry in await store.inbox.open() if _shows(scope, entry.repo)]
        limit = FINISHED_IN_JSON if as_json else FINISHED_SHOWN
        finished = await store.runs.finished(limit=limit, repo=scope)
    up = engine_is_up(home)
    queue = [row for each in repos for row in each.queue]
    problems = [engine.problem] * up + [f"{r.name}: {r.problem}" for r in repos if r.problem]
    problems = [problem for problem in problems if problem]
    if as_json:
        runs = {run.id: run for run in (*active, *finished)}
        say_json(
            {
                "engine": {"running": up, "paused": paused, "apiRemaining": engine.api_remaining},
                "problems": problems,
                "runs": [formatting.run_json(runs[number]) for number in sorted(runs)],
                "queue": [formatting.queue_json(row) for row in queue],
                "inbox": [formatting.entry_json(entry) for entry in entries],
            }
        )
        return
    say(f"The engine is running (pid {engine.pid})." if up else NO_ENGINE)
    for line in (*["Paused: `chernabog resume` lets new runs start."] * paused, *problems):
        say(f"! {line}")
    several = scope is None and len({r.name for r in repos} | {r.repo for r in finished}) > 1
    sections = {
        "Needs you": [formatting.entry_row(entry, several) for entry in entries],
        "Running": [formatting.run_row(run, several) for run in active],
        "Queue": [formatting.queue_row(row, several) for row in queue],
        "Finished": [formatting.run_row(run, several) for run in finished],
    }
    for title, rows in sections.items():
        if rows:
            say(f"\n{title}")
            say_table(rows)
    if not any(sections.values()):
        say('Nothing is queued. Label an issue, or run `chernabog do "TASK"`.')


def _shows(scope: str | None, repo: str) -> bool:
    return scope in (None, repo) or repo == MACHINE


@app.command()
def tick() -> None:
    """Poll GitHub now."""
    send(Tick())


@app.command()
def pause() -> None:
    """Start no new runs. Those in flight go on."""
    send(SetPaused(paused=True), needs_engine=False)


@app.command()
def resume() -> None:
    """Let new runs start again."""
    send(SetPaused(paused=False))


@app.command()
def engage(name: RecipeArgument, repo: RepoOption = None) -> None:
    """Let a recipe start runs, or a bundle fire."""
    recipe_lookup.throw(name, repo, on=True)


@app.command()
def disengage(name: RecipeArgument, repo: RepoOption = None) -> None:
    """Stop a recipe from starting runs, or a bundle from firing. Runs in flight finish."""
    recipe_lookup.throw(name, repo, on=False)
