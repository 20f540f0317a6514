"""What an agent is asked, what it reports while it works, and how it can fail."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from chernabog_tui.errors import UserError
from chernabog_tui.store import transcript


@dataclass(frozen=True)
class Turn:
    step: str
    prompt: str
    cwd: Path
    handle: str | None
    """The conversation to resume, or None for a new one."""
    env: Mapping[str, str]
    """Already allow-listed."""
    read_only: bool = False
    commands: tuple[str, ...] = ()
    """Shell commands that the agent may run."""
    allow_tools: tuple[str, ...] = ()
    """Further permission rules, in the agent's own syntax."""
    instructions: str = ""
    """The repo's AGENTS.md or CLAUDE.md, from the trusted base."""
    max_cost: float | None = None
    """Dollars, for this turn and its re-asks."""


class Observer(Protocol):
    def event(self, event: transcript.Event) -> None:
        """Raising stops the agent."""

    async def began(self, handle: str) -> None:
        """The conversation can be resumed under this handle from now on."""

    async def spent(self, handle: str, total: float) -> None:
        """The conversation's running total, in dollars."""

    async def window(self, used: float, resets_at: float) -> None:
        """How much of one of a subscription's windows is used, from 0 to 1."""


class AgentError(UserError):
    """The agent gave no answer."""


class UsageLimitError(AgentError):
    """The provider is refusing, or out of reach, for now. The same turn can succeed later."""

    def __init__(self, message: str, resets_at: float | None = None) -> None:
        super().__init__(message)
        self.resets_at = resets_at
