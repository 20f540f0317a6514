"""How often the screen checks for changes. These checks are most of an idle screen's CPU use."""

import asyncio
from time import monotonic

POLL_SECONDS, IDLE_POLL_SECONDS = 0.15, 0.6
CLOCK_SECONDS, IDLE_CLOCK_SECONDS = 1, 5
IDLE_AFTER_SECONDS = 60


class PollTimer:
    """Sleeps between checks, and sleeps longer once no key has been pressed for a minute."""

    def __init__(self) -> None:
        self.is_watched = False
        """Whether a run is working. The user may then be watching without pressing keys."""
        self._pressed_at = monotonic()

    def note_key(self) -> None:
        self._pressed_at = monotonic()

    @property
    def _is_idle(self) -> bool:
        return monotonic() > self._pressed_at + IDLE_AFTER_SECONDS

    async def next_poll(self) -> None:
        slowly = self._is_idle and not self.is_watched
        await asyncio.sleep(IDLE_POLL_SECONDS if slowly else POLL_SECONDS)

    async def next_clock_tick(self) -> None:
        await asyncio.sleep(IDLE_CLOCK_SECONDS if self._is_idle else CLOCK_SECONDS)
