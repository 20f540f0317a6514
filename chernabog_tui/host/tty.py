"""Sharing this process's terminal with a program that may leave it in any state."""

import os
import signal
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress

STDIN = 0


@contextmanager
def shared_with_a_child() -> Iterator[None]:
    """Ctrl+C is for the child alone, and what it does to the terminal is undone."""
    modes = termios.tcgetattr(STDIN)
    on_interrupt = signal.signal(signal.SIGINT, lambda *_: None)  # SIG_IGN would be inherited
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
        # A shell that was killed leaves this process in the background, where it would be stopped.
        on_output = signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        with suppress(OSError, termios.error):  # the terminal has gone
            termios.tcsetattr(STDIN, termios.TCSANOW, modes)
            os.tcsetpgrp(STDIN, os.getpgrp())
        signal.signal(signal.SIGTTOU, on_output)
