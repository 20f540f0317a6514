"""Reads an agent that prints one JSON object per line, and detects a program that doesn't."""

import asyncio
import json
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from chernabog_tui.agents.adapter import TurnJob, crashed
from chernabog_tui.agents.turn import AgentError
from chernabog_tui.sandbox.pipes import Child, Lines
from chernabog_tui.store.agents.transcript import Output
from chernabog_tui.text import one_line

F = TypeVar("F")

GREETING_SECONDS = 30
"""How long a program has to send its first frame."""
BANNER_SECONDS = 8
"""How long a program has to send its first frame after it has printed other text."""
MAX_BANNER = 50_000


class Frames(Generic[F]):
    """The protocol frames in an agent's output. All other output goes to the transcript."""

    def __init__(self, job: TurnJob, child: Child, parse: Callable[[object], F | None]) -> None:
        """`parse` returns None for a frame to ignore, and raises `ValueError` for a bad one."""
        self._job = job
        self._child = child
        self._parse = parse
        self._unread: deque[F] = deque()
        self._greeted = False
        self._banner = 0
        self._noise = ""

    async def next(self) -> F:
        """The next frame. Raises `AgentError` once the agent has exited."""
        if not self._greeted:
            await self._await_greeting()
        while not self._unread:
            await self._read()
        return self._unread.popleft()

    async def _await_greeting(self) -> None:
        now = asyncio.get_running_loop().time
        deadline = now() + GREETING_SECONDS
        while not self._unread:
            if self._banner > MAX_BANNER:
                raise self._wrong_protocol()
            if self._banner:
                deadline = min(deadline, now() + BANNER_SECONDS)
            try:
                async with asyncio.timeout_at(deadline):
                    await self._read()
            except TimeoutError:
                raise self._wrong_protocol() from None
        self._greeted = True

    async def _read(self) -> None:
        lines = await self._job.listen(self._child)
        if lines is None:
            raise crashed(await self._child.exited, self._noise)
        if noise := self._take(lines):
            if lines.is_stdout:
                self._banner += len(noise)
            self._noise = (self._noise + noise)[-1000:]
            self._job.observer.event(Output(text=noise))

    def _take(self, lines: Lines) -> str:
        """Keep the frames, and return the rest."""
        if not lines.is_stdout:
            return lines.text
        noise = []
        for line in filter(None, lines.text.split("\n")):
            try:
                frame = self._parse(json.loads(line))
            except (ValueError, RecursionError):
                noise.append(f"{line}\n")
            else:
                if frame is not None:
                    self._unread.append(frame)
        return "".join(noise)

    def _wrong_protocol(self) -> AgentError:
        said = one_line(self._noise)[-200:]
        return AgentError(
            f"The agent does not speak the protocol of the kind `{self._job.config.kind}`. It "
            f"{f'printed `{said}`' if said else 'did not answer'}. Check its `kind` and `command` "
            "under `agents` in this machine's config.yaml."
        )
