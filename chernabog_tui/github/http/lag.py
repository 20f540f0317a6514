"""Tells a refusal that comes of GitHub lagging behind a write from one that will stand."""

import re
from typing import Any

from chernabog_tui.clock import Clock
from chernabog_tui.github.model import Json

LAG_SECONDS = 15
"""How long after it was made an item may still be unknown to a part of GitHub."""

_COLLECTION = re.compile(r"(/repos/[^/]+/[^/]+)/(?:issues|pulls)")
_ITEM = re.compile(_COLLECTION.pattern + r"/([0-9]+)\b")
_UNEXPLAINED = re.compile(
    r"(not found|validation failed|unprocessable \w+)$|.*could not resolve to", re.IGNORECASE
)
_PUSH_UNSEEN = re.compile(r"no commit found|head invalid|head sha can't be blank", re.IGNORECASE)


class Lag:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._made: dict[object, float] = {}
        """When each new item was made, by its repo and number, and by its id."""

    def note_write(self, path: str, answer: Any) -> None:
        if (match := _COLLECTION.fullmatch(path)) and isinstance(answer, dict):
            self._made = {name: at for name, at in self._made.items() if self._is_new(name)}
            for name in ((match[1], str(answer.get("number"))), str(answer.get("id"))):
                self._made[name] = self._clock()

    def explains(self, path: str, body: Json | None, status: int, reason: str) -> bool:
        """Whether the request names a push or a new item, and GitHub gives no other reason."""
        if status == 422 and _PUSH_UNSEEN.search(reason):
            return True
        names: list[object] = [str(v) for k, v in (body or {}).items() if k.endswith("issue_id")]
        if match := _ITEM.match(path):
            names.append(match.groups())
        unexplained = status in (404, 422) and _UNEXPLAINED.match(reason)
        return bool(unexplained) and any(map(self._is_new, names))

    def _is_new(self, name: object) -> bool:
        return name in self._made and self._clock() < self._made[name] + LAG_SECONDS
