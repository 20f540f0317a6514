"""Failures to inject, and the choice of which request meets one."""

import random
from dataclasses import dataclass
from fnmatch import fnmatchcase
from http.client import responses

from pydantic import ConfigDict, Field

from chernabog_tui.config.yamlfile import Section
from chernabog_tui.rehearsal.server.limits import secondary_limit
from chernabog_tui.rehearsal.server.refusal import Refusal, forbidden


class Fault(Section):
    """A failure for the requests that match, whether to the API or from git."""

    model_config = ConfigDict(validate_by_name=True)

    method: str | None = None
    path: str = "*"
    """A glob on the path without its query. `*` crosses slashes."""
    status: int = Field(default=502, ge=400, le=599)
    stored: bool = False
    """Carry the request out, and only then fail."""
    drop: bool = False
    """Close the connection instead of answering."""
    times: int | None = Field(default=1, ge=1)
    """None is for ever."""
    rate: float = Field(default=1.0, ge=0, le=1)
    retry_after: int | None = Field(default=None, ge=0)

    def matches(self, method: str, path: str) -> bool:
        return (self.method or method).upper() == method and fnmatchcase(path, self.path)

    @property
    def is_rate_limit(self) -> bool:
        return self.status == 429 or (self.status == 403 and self.retry_after is not None)

    @property
    def is_counted(self) -> bool:
        """GitHub charges for a request that it refuses, once it knows and admits the caller."""
        return self.status < 500 and not (self.status == 401 or self.is_rate_limit or self.drop)

    def refusal(self) -> Refusal:
        if self.is_rate_limit:
            return secondary_limit(self.status, self.retry_after)
        if self.status == 403:
            return forbidden()
        headers = {} if self.retry_after is None else {"retry-after": str(self.retry_after)}
        return Refusal(self.status, responses.get(self.status, "Error"), headers=headers)


@dataclass
class _Armed:
    fault: Fault
    dice: random.Random
    strikes: int = 0


class Faults:
    def __init__(self) -> None:
        self._armed: list[_Armed] = []

    def add(self, fault: Fault) -> None:
        self._armed.append(_Armed(fault, random.Random(len(self._armed))))

    def clear(self) -> None:
        self._armed = []

    def strike(self, method: str, path: str) -> Fault | None:
        """Spend the first fault that this request meets."""
        for armed in self._armed:
            fault = armed.fault
            due = armed.strikes != fault.times and fault.matches(method, path)
            if due and armed.dice.random() < fault.rate:
                armed.strikes += 1
                return fault
        return None
