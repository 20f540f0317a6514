"""Rate limits. Requests are always counted for each login, but limited only once a limit is set."""

from dataclasses import dataclass, field
from typing import Literal

from chernabog_tui.rehearsal.server.refusal import Refusal
from chernabog_tui.rehearsal.server.site import Account

HOURLY_LIMIT = 5000
HOUR = 3600
MINUTE = 60

Resource = Literal["core", "graphql"]
"""REST and GraphQL each have a quota."""

RESOURCES: tuple[Resource, ...] = ("core", "graphql")


def secondary_limit(status: int, retry_after: int | None) -> Refusal:
    message = "You have exceeded a secondary rate limit. Please wait before you try again."
    headers = {} if retry_after is None else {"retry-after": str(retry_after)}
    return Refusal(status, message, headers=headers)


@dataclass
class RateLimit:
    """One login's quota for one resource."""

    user: Account
    resource: Resource
    reset: int
    limit: int = HOURLY_LIMIT
    used: int = 0
    enforced: bool = False
    status: int = 403
    writes_per_minute: int | None = None
    writes_per_hour: int | None = None
    _writes: list[int] = field(default_factory=list)

    @property
    def remaining(self) -> int:
        # Report at least 1 unless a limit is enforced, because a client that sees 0 stops sending.
        return max(self.limit - self.used, 0 if self.enforced else 1)

    def renew(self, now: int) -> None:
        if now >= self.reset:
            self.used, self.reset = 0, now + HOUR

    @property
    def exceeded_message(self) -> str:
        return f"API rate limit exceeded for user ID {self.user.id}."

    def admit(self, now: int, *, write: bool) -> None:
        if not self.remaining:
            raise Refusal(self.status, self.exceeded_message)
        if write and (self.writes_per_minute or self.writes_per_hour):
            self._writes = [at for at in self._writes if at > now - HOUR]
            for most, window in ((self.writes_per_hour, HOUR), (self.writes_per_minute, MINUTE)):
                recent = [at for at in self._writes if at > now - window]
                if most and len(recent) >= most:
                    raise secondary_limit(self.status, recent[0] + window - now)
            self._writes.append(now)

    def figures(self) -> dict[str, int]:
        return {
            "limit": self.limit,
            "remaining": self.remaining,
            "reset": self.reset,
            "used": self.used,
        }

    def headers(self) -> dict[str, str]:
        figures = {**self.figures(), "resource": self.resource}
        return {f"x-ratelimit-{name}": str(value) for name, value in figures.items()}
