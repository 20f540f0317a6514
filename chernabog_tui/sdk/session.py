"""A conversation with an agent, as a flow holds it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel

from chernabog_tui.agents.turn import Turn
from chernabog_tui.engine.agent_checks import why_blind
from chernabog_tui.engine.runs import agent_step
from chernabog_tui.engine.runs.live_run import LiveRun
from chernabog_tui.errors import UserError
from chernabog_tui.git.runner import Identity
from chernabog_tui.sdk.prompting import prompt_context, templates
from chernabog_tui.sdk.support import gate_commands, hybrid, shell
from chernabog_tui.workspace.worktree import Worktree

M = TypeVar("M", bound=BaseModel)

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")

# On a person's own branch: what the inbox says of a step, by its prompt.
_FAILURES = {"fix-local-gate": "The local gate fails", "fix-ci": "CI fails"}
_NEWS = {**_FAILURES, "consider-review": "Changes are requested"}
_CHOICE = (
    "Step in to see to this with the agent, or hand it back for the agent to do alone. "
    "Either way it is told:"
)
_TOGETHER = (
    "This time I am here with you, a maintainer at the keyboard. There is no tool to answer with: "
    "tell me what you find, and we settle it together."
)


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
        template = prompt or re.sub(r"-\d+$", "", name)

        async def explain() -> str:
            turn = await self._leave_for_a_person(name, template, given, _TOGETHER)
            return f"{_CHOICE}\n\n{turn.prompt}"

        if self._writes:
            news = _NEWS.get(template, f"`{name}` is next")
            await hybrid.ask_first(self._live, name, news, explain, again=template in _FAILURES)
        brief = partial(self._brief, name, template, given)
        return await agent_step.ask(self._live, name, self.role, brief, answer)

    @property
    def _writes(self) -> bool:
        return self.tree is not None and self.tree.branch is not None

    async def _brief(self, step: str, template: str, given: Mapping[str, Any]) -> Turn:
        live, tree, writes = self._live, self.tree, self._writes
        blind = why_blind(live.shared.config, live.config, live.record.recipe, self.role)
        if tree and blind:
            raise UserError(blind)
        context = {**await prompt_context.context(live, tree), **given}
        commands = (*live.config.install, *(gate.run for gate in live.config.local_gate))
        turn = Turn(
            step=step,
            prompt=templates.render(live.recipes.folders, template, context),
            cwd=shell.folder_of(live, tree),
            handle=None,
            env=live.environment() | ((await identity_of(live)).env if writes else {}),
            read_only=not writes,
            commands=commands if writes else (),
            allow_tools=live.config.allow_tools if writes else (),
            instructions=await _instructions(tree) if tree else "",
            tools=gate_commands.tools(live, tree),
        )
        return self._adapt(turn)

    async def _leave_for_a_person(
        self, step: str, template: str, given: Mapping[str, Any], afterword: str = ""
    ) -> Turn:
        """Have the prompt said to the agent when a person next opens the session."""
        turn = await self._brief(step, template, given)
        opening = replace(turn, prompt=f"{turn.prompt}\n\n{afterword}".strip())
        await agent_step.leave_for_a_person(self._live, self.role, opening)
        return turn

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
