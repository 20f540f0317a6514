"""One engine runs per home. The operating system frees the lock when its holder dies."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from chernabog_tui.config.home import Home
from chernabog_tui.errors import UserError

KNOCK_SECONDS = 3
"""Longer than a daemon waits for the lock, and than a control room rests between its tries."""


class EngineIsUpError(UserError):
    pass


@contextmanager
def engine_lock(home: Home, patience: float) -> Iterator[None]:
    """Hold the lock. The patience must outlast someone who only looks with `engine_is_up`."""
    home.state_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
    lock = FileLock(home.engine_lock)
    try:
        lock.acquire(timeout=patience, poll_interval=0.02)
    except Timeout:
        raise EngineIsUpError(
            f"An engine is already running on {home.state_dir}. Run `chernabog` to watch it."
        ) from None
    try:
        yield
    finally:
        lock.release()


def request_handoff(home: Home) -> None:
    """Ask for the lock, of a process that hosts an engine only until a lasting one comes."""
    home.state_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
    home.engine_lock.with_suffix(".knock").touch()


def was_knocked(home: Home) -> bool:
    try:
        knocked_at = home.engine_lock.with_suffix(".knock").stat().st_mtime
    except FileNotFoundError:
        return False
    return abs(time.time() - knocked_at) < KNOCK_SECONDS


def engine_is_up(home: Home) -> bool:
    try:
        with engine_lock(home, patience=0.03):
            return False
    except EngineIsUpError:
        return True
