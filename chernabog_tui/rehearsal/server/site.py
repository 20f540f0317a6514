"""What all of a server's repositories share: its address, its clock, its ids and its people."""

import itertools
import secrets
from dataclasses import dataclass
from enum import StrEnum

from chernabog_tui.clock import Clock


class Role(StrEnum):
    ADMIN = "admin"
    MAINTAIN = "maintain"
    WRITE = "write"
    READ = "read"
    NONE = "none"

    @property
    def permission(self) -> "Role":
        """The older, coarser name, which GitHub gives beside the role's own."""
        return Role.WRITE if self is Role.MAINTAIN else self


@dataclass(frozen=True)
class User:
    id: int
    login: str
    role: Role = Role.READ

    @property
    def can_write(self) -> bool:
        return self.role.permission in (Role.ADMIN, Role.WRITE)

    @property
    def is_bot(self) -> bool:
        """Whether this is a GitHub App, whose token is an installation's."""
        return self.login.endswith("[bot]")


@dataclass(frozen=True)
class Team:
    """Each repo's owner has it, and it can write."""

    id: int
    slug: str
    members: tuple[User, ...]


Reviewer = User | Team

MAINTAINER = User(1, "maintainer", Role.ADMIN)
APP = User(7, "lintbot[bot]", Role.NONE)
USERS = {
    user.login: user
    for user in (
        MAINTAINER,
        User(2, "author", Role.WRITE),
        User(3, "reviewer", Role.WRITE),
        User(4, "outsider"),
        User(5, "colleague", Role.WRITE),
        User(6, "keeper", Role.MAINTAIN),
        APP,
    )
}
QUEUE_BOT = User(8, "github-merge-queue[bot]", Role.NONE)
TEAMS = {"core": Team(50, "core", (USERS["colleague"], USERS["keeper"]))}


def speaks_for(user: User, reviewer: Reviewer) -> bool:
    return user in reviewer.members if isinstance(reviewer, Team) else user == reviewer


class Site:
    def __init__(self, url: str, clock: Clock) -> None:
        self.url = url
        self.tokens = {login: f"rehearsal_{secrets.token_hex(16)}" for login in USERS}
        self.revoked: set[str] = set()
        self.latency = 0.0
        self.lag = 0.0
        """For how many seconds reads may miss a write."""
        self.mergeability_delay = 0.0
        self.clock = clock
        self._ids = itertools.count(100_001)  # so that no id passes for an issue's number
        self.created_at = self.now()

    def now(self) -> int:
        """Whole seconds, which is all that GitHub's timestamps tell apart."""
        return int(self.clock())

    def after_lag(self) -> float:
        """When every read will see a write that is made now."""
        return self.clock() + self.lag if self.lag else 0

    def lags(self, visible_at: float) -> bool:
        return self.lag > 0 and self.clock() < visible_at

    def next_id(self) -> int:
        return next(self._ids)

    def holder_of(self, token: str) -> User | None:
        for login, issued in self.tokens.items():
            if issued == token and login not in self.revoked:
                return USERS[login]
        return None
