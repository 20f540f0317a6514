"""The one Jinja setup, for prompts and a chain's expressions: sandboxed, and strict on names."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any

from jinja2 import BaseLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from chernabog_tui.errors import suggest


class _Undefined(StrictUndefined):
    @property
    def _undefined_message(self) -> str:
        if self._undefined_hint or not is_dataclass(self._undefined_obj):
            return super()._undefined_message
        names = (field.name for field in fields(self._undefined_obj))
        return f"there is no `.{self._undefined_name}`. {suggest(str(self._undefined_name), names)}"


class TemplateEnvironment(ImmutableSandboxedEnvironment):
    """Callers choose only where templates are loaded from, and which filters are added."""

    def __init__(self, loader: BaseLoader | None = None, **filters: Callable[..., str]) -> None:
        super().__init__(loader=loader, undefined=_Undefined, trim_blocks=True, lstrip_blocks=True)
        self.filters.update(filters)

    def getattr(self, obj: Any, attribute: str) -> Any:
        """A dict's keys come before its methods, since a key may be `items` or `values`."""
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)
