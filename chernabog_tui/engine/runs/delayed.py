"""Work that is put off, in case it turns out not to be needed."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Generic, Self, TypeVar

T = TypeVar("T")


class Delayed(Generic[T]):
    """Begins after the delay, or when hastened. Leaving its `with` block cancels what is left."""

    def __init__(self, seconds: float, work: Callable[[], Coroutine[Any, Any, T]]) -> None:
        self._work = work
        self._timer = asyncio.get_running_loop().call_later(seconds, self.hasten)
        self._task: asyncio.Task[T] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self.call_off():
            self.hasten().cancel()

    @property
    def pending(self) -> bool:
        """It has been neither done nor called off."""
        return not (self._task.done() if self._task else self._timer.cancelled())

    def hasten(self) -> asyncio.Task[T]:
        self._timer.cancel()
        self._task = self._task or asyncio.create_task(self._work())
        return self._task

    def call_off(self) -> bool:
        """False if it is too late for that."""
        self._timer.cancel()
        return self._task is None
