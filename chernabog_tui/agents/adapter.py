"""The interface that each kind of agent implements, and what the kinds have in common."""

import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from chernabog_tui.agents.answer import AnswerSlot, schema_errors
from chernabog_tui.agents.controls import Consent, Controls, Permission
from chernabog_tui.agents.permissions import allowlist
from chernabog_tui.agents.timeouts import TurnTimeouts
from chernabog_tui.agents.turn import AgentError, Observer, Tool, Turn
from chernabog_tui.config.machine import AgentConfig
from chernabog_tui.errors import UserError
from chernabog_tui.sandbox.environment import matching
from chernabog_tui.sandbox.pipes import Child, Lines
from chernabog_tui.sandbox.process import Supervisor
from chernabog_tui.store.agents.transcript import Notice, ToolCall
from chernabog_tui.text import one_line

if TYPE_CHECKING:
    from chernabog_tui.agents.tools.mcp_server import ToolServer

SESSION = "CHERNABOG_SESSION"
BUSY = (429, 500, 502, 503, 504, 529)
"""The statuses with which a provider says to come back later."""
TOO_OLD = "If the agent is old, update it."
NOT_CONNECTED = (
    "The agent did not connect to the answer tool. Check that no proxy takes requests to "
    "127.0.0.1, and that no managed policy forbids MCP servers."
)
_UNKNOWN_FLAG = re.compile(
    r"(unknown|unrecognized|unexpected) (option|argument|(sub)?command)", re.I
)


class Conversation(Protocol):
    how_to_answer: str
    """A sentence for an agent that has not answered."""
    undelivered: dict[str, str]
    """The messages given to `steer` that have not reached the model, by their ids."""

    async def say(self, message: str) -> None:
        """Send a message, and return when the agent has finished with it."""

    async def steer(self, message: str) -> bool:
        """Add a message to the `say` in progress. False if it has to wait for the next."""

    async def interrupt(self) -> bool:
        """Ask the agent to end the `say` in progress. False if it can only be killed."""


class UnknownHandleError(AgentError):
    """The agent has no conversation to resume under the turn's handle."""


@dataclass
class TurnJob:
    """All that an adapter needs for one turn."""

    config: AgentConfig
    turn: Turn
    handle: str
    """The turn's, or a new one."""
    answer: AnswerSlot[Any]
    observer: Observer
    controls: Controls
    timeouts: TurnTimeouts
    scratch: Path
    """A private folder, for what must not be in argv."""
    chats: Path
    """Where conversations are kept for a kind that keeps none itself."""
    environ: Mapping[str, str]
    """The engine's own, from which an adapter takes its provider's keys."""
    supervisor: Supervisor
    tool_server: Callable[[], Awaitable["ToolServer"]]
    tokens: int = 0
    """Used so far, of those that have no price."""
    _allowed: set[tuple[str, str, str]] = field(default_factory=set)
    """An agent may ask twice about one call."""

    @property
    def env(self) -> dict[str, str]:
        return environment(self.config, self.turn, self.environ) | {SESSION: self.handle}

    @property
    def model(self) -> str | None:
        return self.turn.model or self.config.model

    @property
    def tools(self) -> tuple[Tool, ...]:
        """The answer tool, then the caller's."""

        def awaited(tool: Tool) -> Tool:
            async def call(arguments: dict[str, Any]) -> str:
                if found := schema_errors(tool.schema, arguments):
                    raise UserError(f"The arguments are not valid. {found}.")
                with self.timeouts.running_our_tool():
                    return await tool.call(arguments)

            return replace(tool, call=call)

        answer = self.answer.tool(self.turn.answer_tool, self.turn.answer_description)
        return (answer, *map(awaited, self.turn.tools))

    def file(self, name: str, text: str) -> str:
        path = self.scratch / name
        path.write_text(text, encoding="utf-8", errors="replace")
        return str(path)

    async def listen(self, child: Child) -> Lines | None:
        """The agent's next output, or None once it has exited."""
        lines = await anext(child, None)
        self.timeouts.note_activity()
        return lines

    async def may(self, calls: Iterable[ToolCall]) -> bool:
        """Whether all are allowed, for an agent that leaves the allow-list to us."""
        for call in calls:
            key = (call.id, call.verb, call.target)
            ruling = key in self._allowed or allowlist.ruling(self.turn, call)
            if ruling is None:
                ruling = await self.permit(allowlist.permission(self.turn, call))
            if not ruling:
                return False
            self._allowed.add(key)
        return True

    async def permit(self, request: Permission) -> bool:
        """Whether the agent may do something that its rules don't cover."""
        if self.turn.read_only:
            return False
        with self.timeouts.waiting_for_a_person():
            consent = await self.controls.decide(request)
        if consent is Consent.ALWAYS:
            self.turn = replace(self.turn, allow_tools=self.turn.allow_tools + request.rules)
        return consent is not Consent.DENY

    async def count(self, tokens: int) -> None:
        """Report tokens that have no price, and stop an agent that has had its share."""
        self.tokens += tokens
        await self.observer.used(tokens)
        limit = self.turn.max_tokens
        if limit is not None and self.tokens >= limit and self.answer.value is None:
            raise AgentError(
                f"The agent used the {limit:,} tokens left in its budget and was stopped. "
                "Raise `budget.tokens` in this machine's config.yaml, then retry."
            )

    def ignores(self, **settings: object) -> None:
        """Say which of the settings that were given this kind can't honour."""
        given = [name.replace("_", " ") for name, value in settings.items() if value is not None]
        if given:
            text = f"This `{self.config.kind}` agent can't honour the step's {', '.join(given)}."
            self.observer.event(Notice(text=text))


Adapter = Callable[[TurnJob], AbstractAsyncContextManager[Conversation]]


def environment(config: AgentConfig, turn: Turn, environ: Mapping[str, str]) -> dict[str, str]:
    """What every kind's program gets."""
    return {
        **turn.env,
        **matching(environ, [config.key_env] if config.key_env else []),
        **matching(config.env, ["*"]),
        "CHERNABOG_STEP": turn.step,
        SESSION: turn.handle or "",
    }


def briefing(turn: Turn, prefix: str, *more: str) -> str:
    """For the system prompt. `prefix` is what the agent puts before the names of our tools."""
    ours = (
        "You are working unattended, on one step of an automated workflow. Nobody will reply to "
        f"a question. End the step by calling `{prefix}{turn.answer_tool}` with your answer."
    )
    return "\n\n".join(filter(None, (ours, *more, turn.instructions)))


def crashed(code: int, last_output: str) -> AgentError:
    how = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
    words = one_line(last_output)[-500:].rstrip(".")
    old = f"{TOO_OLD} " if _UNKNOWN_FLAG.search(last_output) else ""
    return AgentError(
        f"The agent {how}{f': {words}' if words else ''}. {old}"
        "Check its settings under `agents` in this machine's config.yaml, then retry."
    )
