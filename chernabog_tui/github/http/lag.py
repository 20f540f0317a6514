"""Detects refusals that only mean that GitHub hasn't caught up with a recent write."""

import re
from typing import Any

from chernabog_tui.clock import Clock
from chernabog_tui.github.model import Json

LAG_SECONDS = 15
"""How long a new item may still be unknown to parts of GitHub."""

_COLLECTION = re.compile(r"(/repos/[^/]+/[^/]+)/(?:issues|pulls)")
_ITEM = re.compile(_COLLECTION.pattern + r"/([0-9]+)\b")
_UNEXPLAINED = re.compile(
    r"(not found|validation failed|unprocessable \w+)$|.*could not resolve to", re.IGNORECASE
)
_PUSH_UNSEEN = re.compile(r"no commit found|head invalid|head sha can't be blank", re.IGNORECASE)


class LagDetector:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._created: dict[object, float] = {}
        """When each new item was created, keyed both by its repo and number and by its id."""

    def note_write(self, path: str, answer: Any) -> None:
        if (match := _COLLECTION.fullmatch(path)) and isinstance(answer, dict):
            self._created = {name: at for name, at in self._created.items() if self._is_new(name)}
            for name in ((match[1], str(answer.get("number"))), str(answer.get("id"))):
                self._created[name] = self._clock()

    def explains(self, path: str, body: Json | None, status: int, reason: str) -> bool:
        """Whether lag explains a refusal.

        It does if the request refers to a recent push or a new item, and GitHub gives no other
        reason.
        """
        if status == 422 and _PUSH_UNSEEN.search(reason):
            return True
        names: list[object] = [str(v) for k, v in (body or {}).items() if k.endswith("issue_id")]
        if match := _ITEM.match(path):
            names.append(match.groups())
        unexplained = status in (404, 422) and _UNEXPLAINED.match(reason)
        return bool(unexplained) and any(map(self._is_new, names))

    def _is_new(self, name: object) -> bool:
        return name in self._created and self._clock() < self._created[name] + LAG_SECONDS
