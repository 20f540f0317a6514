"""The one way to ask an agent of any kind for an answer."""

import asyncio
import importlib
import os
import uuid
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, cast

from chernabog_tui.agents import command
from chernabog_tui.agents.adapter import Adapter, Job, UnknownHandleError
from chernabog_tui.agents.answer import Answer, M
from chernabog_tui.agents.claude import conversation as claude
from chernabog_tui.agents.claude import sandbox
from chernabog_tui.agents.controls import Controls
from chernabog_tui.agents.dialogue import take_turn
from chernabog_tui.agents.patience import Patience
from chernabog_tui.agents.process import Supervisor, locate
from chernabog_tui.agents.turn import AgentError, Observer, Turn
from chernabog_tui.config.machine import AgentConfig
from chernabog_tui.store.transcript import Notice, Prompt

if TYPE_CHECKING:
    from chernabog_tui.agents.toolserver import ToolServer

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

    async def ask(
        self,
        config: AgentConfig,
        turn: Turn,
        answer: type[M],
        observer: Observer,
        controls: Controls | None = None,
    ) -> M:
        """Run a turn to a valid answer. However it ends, no process of it is left.

        Raises `AgentError`, or `TurnInterruptedError` after `controls.interrupt()`.
        """
        if reason := missing(config, turn.env):
            raise AgentError(reason)
        observer.event(Prompt(text=turn.prompt))
        controls = controls or Controls()

        async def attempt(turn: Turn) -> M:
            with self._job(config, turn, Answer(answer), observer, controls, patience) as job:
                return cast(M, await take_turn(ADAPTERS[config.kind], job))

        async with Patience(config).running() as patience:
            try:
                return await attempt(turn)
            except UnknownHandleError as error:
                observer.event(Notice(text=f"{error} Starting a new one."))
            return await attempt(replace(turn, handle=None))

    async def reserve(self, config: AgentConfig, turn: Turn) -> str:
        """The handle of a new conversation, which a person is to begin. No model is called."""
        if reason := missing(config, turn.env):
            raise AgentError(reason)
        return str(uuid.uuid4())

    async def close(self) -> None:
        if self._tools:
            await self._tools.close()

    @contextmanager
    def _job(
        self,
        config: AgentConfig,
        turn: Turn,
        answer: Answer[M],
        observer: Observer,
        controls: Controls,
        patience: Patience,
    ) -> Iterator[Job]:
        with TemporaryDirectory(prefix="chernabog-") as scratch:
            yield Job(
                config=config,
                turn=turn,
                handle=turn.handle or str(uuid.uuid4()),
                answer=answer,
                observer=observer,
                controls=controls,
                patience=patience,
                scratch=Path(scratch),
                environ=self._environ,
                supervisor=self._supervisor,
                tool_server=self._tool_server,
            )

    async def _tool_server(self) -> "ToolServer":
        module = await asyncio.to_thread(importlib.import_module, f"{__package__}.toolserver")
        self._tools = self._tools or module.ToolServer()
        return self._tools


@asynccontextmanager
async def open_agents(
    supervisor: Supervisor, environ: Mapping[str, str], home: object = None
) -> AsyncIterator[Agents]:
    """`environ` is the engine's whole environment. Adapters take only their provider's part."""
    agents = Agents(supervisor, environ)
    try:
        yield agents
    finally:
        await agents.close()
