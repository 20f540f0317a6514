"""Finds the field that made a response fail to parse."""

from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

READ_ERRORS = (LookupError, TypeError, ValueError, AttributeError)
"""The exceptions that a parser raises on data of an unexpected shape."""


def diagnose(read: Callable[[Any], object], body: Any) -> str:
    """Rerun a failed parser while tracing the fields it reads, and describe where it stops."""
    accessed: list[tuple[str, Any]] = []
    try:
        read(_traced(body, "", accessed))
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(part for part in fault["loc"] if isinstance(part, str))
        if name:
            return _describe(name, _MISSING if fault["type"] == "missing" else fault["input"])
    except READ_ERRORS:
        if accessed:
            return _describe(*accessed[-1])
    return f"the whole answer is {_show(body)}"


_MISSING = object()


class _TracedObject(dict[str, Any]):
    def __init__(self, fields: dict[str, Any], path: str, accessed: list[tuple[str, Any]]) -> None:
        super().__init__(fields)
        self._path, self._accessed = path, accessed

    def __getitem__(self, name: str) -> Any:
        path = f"{self._path}.{name}".lstrip(".")
        self._accessed.append((path, super().get(name, _MISSING)))
        return _traced(super().__getitem__(name), path, self._accessed)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


def _traced(value: Any, path: str, accessed: list[tuple[str, Any]]) -> Any:
    if isinstance(value, dict):
        return _TracedObject(value, path, accessed)
    if isinstance(value, list):
        return [_traced(each, path, accessed) for each in value]
    return value


def _describe(name: str, value: Any) -> str:
    return f"`{name}` is {'missing' if value is _MISSING else _show(value)}"


def _show(value: Any) -> str:
    if isinstance(value, dict):
        return "an object of another shape"
    if isinstance(value, list):
        return "a list of another shape"
    return "null" if value is None else f"{value!r:.60}"
