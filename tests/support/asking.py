"""Asking an agent without an engine, and watching its processes."""

import asyncio
import os
import subprocess
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from pydantic import BaseModel, field_validator

from chernabog_tui.agents.runner import Agents, open_agents
from chernabog_tui.agents.turn import Turn
from chernabog_tui.config.home import Home
from chernabog_tui.sandbox.environment import allowed
from chernabog_tui.sandbox.process_tree import find
from chernabog_tui.store import Store, open_store
from chernabog_tui.store.agents.transcript import ToolCall, ToolResult

IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Agent"), ("EMAIL", "agent@example.com"))
}


class Change(BaseModel):
    title: str

    @field_validator("title")
    @classmethod
    def _is_quiet(cls, title):
        if title.isupper():
            raise ValueError("don't shout")
        return title


@dataclass
class Desk:
    """Asks agents in a linked git worktree, and is the observer of their turns."""

    agents: Agents
    store: Store
    tree: Path
    events: list = field(default_factory=list)
    handles: list = field(default_factory=list)
    totals: list = field(default_factory=list)
    resumed_at: list = field(default_factory=list)
    windows: list = field(default_factory=list)
    tokens: int = 0

    async def processes(self):
        """Those on record that are still there: an agent's short-lived helpers get recorded too."""
        return list(filter(None, map(find, await self.store.processes.all())))

    async def ask(self, config, answer=Change, controls=None, **options):
        return await self.agents.ask(config, self.turn(**options), answer, self, controls)

    def turn(self, item="issue-3", **options):
        env = {**allowed(os.environ), **IDENTITY, "CHERNABOG_ITEM": item}
        usual = {"step": "implement", "prompt": "Do it.", "handle": None, "cwd": self.tree}
        return Turn(env=env, **usual | options)

    def outcomes(self):
        """Whether each shell command succeeded."""
        ok = {result.id: result.ok for result in self.seen(ToolResult)}
        return {call.target: ok[call.id] for call in self.seen(ToolCall) if call.verb == "Run"}

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def git(self, *arguments):
        return git(self.tree, *arguments)

    def event(self, event):
        self.events.append(event)

    async def began(self, handle):
        self.handles.append(handle)

    async def used(self, tokens):
        self.tokens += tokens

    async def resumed(self, handle, total):
        self.resumed_at.append(total)

    async def spent(self, handle, total):
        self.totals.append((handle, total))

    async def window(self, used, resets_at):
        self.windows.append((used, resets_at))


@asynccontextmanager
async def open_desk(folder):
    clone, tree = folder / "clone", folder / "tree"
    git(folder, "init", "-b", "main", clone)
    (clone / "app.py").write_text("".join(f"line {number}\n" for number in range(1, 11)))
    git(clone, "add", "app.py")
    git(clone, "commit", "-m", "Begin")
    git(clone, "worktree", "add", "-b", "work", tree)
    async with (
        open_store(folder / "store.db") as store,
        open_agents(store, os.environ, Home.at(folder)) as agents,
    ):
        yield Desk(agents, store, tree)
        assert await store.processes.all() == []


def git(cwd, *arguments):
    done = subprocess.run(["git", *arguments], cwd=cwd, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def pid_in(path):
    """The pid that a child writes to a file, once it has."""
    await until(lambda: path.exists() and path.read_text().endswith("\n"))
    return int(path.read_text())
