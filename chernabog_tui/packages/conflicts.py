"""The conflicts that an update leaves in a file: finding them, and settling them."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePosixPath

from chernabog_tui.config import yamlfile
from chernabog_tui.errors import UserError

# The labels tell our markers from a prompt's `=======`, and from an example of git's.
_OURS = re.compile(r"^(?:<{7,} yours$|\|{7,} base: |>{7,} upstream: )", re.MULTILINE)
_CONFLICT = re.compile(
    r"^(?P<open><{7,}) yours\n(?P<body>.*?)^>{7,} upstream: (?P<label>[^\n]*)(?:\n|\Z)",
    re.MULTILINE | re.DOTALL,
)


class ConflictSide(StrEnum):
    YOURS = "yours"
    BASE = "base"
    UPSTREAM = "upstream"
    BOTH = "both"
    """Yours, then upstream."""


@dataclass(frozen=True)
class Conflict:
    """Each side is whole lines, with their line ends."""

    yours: str
    base: str
    upstream: str
    base_label: str
    upstream_label: str
    marked: str
    """As it stands in the file."""

    def settled(self, side: ConflictSide | None) -> str:
        """With no side, it stays as it is."""
        return {
            None: self.marked,
            ConflictSide.YOURS: self.yours,
            ConflictSide.BASE: self.base,
            ConflictSide.UPSTREAM: self.upstream,
            ConflictSide.BOTH: self.yours + self.upstream,
        }[side]


Piece = str | Conflict


def marker_size(texts: Iterable[str]) -> int:
    """Git's usual seven, or longer than any line that could pass for a marker."""
    runs = (run for text in texts for run in re.findall(r"^[<|=>]{7,}", text, re.MULTILINE))
    return max((len(run) + 1 for run in runs), default=7)


def first_marker(text: str) -> int | None:
    """The line of the first marker, if there is one."""
    found = _OURS.search(text)
    return text.count("\n", 0, found.start()) + 1 if found else None


def refuse_markers(text: str, name: str) -> None:
    if line := first_marker(text):
        raise UserError(
            f"{name}:{line} has conflict markers from an update. Resolve them in the control "
            "room's Recipes tab, or in an editor."
        )


def split(text: str) -> list[Piece]:
    """A conflict that has lost a marker is left as plain text, where `first_marker` finds it."""
    pieces: list[Piece] = []
    done = 0
    for found in _CONFLICT.finditer(text):
        size = len(found["open"])
        sides = re.fullmatch(
            rf"(.*?)^\|{{{size}}} base: ([^\n]*)\n(.*?)^={{{size}}}\n(.*)",
            found["body"],
            re.MULTILINE | re.DOTALL,
        )
        if sides:
            yours, label, base, upstream = sides.groups()
            conflict = Conflict(yours, base, upstream, label, found["label"], found[0])
            pieces += [text[done : found.start()], conflict]
            done = found.end()
    return [piece for piece in (*pieces, text[done:]) if piece]


def join(pieces: Sequence[Piece], picks: Mapping[int, ConflictSide]) -> str:
    """`picks` is by position in `pieces`. A conflict with no pick keeps its markers."""
    return "".join(
        piece if isinstance(piece, str) else piece.settled(picks.get(position))
        for position, piece in enumerate(pieces)
    )


def check_syntax(path: str, text: str, shown_as: str | None = None) -> None:
    """Refuse a recipe's file that doesn't parse. `path` is as under `.chernabog/`."""
    file, name = PurePosixPath(path), shown_as or path
    refuse_markers(text, name)
    if file.suffix in (".yaml", ".yml"):
        yamlfile.read(text, name)
    elif file.suffix == ".py" or re.match(r"#!.*\bpython", text):
        try:
            ast.parse(text)
        except SyntaxError as error:
            raise UserError(f"{name}:{error.lineno}: {error.msg}.") from None
    elif file.parts[0] == "prompts":
        from jinja2 import TemplateSyntaxError

        from chernabog_tui.config.jinja import TemplateEnvironment

        try:
            TemplateEnvironment().parse(text)
        except TemplateSyntaxError as error:
            raise UserError(f"{name}:{error.lineno}: {error.message}") from None
        except RecursionError:
            raise UserError(f"{name} is nested too deep. Flatten it.") from None
