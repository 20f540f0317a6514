"""`Symbol`, the piece of code that a chain works on, and the `target` that expressions see."""

from collections.abc import Sequence

from pydantic import JsonValue

from chernabog_tui.store.database import Record

FIELDS = ("name", "kind", "path", "language", "line", "end_line", "source", "label", "symbols")
FILE_KIND = "file"


class Symbol(Record):
    path: str
    """The file's path from the root of the repo."""
    name: str
    """Such as `Store.open`. A second symbol with that name in the same file is `Store.open#2`."""
    kind: str
    language: str
    line: int
    end_line: int
    source: str

    @property
    def label(self) -> str:
        """The symbol as it is written for `--symbol`."""
        return self.path if self.kind == FILE_KIND else f"{self.path}:{self.name}"


def target_of(symbols: Sequence[Symbol]) -> dict[str, JsonValue]:
    """Build `target`. Several symbols are merged into one, so a chain needn't know its mode."""
    each: list[dict[str, JsonValue]] = [s.model_dump() | {"label": s.label} for s in symbols]
    if not each:
        return dict.fromkeys(FIELDS, "") | {"symbols": []}
    whole: dict[str, JsonValue] = {**each[0], "symbols": [*each]}
    if len(each) > 1:
        for field in ("name", "kind", "path", "language", "label"):
            whole[field] = ", ".join(dict.fromkeys(str(one[field]) for one in each))
        whole["source"] = "\n\n".join(f"--- {s.label} ---\n{s.source}" for s in symbols)
    return whole
