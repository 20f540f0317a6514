"""Reading a unified diff, and finding the words that changed within its lines."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import StrEnum
from itertools import accumulate, groupby, pairwise

from chernabog_tui.text import clean
from chernabog_tui.ui.ink import TAB_SIZE

_FILE = re.compile(r"^diff --git ", re.MULTILINE)
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)")
_WORD = re.compile(r"\w+|\s+|.")
_LONGEST_COMPARED = 500


class Sign(StrEnum):
    SAME = " "
    ADDED = "+"
    REMOVED = "-"
    REMARK = "\\"


@dataclass(frozen=True, slots=True)
class Line:
    sign: Sign
    text: str
    old: int | None
    new: int | None


@dataclass(frozen=True)
class Hunk:
    context: str
    """The function or heading that it lies in."""
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class FileDiff:
    path: str
    note: str
    """What happened to the file, other than to its lines."""
    hunks: tuple[Hunk, ...]


def count(hunks: Iterable[Hunk], sign: Sign) -> int:
    return sum(line.sign is sign for hunk in hunks for line in hunk.lines)


def parse_patch(patch: str) -> tuple[FileDiff, ...]:
    """The files of a patch in git's format."""
    return tuple(_file(section) for section in _FILE.split(patch)[1:])


def _file(section: str) -> FileDiff:
    header, mark, hunks = section.partition("\n@@")
    names, *facts = header.split("\n")
    # Short of a rename, the two names are the same, and so the second starts in the middle.
    path = names[len(names) // 2 + 1 :].strip('"').removeprefix("b/")
    notes = []
    for fact in facts:
        match fact.split(" ", 2):
            case ["rename", "to", name]:
                path = name.strip('"')
            case ["rename", "from", name]:
                notes.append("was " + name.strip('"'))
            case ["new" | "deleted" as what, "file", _]:
                notes.append(what)
            case ["new", "mode", mode]:
                notes.append(f"mode {mode}")
            case ["Binary", *_]:
                notes.append("binary or large")
    return FileDiff(path, ", ".join(notes), parse_hunks(mark.lstrip() + hunks))


def parse_hunks(text: str) -> tuple[Hunk, ...]:
    hunks: list[tuple[str, list[Line]]] = [("", [])]
    old = new = 1
    for raw in text.removesuffix("\n").split("\n") if text else ():
        if header := _HUNK.match(raw):
            old, new = int(header[1]), int(header[2])
            hunks.append((header[3], []))
            continue
        sign, rest = (Sign(raw[0]), raw[1:]) if raw.startswith(tuple(Sign)) else (Sign.REMARK, raw)
        in_old, in_new = sign in (Sign.SAME, Sign.REMOVED), sign in (Sign.SAME, Sign.ADDED)
        shown = clean(rest).expandtabs(TAB_SIZE)
        hunks[-1][1].append(Line(sign, shown, old if in_old else None, new if in_new else None))
        old, new = old + in_old, new + in_new
    return tuple(Hunk(context, tuple(lines)) for context, lines in hunks if lines)


def dedented(hunk: Hunk) -> Hunk:
    """Without the indent that all its lines share, for where room is short."""
    code = [line.text for line in hunk.lines if line.text.strip() and line.sign is not Sign.REMARK]
    indent = min((len(text) - len(text.lstrip(" ")) for text in code), default=0)
    lines = (replace(line, text=line.text.removeprefix(" " * indent)) for line in hunk.lines)
    return Hunk(hunk.context, tuple(lines))


def counterparts(lines: Sequence[Line]) -> dict[int, int]:
    """For each removed line the index of the added line that took its place, and the reverse."""
    code = (index for index, line in enumerate(lines) if line.sign is not Sign.REMARK)
    runs = [(sign, list(run)) for sign, run in groupby(code, lambda index: lines[index].sign)]
    pairs: dict[int, int] = {}
    for (first, removed), (second, added) in pairwise(runs):
        if (first, second) == (Sign.REMOVED, Sign.ADDED):
            pairs |= _pair(lines, removed, added)
    return pairs | {added: removed for removed, added in pairs.items()}


def _pair(lines: Sequence[Line], removed: list[int], added: list[int]) -> dict[int, int]:
    """In order; but where a few lines became more or fewer, each with the most alike."""
    if len(removed) == len(added) or len(removed) * len(added) > 100:
        return dict(zip(removed, added, strict=False))
    words = {index: set(lines[index].text.split()) for index in removed + added}
    return {old: max(added, key=lambda new: len(words[old] & words[new])) for old in removed}


def changed_words(text: str, other: str) -> list[tuple[int, int]]:
    """Where `text` differs from `other`. Nowhere, if they are too unlike for that to help."""
    if max(len(text), len(other)) > _LONGEST_COMPARED:
        return []
    indent = len(text) - len(text.lstrip())
    words, others = _WORD.findall(text.lstrip()), _WORD.findall(other.lstrip())
    matcher = SequenceMatcher(None, words, others, autojunk=False)
    if matcher.ratio() < 0.5:
        return []
    starts = list(accumulate(map(len, words), initial=indent))
    return [
        (starts[first], starts[last])
        for change, first, last, _, _ in matcher.get_opcodes()
        if change in ("replace", "delete")
    ]
