"""A conversation with an agent, as a flow holds it."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel

from chernabog_tui.agents.turn import Turn
from chernabog_tui.engine import session
from chernabog_tui.engine.run import LiveRun
from chernabog_tui.sdk import briefing, checks, shell, templates
from chernabog_tui.worktrees.git import Identity
from chernabog_tui.worktrees.worktree import Worktree

M = TypeVar("M", bound=BaseModel)

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")


class Session:
    """In a read-only checkout, or with no worktree, the agent can only read."""

    def __init__(self, live: LiveRun, role: str, tree: Worktree | None) -> None:
        self._live = live
        self.role = role
        self.tree = tree

    async def ask(
        self, name: str, *, answer: type[M], prompt: str | None = None, **given: Any
    ) -> M:
        """One step: render `prompts/<prompt>.md` with `given`, and return the validated answer.

        `prompt` defaults to the step's name without a trailing number.
        """
        live, tree = self._live, self.tree
        writes = tree is not None and tree.branch is not None

        async def brief() -> Turn:
            context = await briefing.context(live, tree) | given
            template = prompt or re.sub(r"-\d+$", "", name)
            commands = (*live.config.install, *(gate.run for gate in live.config.local_gate))
            turn = Turn(
                step=name,
                prompt=templates.render(live.recipes.folders, template, context),
                cwd=shell.folder_of(live, tree),
                handle=None,
                env=live.environment() | ((await identity_of(live)).env if writes else {}),
                read_only=not writes,
                commands=commands if writes else (),
                allow_tools=live.config.allow_tools if writes else (),
                instructions=await _instructions(tree) if tree else "",
                tools=checks.tools(live, tree),
            )
            return self._adapt(turn)

        return await session.ask(live, name, self.role, brief, answer)

    def _adapt(self, turn: Turn) -> Turn:
        """For a kind of session that has more to say of its turns."""
        return turn


async def identity_of(live: LiveRun) -> Identity:
    user = await live.user()
    return Identity(user.login, user.email)


async def _instructions(tree: Worktree) -> str:
    """From the base, so that a pull request can't instruct its own reviewer."""
    base = f"refs/remotes/origin/{tree.base}"
    texts = [await tree.clone.read_file(base, name) for name in INSTRUCTION_FILES]
    return "\n\n".join(dict.fromkeys(filter(None, texts)))
