"""How often the screen looks for changes. Waking up is most of what an idle screen costs."""

import asyncio
from time import monotonic

POLL_SECONDS, DOZING_POLL_SECONDS = 0.15, 0.6
CLOCK_SECONDS, DOZING_CLOCK_SECONDS = 1, 5
DOZE_AFTER_SECONDS = 60


class PollTimer:
    def __init__(self) -> None:
        self.is_watched = False
        """A run is at work, and a person may be following it with no hand on the keys."""
        self._pressed_at = monotonic()

    def note_key(self) -> None:
        self._pressed_at = monotonic()

    @property
    def _dozing(self) -> bool:
        return monotonic() > self._pressed_at + DOZE_AFTER_SECONDS

    async def next_poll(self) -> None:
        slowly = self._dozing and not self.is_watched
        await asyncio.sleep(DOZING_POLL_SECONDS if slowly else POLL_SECONDS)

    async def next_time_shown(self) -> None:
        await asyncio.sleep(DOZING_CLOCK_SECONDS if self._dozing else CLOCK_SECONDS)
