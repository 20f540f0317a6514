"""Time, as something that can be passed in."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime

Clock = Callable[[], float]
"""Seconds since the epoch. Wall time, so that deadlines outlive a restart and a sleep."""


def start_of_day(now: float) -> float:
    """The last local midnight."""
    return (
        datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
    )


def format_duration(seconds: float) -> str:
    """A length of time in its largest unit, such as `4m`."""
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


def backoff(longest: float = 60) -> Iterator[float]:
    """Pauses between tries, without end: short at first, as most faults pass at once."""
    pause = 0.1
    while True:
        yield pause
        pause = min(pause * 2, longest)


def time_of_day(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%H:%M}"


class SleepMeter:
    """How long the machine has slept since this was made. The monotonic clock stops in sleep."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._offset = clock() - time.monotonic()

    @property
    def slept(self) -> float:
        return max(0, self._clock() - time.monotonic() - self._offset)


class SteadyClock:
    """A clock for pauses and for ordering events in one process. It never goes back.

    Unlike `time.monotonic`, it follows its wall clock forward, so a sleep counts as time passed.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._last = clock(), time.monotonic()
        self._set_back = 0.0

    def __call__(self) -> float:
        (wall_before, before), self._last = self._last, (self._clock(), time.monotonic())
        wall, now = self._last
        if wall < wall_before:
            self._set_back += wall_before - wall + now - before
        return wall + self._set_back
