"""Runs uvicorn on a loopback port in its own thread, with a fast start and stop."""

import asyncio
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

T = TypeVar("T")

_KEEP_ALIVE = 24 * 3600  # longer than any client's, so only a fault drops a connection


class HttpListener:
    def __init__(self) -> None:
        # asyncio disables Nagle's algorithm only on sockets that name their protocol.
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        self._socket.bind(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self._stopping = asyncio.Event()

    def start(self, app: ASGIApp) -> None:
        config = uvicorn.Config(
            app,
            http=H11Protocol,
            ws="none",
            lifespan="off",
            log_config=None,
            proxy_headers=False,
            timeout_keep_alive=_KEEP_ALIVE,
        )
        config.load()
        self._server = uvicorn.Server(config)
        self._server.lifespan = config.lifespan_class(config)
        started: Future[asyncio.AbstractEventLoop] = Future()
        self._thread = threading.Thread(
            target=asyncio.run, args=(self._serve(started),), name="rehearsal-github", daemon=True
        )
        self._thread.start()
        self._loop = started.result()

    async def _serve(self, started: Future[asyncio.AbstractEventLoop]) -> None:
        """Replaces `Server.serve`, which sleeps twice while shutting down."""
        try:
            await self._server.startup([self._socket])
        except Exception as error:
            started.set_exception(error)
            return
        started.set_result(asyncio.get_running_loop())
        await self._stopping.wait()
        for server in self._server.servers:
            server.close()
        await self.disconnect()
        if requests := self._server.server_state.tasks:
            await asyncio.wait(requests)
        # asyncio.run now cancels the other tasks, and waits while they clean up.

    async def disconnect(self, client: tuple[str, int] | None = None) -> None:
        """Close one client's connection, or all connections, without a response."""
        for connection in list(self._server.server_state.connections):
            if isinstance(connection, H11Protocol) and client in (None, connection.client):
                connection.transport.abort()
        await asyncio.sleep(0)  # uvicorn notices on the loop's next iteration

    async def pause(self, seconds: float) -> None:
        """Sleep, but wake early if the server stops."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)

    def call(self, function: Callable[[], T]) -> T:
        """Run a function on the server's thread, where no request can interleave with it."""

        async def run() -> T:
            return function()

        return asyncio.run_coroutine_threadsafe(run(), self._loop).result()

    def stop(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join()
