"""The one way to ask an agent of any kind for an answer."""

import asyncio
import importlib
import os
import uuid
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from chernabog_tui.agents import command
from chernabog_tui.agents.adapter import Adapter, Job, UnknownHandleError
from chernabog_tui.agents.answer import Answer, M
from chernabog_tui.agents.claude import conversation as claude
from chernabog_tui.agents.claude import sandbox
from chernabog_tui.agents.process import Supervisor, locate
from chernabog_tui.agents.turn import AgentError, Observer, Turn
from chernabog_tui.clock import brief
from chernabog_tui.config.machine import AgentConfig
from chernabog_tui.store.transcript import Notice, Prompt

if TYPE_CHECKING:
    from chernabog_tui.agents.toolserver import ToolServer

MAX_REASKS = 3
ADAPTERS: dict[str, Adapter] = {"claude": claude.converse, "command": command.converse}


def missing(config: AgentConfig, environ: Mapping[str, str]) -> str | None:
    """Why the agent's program, or its sandbox, can't start, with the fix."""
    env = {**environ, **config.env}
    program = config.command[0] if config.command else config.kind
    in_worktree = os.sep in program and not Path(program).is_absolute()
    if in_worktree or locate(program, env, Path(os.sep)):
        return sandbox.missing(env) if config.sandbox else None
    return (
        f"The agent's program `{program}` was not found, or is not executable. Install it, or "
        "give its path as `command` under `agents` in this machine's config.yaml."
    )


class Agents:
    def __init__(self, supervisor: Supervisor, environ: Mapping[str, str]) -> None:
        self._supervisor = supervisor
        self._environ = environ
        self._tools: ToolServer | None = None

    async def ask(self, config: AgentConfig, turn: Turn, answer: type[M], observer: Observer) -> M:
        """Run a turn to a valid answer, or raise `AgentError`. No process of it is left."""
        if reason := missing(config, turn.env):
            raise AgentError(reason)
        observer.event(Prompt(text=turn.prompt))
        try:
            async with asyncio.timeout(config.timeout):
                try:
                    return await self._converse(config, turn, Answer(answer), observer)
                except UnknownHandleError as error:
                    observer.event(Notice(text=f"{error} Starting a new one."))
                afresh = replace(turn, handle=None)
                return await self._converse(config, afresh, Answer(answer), observer)
        except TimeoutError:
            raise AgentError(
                f"The agent had not finished after {brief(config.timeout)} and was stopped. "
                "Split the task, or raise its `timeout` in this machine's config.yaml."
            ) from None

    async def close(self) -> None:
        if self._tools:
            await self._tools.close()

    async def _converse(
        self, config: AgentConfig, turn: Turn, answer: Answer[M], observer: Observer
    ) -> M:
        with TemporaryDirectory(prefix="chernabog-") as scratch:
            job = Job(
                config=config,
                turn=turn,
                handle=turn.handle or str(uuid.uuid4()),
                answer=answer,
                observer=observer,
                scratch=Path(scratch),
                environ=self._environ,
                supervisor=self._supervisor,
                tool_server=self._tool_server,
            )
            async with ADAPTERS[config.kind](job) as conversation:
                await conversation.say(turn.prompt)
                for _ in range(MAX_REASKS):
                    if answer.value is not None:
                        break
                    reask = f"{answer.complaint} {conversation.how_to_answer}"
                    observer.event(Prompt(text=reask))
                    await conversation.say(reask)
        if answer.value is None:
            raise AgentError(
                f"The agent gave no valid answer in {1 + MAX_REASKS} tries. {answer.complaint} "
                "Read the transcript, then retry or change the step's prompt."
            )
        return answer.value

    async def _tool_server(self) -> "ToolServer":
        module = await asyncio.to_thread(importlib.import_module, f"{__package__}.toolserver")
        self._tools = self._tools or module.ToolServer()
        return self._tools


@asynccontextmanager
async def open_agents(supervisor: Supervisor, environ: Mapping[str, str]) -> AsyncIterator[Agents]:
    """`environ` is the engine's whole environment. Adapters take only their provider's part."""
    agents = Agents(supervisor, environ)
    try:
        yield agents
    finally:
        await agents.close()
