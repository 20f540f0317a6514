"""Connects a person to an agent during a turn: messages, interrupts and permission requests."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable

from chernabog_tui.agents.controls import Consent, Controls, Permission
from chernabog_tui.store.agents.messages import Message


class TurnChannel:
    def __init__(self, permit: Callable[[Permission], Awaitable[Consent]]) -> None:
        self._permit = permit
        self.controls = Controls(self._ask)
        self.over = asyncio.Event()
        """Set when all of the turn's processes have ended."""
        self._passed: dict[int, Message] = {}
        self._asking = asyncio.Lock()

    @property
    def waits_for_a_person(self) -> bool:
        return self._asking.locked()

    def pass_on(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if message.id not in self._passed:
                self._passed[message.id] = message
                self.controls.say(message.text)

    @property
    def heard(self) -> list[Message]:
        """The messages that the agent has read. It reads them in the order they were passed on."""
        return list(self._passed.values())[: len(self._passed) - len(self.controls.waiting)]

    async def _ask(self, request: Permission) -> Consent:
        async with self._asking:
            return await self._permit(request)
