"""What all requests to one GitHub share: the connections, the pause and the pace of writes."""

import asyncio
import time
import urllib.request
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

import httpx

from chernabog_tui.clock import Clock
from chernabog_tui.config.machine import LOOPBACK, GitHubConfig
from chernabog_tui.store.board import Quota


class _Pool(httpx.AsyncHTTPTransport):
    """Outlives githubkit's clients, each of which lasts for one call."""

    async def __aexit__(self, *_: object) -> None:
        pass

    async def aclose(self) -> None:
        pass

    async def shut_down(self) -> None:
        await super().aclose()


class Gateway:
    def __init__(self, config: GitHubConfig, clock: Clock) -> None:
        self.config = config
        self.clock = clock
        self.quotas: WeakKeyDictionary[object, Quota] = WeakKeyDictionary()
        """By client, and so by token."""
        self.trouble = ""
        """Why the last request didn't get through."""
        self.paused_until = 0.0
        self.on_write: Callable[[str], None] = lambda path: None
        url = urlsplit(config.api_url)
        direct = urllib.request.proxy_bypass(url.netloc) or url.hostname in LOOPBACK
        self.pool = _Pool(
            proxy=None if direct else urllib.request.getproxies().get(url.scheme),
            limits=httpx.Limits(max_connections=4, keepalive_expiry=60),
        )
        self._writing = asyncio.Lock()
        self._last_write = 0.0

    @property
    def paused(self) -> bool:
        return self.clock() < self.paused_until

    def pause(self, seconds: float, why: str) -> None:
        self.paused_until = max(self.paused_until, self.clock() + seconds)
        self.trouble = why

    async def resumed(self) -> None:
        while (left := self.paused_until - self.clock()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(min(left, 1))  # in short naps, as the wall clock can jump

    @asynccontextmanager
    async def turn_to_write(self) -> AsyncIterator[None]:
        """Writes go one at a time and apart, as GitHub's secondary limits ask."""
        async with self._writing:
            await asyncio.sleep(self._last_write + self.config.write_gap - time.monotonic())
            try:
                yield
            finally:
                self._last_write = time.monotonic()
