"""Getting a command carried out: by the running engine, or by one hosted for the purpose."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

from chernabog_tui.cli.support.terminal import run_async, say
from chernabog_tui.config.home import Home
from chernabog_tui.engine.lock import EngineIsUpError, engine_is_up, was_knocked
from chernabog_tui.errors import UserError
from chernabog_tui.host.engine_host import hosted
from chernabog_tui.store import Store, open_store
from chernabog_tui.store.commands import Command, Reply

T = TypeVar("T")

LOOK_SECONDS = 0.05
LOOKS_PER_LOCK_CHECK = 10
CLEAR_UP_SECONDS = 15
NO_ENGINE = "No engine is running. Start one with `chernabog` or `chernabog daemon`."


@dataclass
class EngineClient:
    """A line to some engine. If that goes away, this process takes its place."""

    home: Home
    store: Store
    _stack: AsyncExitStack
    makes_way: bool = False
    """It hosts an engine only until a daemon or a control room wants to."""
    hosting: bool = False
    times_hosted: int = 0

    async def ensure_engine(self) -> None:
        if self.makes_way and was_knocked(self.home):
            return
        if not self.hosting and not await asyncio.to_thread(engine_is_up, self.home):
            with suppress(EngineIsUpError):
                await self._stack.enter_async_context(
                    hosted(self.home, os.environ, on_request=True)
                )
                self.hosting = True
                self.times_hosted += 1

    async def make_way_until(self, over: asyncio.Event) -> None:
        while self.makes_way and not over.is_set():
            await asyncio.sleep(LOOK_SECONDS)
            if self.hosting and was_knocked(self.home):
                await self._stack.aclose()
                self.hosting = False

    async def until(self, look: Callable[[], Awaitable[T | None]]) -> T:
        looks = 0
        while (found := await look()) is None:
            await asyncio.sleep(LOOK_SECONDS)
            if (looks := looks + 1) % LOOKS_PER_LOCK_CHECK == 0:
                await self.ensure_engine()
        return found

    async def ask(self, command: Command) -> Reply:
        number = await self.store.commands.append(command)
        reply = await self.until(lambda: self.store.commands.reply_to(number))
        if not reply.ok:
            raise UserError(reply.message)
        return reply


@asynccontextmanager
async def open_line(home: Home, *, makes_way: bool = False) -> AsyncIterator[EngineClient]:
    async with open_store(home.store) as store, AsyncExitStack() as stack:
        line, over = EngineClient(home, store, stack, makes_way), asyncio.Event()
        await line.ensure_engine()
        making_way = asyncio.create_task(line.make_way_until(over))
        try:
            yield line
        finally:
            over.set()  # cancelled, it could leave an engine half stopped
            await making_way


def send(command: Command, *, needs_engine: bool = True) -> None:
    """Print the reply. `needs_engine` is for a command whose point is what an engine does next."""

    async def deliver() -> None:
        async with open_line(Home.locate()) as line:
            reply = await line.ask(command)
            say(reply.message)
            if line.hosting and reply.run:
                await _let_clear_up(line, reply.run)
            if line.hosting and needs_engine:
                say(NO_ENGINE)

    run_async(deliver())


async def _let_clear_up(line: EngineClient, number: int) -> None:
    async def is_clear() -> bool | None:
        run = await line.store.runs.get(number)
        return run.settled or not run.status.ended or None

    with suppress(TimeoutError):  # the next engine finishes it
        await asyncio.wait_for(line.until(is_clear), CLEAR_UP_SECONDS)
