"""Kinds of value that several config files share."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

_UNITS = {
    **dict.fromkeys(("ms",), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}
_AMOUNT = re.compile(r"\s*(\d+(?:\.\d+)?)\s*([a-z]+)\s*")


def seconds(value: Any) -> float:
    """Read `90s`, `1h30m` or `2 hours`. A bare number other than 0 could be either: refused."""
    text = str(value).lower()
    if text == "0":
        return 0
    amounts = _AMOUNT.findall(text)
    if not amounts or _AMOUNT.sub("", text) or any(unit not in _UNITS for _, unit in amounts):
        raise ValueError(f"`{value}` is not a duration. Write it as 90s, 30m or 2 hours")
    return sum(float(number) * _UNITS[unit] for number, unit in amounts)


def check_repo_name(name: str) -> str:
    parts = name.split("/")
    if len(parts) != 2 or not all(re.fullmatch(r"[\w.-]+", p) and p.strip(".") for p in parts):
        raise ValueError(f"`{name}` is not a repository's name. Write it as owner/name")
    return name


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Duration = Annotated[float, BeforeValidator(seconds)]
RepoName = Annotated[str, AfterValidator(check_repo_name)]
OneOrMany = BeforeValidator(_as_list)
Words = Annotated[tuple[str, ...], OneOrMany]
