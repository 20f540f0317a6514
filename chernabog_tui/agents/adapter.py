"""The interface that each kind of agent implements, and what the kinds have in common."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from chernabog_tui.agents.answer import Answer
from chernabog_tui.agents.child import Child, Lines
from chernabog_tui.agents.environment import matching
from chernabog_tui.agents.process import Supervisor
from chernabog_tui.agents.turn import AgentError, Observer, Turn
from chernabog_tui.clock import brief
from chernabog_tui.config.machine import AgentConfig
from chernabog_tui.text import one_line

if TYPE_CHECKING:
    from chernabog_tui.agents.toolserver import ToolServer


class Conversation(Protocol):
    how_to_answer: str
    """A sentence for an agent that has not answered."""

    async def say(self, message: str) -> None:
        """Send a message, and return when the agent has finished with it."""


class UnknownHandleError(AgentError):
    """The agent has no conversation to resume under the turn's handle."""


@dataclass(frozen=True)
class Job:
    """All that an adapter needs for one turn."""

    config: AgentConfig
    turn: Turn
    handle: str
    """The turn's, or a new one."""
    answer: Answer[Any]
    observer: Observer
    scratch: Path
    """A private folder, for what must not be in argv."""
    environ: Mapping[str, str]
    """The engine's own, from which an adapter takes its provider's keys."""
    supervisor: Supervisor
    tool_server: Callable[[], Awaitable["ToolServer"]]

    @property
    def env(self) -> dict[str, str]:
        return {
            **self.turn.env,
            **matching(self.config.env, ["*"]),
            "CHERNABOG_STEP": self.turn.step,
            "CHERNABOG_SESSION": self.handle,
        }

    def file(self, name: str, text: str) -> str:
        path = self.scratch / name
        path.write_text(text, encoding="utf-8", errors="replace")
        return str(path)

    async def listen(self, child: Child) -> Lines | None:
        """The agent's next output, or None once it has exited."""
        try:
            async with asyncio.timeout(self.config.idle_timeout):
                return await anext(child, None)
        except TimeoutError:
            raise AgentError(
                f"The agent was silent for {brief(self.config.idle_timeout)} and was stopped. "
                "Retry, or raise its `idleTimeout` in this machine's config.yaml."
            ) from None


Adapter = Callable[[Job], AbstractAsyncContextManager[Conversation]]


def crashed(code: int, last_words: str) -> AgentError:
    how = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
    words = one_line(last_words)[-500:].rstrip(".")
    return AgentError(
        f"The agent {how}{f': {words}' if words else ''}. "
        "Check its settings under `agents` in this machine's config.yaml, then retry."
    )
