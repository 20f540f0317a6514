"""Polls Claude Code for its cost so far, which it otherwise reports only at the end."""

import asyncio
from collections.abc import Callable

from chernabog_tui.agents.adapter import TurnJob

CAPABILITY = "get_usage_detached_v1"
"""Without this capability, an interrupt would have to wait for the poll's reply."""
PAUSE_SECONDS = 15
"""The pause between polls, since on a subscription each may cost a request to the provider."""
_USAGE_REQUEST = {"subtype": "get_usage", "skip_behaviors": True, "detached": True}


class CostMeter:
    def __init__(self, job: TurnJob, request: Callable[[dict[str, object]], None]) -> None:
        self._job = job
        self._request = request
        self._total: float | None = None
        self._stale = asyncio.Event()
        self._asking: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._request(_USAGE_REQUEST)
        self._asking = asyncio.create_task(self._keep_asking())

    def stop(self) -> None:
        if self._asking:
            self._asking.cancel()

    def note_activity(self) -> None:
        self._stale.set()

    async def note_reply(self, total: float) -> None:
        if self._total is None:
            await self._job.observer.resumed(self._job.handle, total)
        await self.note_total(total)

    async def note_total(self, total: float) -> None:
        if total != self._total:
            self._total = total
            await self._job.observer.spent(self._job.handle, total)

    async def _keep_asking(self) -> None:
        while await self._stale.wait():
            self._stale.clear()
            self._request(_USAGE_REQUEST)
            await asyncio.sleep(PAUSE_SECONDS)
