"""Failures to inject into requests, and the choice of which request gets one."""

import random
from dataclasses import dataclass
from fnmatch import fnmatchcase
from http.client import responses

from pydantic import ConfigDict, Field

from chernabog_tui.config.yamlfile import Section
from chernabog_tui.rehearsal.server.limits import secondary_limit
from chernabog_tui.rehearsal.server.refusal import Refusal, forbidden


class Fault(Section):
    """A failure to inject into matching requests, whether API calls or git traffic."""

    model_config = ConfigDict(validate_by_name=True)

    method: str | None = None
    path: str = "*"
    """A glob on the path without its query. `*` also matches slashes."""
    status: int = Field(default=502, ge=400, le=599)
    stored: bool = False
    """Perform the request first, and then fail."""
    drop: bool = False
    """Close the connection instead of answering."""
    times: int | None = Field(default=1, ge=1)
    """How many requests fail. None means no limit."""
    rate: float = Field(default=1.0, ge=0, le=1)
    retry_after: int | None = Field(default=None, ge=0)

    def matches(self, method: str, path: str) -> bool:
        return (self.method or method).upper() == method and fnmatchcase(path, self.path)

    @property
    def is_rate_limit(self) -> bool:
        return self.status == 429 or (self.status == 403 and self.retry_after is not None)

    @property
    def is_counted(self) -> bool:
        """Whether the request uses quota.

        GitHub charges for a refused request, unless it failed authentication or hit a rate limit.
        """
        return self.status < 500 and not (self.status == 401 or self.is_rate_limit or self.drop)

    def refusal(self) -> Refusal:
        if self.is_rate_limit:
            return secondary_limit(self.status, self.retry_after)
        if self.status == 403:
            return forbidden()
        headers = {} if self.retry_after is None else {"retry-after": str(self.retry_after)}
        return Refusal(self.status, responses.get(self.status, "Error"), headers=headers)


@dataclass
class _ActiveFault:
    fault: Fault
    rng: random.Random
    hits: int = 0


class Faults:
    def __init__(self) -> None:
        self._active: list[_ActiveFault] = []

    def add(self, fault: Fault) -> None:
        self._active.append(_ActiveFault(fault, random.Random(len(self._active))))

    def clear(self) -> None:
        self._active = []

    def next_for(self, method: str, path: str) -> Fault | None:
        """Return the first fault that applies to this request, and count one use of it."""
        for active in self._active:
            fault = active.fault
            due = active.hits != fault.times and fault.matches(method, path)
            if due and active.rng.random() < fault.rate:
                active.hits += 1
                return fault
        return None
