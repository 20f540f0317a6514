"""The pipes of a running child process."""

import asyncio
from dataclasses import dataclass
from typing import cast

STDIN, STDOUT, STDERR = 0, 1, 2
TAIL_CHARACTERS = 8192
MAX_LINE_BYTES = 32_000_000
"""A longer line is split, so that an endless line can't fill the memory."""

_BACKLOG = 16
_DRAIN_SECONDS = 2
_GATHER_SECONDS = 0.15
_TRICKLE_BYTES = 4096


@dataclass(frozen=True)
class Lines:
    """Whole lines from one pipe. The pipe's very last line may lack its newline."""

    text: str
    is_stdout: bool


class Child(asyncio.SubprocessProtocol):
    """A running child process. Iterate over it to read its output.

    asyncio's own `Process` reports an exit only when the pipes close, and a background
    grandchild can keep them open for ever.
    """

    def __init__(self) -> None:
        loop = asyncio.get_running_loop()
        self.exited: asyncio.Future[int] = loop.create_future()
        self.tail = ""
        self.last_line = ""
        self._closed: asyncio.Future[None] = loop.create_future()
        self._partial = {STDOUT: bytearray(), STDERR: bytearray()}
        self._unread: asyncio.Queue[Lines | None] = asyncio.Queue()
        self._draining = self._gathering = self._paused_for_batch = False

    def gather(self) -> None:
        """Read slow output in batches. Handling each line alone adds up over many sessions."""
        self._gathering = True

    def write(self, text: str) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(text.encode(errors="replace"))

    def close_stdin(self) -> None:
        self._stdin.close()

    def __aiter__(self) -> "Child":
        return self

    async def __anext__(self) -> Lines:
        if self._unread.empty() and not self._paused_for_batch:
            self._resume()
        lines = await self._unread.get()
        if lines is None:
            self._unread.put_nowait(None)
            raise StopAsyncIteration
        return lines

    async def drain(self) -> None:
        """Read what the pipes still hold, and close them. Call this after the writers end."""
        self._draining = True
        self._resume()
        if self._stdin.get_write_buffer_size():
            self._stdin.abort()
        await asyncio.wait([self._closed], timeout=_DRAIN_SECONDS)
        self._transport.close()
        for fd, partial in self._partial.items():
            self._take(fd, len(partial))
        self._unread.put_nowait(None)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        pipe = self._transport.get_pipe_transport
        self._stdin = cast(asyncio.WriteTransport, pipe(STDIN))
        self._outputs = {fd: cast(asyncio.ReadTransport, pipe(fd)) for fd in self._partial}

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        partial = self._partial[fd]
        partial += data
        if b"\n" in data:
            self._take(fd, partial.rindex(b"\n") + 1)
        elif len(partial) > MAX_LINE_BYTES:
            self._take(fd, len(partial))
        if self._draining:
            return
        if self._unread.qsize() > _BACKLOG:
            self._outputs[fd].pause_reading()
        elif self._gathering and fd == STDOUT and len(data) < _TRICKLE_BYTES:
            self._paused_for_batch = True
            self._outputs[fd].pause_reading()
            asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._resume)

    def process_exited(self) -> None:
        self.exited.set_result(cast(int, self._transport.get_returncode()))

    def connection_lost(self, exc: Exception | None) -> None:
        self._closed.set_result(None)

    def _take(self, fd: int, size: int) -> None:
        if size == 0:
            return
        text = self._partial[fd][:size].decode(errors="replace")
        del self._partial[fd][:size]
        self.tail = (self.tail + text)[-TAIL_CHARACTERS:]
        if fd == STDOUT and (printed := text.rstrip()):
            self.last_line = printed.rpartition("\n")[2]
        self._unread.put_nowait(Lines(text, is_stdout=fd == STDOUT))

    def _resume(self) -> None:
        self._paused_for_batch = False
        for output in self._outputs.values():
            output.resume_reading()
