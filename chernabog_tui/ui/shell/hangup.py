"""Makes the program exit cleanly when its terminal closes."""

import asyncio
import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from textual.app import App


class _Terminal(io.FileIO):
    """A file that ignores write errors."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


@contextmanager
def ending_on_hangup(app: App[Any]) -> Iterator[None]:
    """On SIGHUP or SIGTERM, exit the app so that the engine stops as cleanly as on quitting.

    Textual writes to `sys.__stderr__` from a thread that dies on its first failed write. The
    thread's queue then fills, and shutdown would wait on it forever. So write errors are ignored
    inside this block.
    """

    def end(number: int, _: object) -> None:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            sys.exit(128 + number)
        # Raising `SystemExit` in the middle of Textual's work can leave its threads running.
        loop.call_soon_threadsafe(app.exit, None, 128 + number)

    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, end)
    streams, real = vars(sys), sys.__stderr__
    buffered = io.BufferedWriter(_Terminal(2, "w", closefd=False))
    streams["__stderr__"] = io.TextIOWrapper(buffered, "utf-8", "backslashreplace")
    try:
        yield
    finally:
        streams["__stderr__"] = real
