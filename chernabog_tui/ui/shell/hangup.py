"""Lets the program end when its terminal has closed."""

import asyncio
import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from textual.app import App


class _Terminal(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


@contextmanager
def ending_on_hangup(app: App[Any]) -> Iterator[None]:
    """A closed terminal or a plain `kill` is to stop the engine as cleanly as quitting does.

    Textual draws on `sys.__stderr__` from a thread that dies of its first failed write. Its queue
    then fills, and shutting down would wait on that for good. So here no write fails.
    """

    def end(number: int, _: object) -> None:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            sys.exit(128 + number)
        # Raised in the middle of Textual's work, an exit can leave its threads running.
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
