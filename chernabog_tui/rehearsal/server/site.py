"""What all of a server's repositories share: its address, its clock, its ids and its people."""

import itertools
import secrets
from dataclasses import dataclass
from enum import StrEnum

from chernabog_tui.clock import Clock


class Permission(StrEnum):
    ADMIN = "admin"
    WRITE = "write"
    READ = "read"


@dataclass(frozen=True)
class User:
    id: int
    login: str
    permission: Permission = Permission.READ

    @property
    def can_write(self) -> bool:
        return self.permission is not Permission.READ


MAINTAINER = User(1, "maintainer", Permission.ADMIN)
USERS = {
    user.login: user
    for user in (
        MAINTAINER,
        User(2, "author", Permission.WRITE),
        User(3, "reviewer", Permission.WRITE),
        User(4, "outsider"),
    )
}


class Site:
    def __init__(self, url: str, clock: Clock) -> None:
        self.url = url
        self.tokens = {login: f"rehearsal_{secrets.token_hex(16)}" for login in USERS}
        self.revoked: set[str] = set()
        self._clock = clock
        self._ids = itertools.count(100_001)  # so that no id passes for an issue's number
        self.created_at = self.now()

    def now(self) -> int:
        """Whole seconds, which is all that GitHub's timestamps tell apart."""
        return int(self._clock())

    def next_id(self) -> int:
        return next(self._ids)

    def holder_of(self, token: str) -> User | None:
        for login, issued in self.tokens.items():
            if issued == token and login not in self.revoked:
                return USERS[login]
        return None
