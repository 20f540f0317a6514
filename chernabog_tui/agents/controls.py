"""Carries a person's messages and interrupts to a working agent, and its requests back."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


@dataclass(frozen=True)
class Permission:
    """A request to do something outside the allow-list. The fields are those of a `ToolCall`."""

    verb: str
    target: str
    diff: str = ""
    detail: str = ""
    rules: tuple[str, ...] = ()
    """The rules for `Turn.allow_tools` that always allow this. Empty if no rule can."""


class Consent(StrEnum):
    ONCE = "once"
    ALWAYS = "always"
    DENY = "deny"


class TurnInterruptedError(Exception):
    """The turn was stopped on request. Its conversation can be resumed."""


class Controls:
    """A person's controls over an agent. It may serve many turns in a row, on the engine's loop."""

    def __init__(self, permit: Callable[[Permission], Awaitable[Consent]] | None = None) -> None:
        """`permit` asks a person, and is cancelled if the turn ends. Without it, all is denied."""
        self._permit = permit
        self.waiting: list[str] = []
        """The messages that no agent has been given yet. A turn starts by taking them."""
        self._interrupted = asyncio.Event()
        self._touched = asyncio.Event()

    def say(self, message: str) -> None:
        self.waiting.append(message)
        self._touched.set()

    def interrupt(self) -> None:
        """Stop the turn in progress, or else the next."""
        self._interrupted.set()
        self._touched.set()

    @property
    def interrupted(self) -> bool:
        return self._interrupted.is_set()

    def reset(self) -> None:
        """Forget an interrupt. A turn calls this when it raises `TurnInterruptedError`."""
        self._interrupted.clear()

    async def touched(self) -> None:
        """Wait for a new message or an interrupt."""
        await self._touched.wait()
        self._touched.clear()

    async def decide(self, request: Permission) -> Consent:
        if self._permit is None or self.interrupted:
            return Consent.DENY
        asking = asyncio.ensure_future(self._permit(request))
        await first_of(asking, asyncio.create_task(self._interrupted.wait()))
        return Consent.DENY if asking.cancelled() else asking.result()


async def first_of(*tasks: asyncio.Future[Any]) -> None:
    """Wait until one is done, then cancel the others and let them end."""
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await cancel_all(*tasks)


async def cancel_all(*tasks: asyncio.Future[Any]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
