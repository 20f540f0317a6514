"""Tracks the items that can't be read: why each failed, and when to retry it."""

from collections.abc import Iterator
from contextlib import contextmanager

from chernabog_tui.clock import Clock
from chernabog_tui.github.http.connection import GitHubError, ServerError, UnreadableError

EAGER_SECONDS = 120
"""For this long a failing item is retried at every poll, because most failures are brief."""
RETRY_SECONDS = 600
"""After that, the item is retried this often or when it changes. Each refusal costs quota."""


class ItemFaults:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.reasons: dict[int, str] = {}
        self._failing_since: dict[int, float] = {}
        self._retry_at: dict[int, float] = {}

    def __contains__(self, number: int) -> bool:
        return number in self.reasons

    @contextmanager
    def isolating(self, number: int) -> Iterator[None]:
        """Record a failure against one item. Token, network and rate limit errors still raise."""
        try:
            yield
        except (GitHubError, ServerError, UnreadableError) as error:
            if isinstance(error, GitHubError) and error.status == 401:
                raise
            now = self._clock()
            is_recent = now < self._failing_since.setdefault(number, now) + EAGER_SECONDS
            is_eager = is_recent or isinstance(error, ServerError)
            self.reasons[number] = str(error)
            self._retry_at[number] = 0 if is_eager else now + RETRY_SECONDS

    def due(self) -> set[int]:
        """The failing items to retry now. Call this once per poll."""
        self._failing_since = {n: at for n, at in self._failing_since.items() if n in self}
        return {number for number in self.reasons if self._retry_at[number] <= self._clock()}

    def clear(self, number: int) -> None:
        self.reasons.pop(number, None)
        self._retry_at.pop(number, None)
