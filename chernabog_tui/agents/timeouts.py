"""A turn's total and idle time limits. Both pause while the agent waits for a person."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Self

from chernabog_tui.agents.turn import AgentError
from chernabog_tui.clock import format_duration
from chernabog_tui.config.machine import AgentConfig


class TurnTimeouts:
    def __init__(self, config: AgentConfig) -> None:
        self._config = config
        self._now = asyncio.get_running_loop().time
        self._ends = self._now() + config.timeout
        self._limit: asyncio.Timeout | None = None
        self._idle = False
        self._working = 0
        self._deciding = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        try:
            async with asyncio.timeout_at(self._ends) as self._limit:
                yield self
        except TimeoutError:
            raise self._ran_out() from None
        finally:
            self._limit = None

    def note_activity(self) -> None:
        """Restart the idle limit, because the agent has done something."""
        if self._limit and not self._limit.expired():
            silent_at = self._now() + self._config.idle_timeout
            self._idle = silent_at < self._ends and not self._working
            deadline = silent_at if self._idle else self._ends
            self._limit.reschedule(None if self._deciding else deadline)

    @contextmanager
    def running_our_tool(self) -> Iterator[None]:
        """An agent that waits for a tool of ours is not idle."""
        self._working += 1
        self.note_activity()
        try:
            yield
        finally:
            self._working -= 1
            self.note_activity()

    @contextmanager
    def waiting_for_a_person(self) -> Iterator[None]:
        if not self._deciding:
            self._ends -= self._now()  # holds the time left until every request is decided
        self._deciding += 1
        self.note_activity()
        try:
            yield
        finally:
            self._deciding -= 1
            if not self._deciding:
                self._ends += self._now()
            self.note_activity()

    def _ran_out(self) -> AgentError:
        if self._idle:
            return AgentError(
                f"The agent was silent for {format_duration(self._config.idle_timeout)} "
                "and was stopped. "
                "Retry, or raise its `idleTimeout` in this machine's config.yaml."
            )
        return AgentError(
            f"The agent had not finished after {format_duration(self._config.timeout)} "
            "and was stopped. "
            "Split the task, or raise its `timeout` in this machine's config.yaml."
        )
