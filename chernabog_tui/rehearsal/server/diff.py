"""A diff as GitHub shows it: file by file, with the lines that can take a comment."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from chernabog_tui.git.hunks import HUNK_HEADER

_STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}


class DiffSide(StrEnum):
    LEFT = "LEFT"
    RIGHT = "RIGHT"


@dataclass(frozen=True)
class ChangedFile:
    path: str
    previous_path: str | None
    status: str
    blob: str
    patch: str
    """Empty for a binary file or a bare rename."""

    @property
    def additions(self) -> int:
        return self.patch.count("\n+")

    @property
    def deletions(self) -> int:
        return self.patch.count("\n-")


def hunk_to(files: Iterable[ChangedFile], path: str, line: int, side: DiffSide) -> str | None:
    """The hunk from its header down to this line, if the diff shows the line."""
    rows = next((file.patch for file in files if file.path == path), "").split("\n")
    marks = (" ", "+" if side is DiffSide.RIGHT else "-")
    start = number = 0
    for index, row in enumerate(rows):
        if header := HUNK_HEADER.match(row):
            start, number = index, int(header["new" if side is DiffSide.RIGHT else "old"])
        elif row.startswith(marks):
            if number == line:
                return "\n".join(rows[start : index + 1])
            number += 1
    return None


def parse(raw: str, patch: str) -> Iterator[ChangedFile]:
    """Pair the entries of `git diff --raw -z` with the sections of `git diff`."""
    fields = iter(raw.split("\0")[:-1])
    sections = iter(re.split(r"^diff --git ", patch, flags=re.MULTILINE)[1:])
    for entry in fields:
        _, _, old_blob, new_blob, score = entry.split()
        letter = score[0]
        previous_path = next(fields) if letter == "R" else None
        hunks = _hunks(next(sections))
        if letter == "T":  # git shows a change of type as a removal and an addition
            hunks += _hunks(next(sections))
        blob = old_blob if letter == "D" else new_blob
        yield ChangedFile(
            next(fields), previous_path, _STATUSES[letter], blob, hunks.removesuffix("\n")
        )


def _hunks(section: str) -> str:
    first = HUNK_HEADER.search(section)
    return section[first.start() :] if first else ""
