"""Drawing a hunk. Only the rows that are looked at are coloured, so a long one opens at once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import Any

from pygments.lexers import find_lexer_class_for_filename  # type: ignore[import-untyped]
from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from chernabog_tui.ui.diff.patch import Hunk, Line, Sign, changed_words, count, counterparts
from chernabog_tui.ui.ink import Ink
from chernabog_tui.ui.themes import Spans, Tone

_TONES = {Sign.ADDED: Tone.GOOD, Sign.REMOVED: Tone.BAD}
_LONGEST_COLOURED = 1000
_ROOM_FOR_BOTH_NUMBERS = 70


def tally(hunks: Sequence[Hunk]) -> Spans:
    return (
        (f"+{count(hunks, Sign.ADDED):,}", Tone.GOOD),
        (f" −{count(hunks, Sign.REMOVED):,}", Tone.BAD),
    )


@dataclass(frozen=True)
class Code:
    """A hunk as a block."""

    path: str
    hunk: Hunk
    digits: int = 0
    """The width of a line number. With 0 there are none."""

    def draw(self, ink: Ink, width: int) -> Sequence[Strip]:
        return _Rows(self, ink, width)


class _Rows(Sequence[Strip]):
    def __init__(self, code: Code, ink: Ink, width: int) -> None:
        self._lines, self._digits, self._ink = code.hunk.lines, code.digits, ink
        self._both_numbers = width >= _ROOM_FOR_BOTH_NUMBERS
        self._room = max(2, width - len(self._numbers(None, None)) - len("+ "))
        self._parts = [
            (index, part)
            for index, line in enumerate(self._lines)
            for part in range(len(chop_cells(line.text, self._room)) or 1)
        ]
        self._old = _Side(code.path, (x.text for x in self._lines if x.old is not None), ink)
        self._new = _Side(code.path, (x.text for x in self._lines if x.new is not None), ink)
        self._drawn: dict[int, list[Strip]] = {}

    def __len__(self) -> int:
        return len(self._parts)

    def __getitem__(self, row: Any) -> Any:
        index, part = self._parts[row]
        if index not in self._drawn:
            self._drawn[index] = self._draw(index)
        return self._drawn[index][part]

    @cached_property
    def _counterparts(self) -> dict[int, int]:
        return counterparts(self._lines)

    def _numbers(self, old: int | None, new: int | None) -> str:
        numbers = (old, new) if self._both_numbers else (new or old,)
        return "".join(f"{n or '':>{self._digits}} " for n in numbers) if self._digits else ""

    def _draw(self, index: int) -> list[Strip]:
        line, ink = self._lines[index], self._ink
        tone = _TONES.get(line.sign, Tone.MUTED)
        tint = ink.tint(tone, 0.12) if line.sign in _TONES else Style()
        code = self._coloured(line)
        if (other := self._counterparts.get(index)) is not None:
            marked = ink.tint(tone, 0.32) + Style(bold=True)
            for start, end in changed_words(line.text, self._lines[other].text):
                left, right = (cell_len(line.text[:at]) for at in (start, end))
                word = code.crop(left, right).apply_style(marked)
                code = Strip.join([code.crop(0, left), word, code.crop(right)])
        rows: list[Strip] = []
        left = 0
        for text in chop_cells(line.text, self._room) or [""]:
            right = left + cell_len(text)
            numbers = self._numbers(None, None) if rows else self._numbers(line.old, line.new)
            margin = ink.line((numbers, tone), ("↪ " if rows else f"{line.sign} ", tone))
            row = code.crop(left, right).extend_cell_length(self._room, tint)
            rows.append(Strip.join([margin, row]).apply_style(tint))
            left = right
        return rows

    def _coloured(self, line: Line) -> Strip:
        if line.new is not None:
            return self._new.line(line.new - _first(x.new for x in self._lines))
        if line.old is not None:
            return self._old.line(line.old - _first(x.old for x in self._lines))
        return self._ink.line((line.text, Tone.MUTED))


def _first(numbers: Iterable[int | None]) -> int:
    return next(number for number in numbers if number is not None)


class _Side:
    """The old or the new text of a hunk, lexed as far as it has been asked for."""

    def __init__(self, path: str, texts: Iterable[str], ink: Ink) -> None:
        self._rest = _lex(path, texts, ink)
        self._lexed: list[list[Segment]] = []

    def line(self, index: int) -> Strip:
        while len(self._lexed) <= index:
            self._lexed.append(next(self._rest))
        return Strip(self._lexed[index])


def _lex(path: str, texts: Iterable[str], ink: Ink) -> Iterator[list[Segment]]:
    lines = list(texts)
    lexer = _lexer(PurePosixPath(path).name)
    source = "".join(f"{line if len(line) <= _LONGEST_COLOURED else ''}\n" for line in lines)
    tokens = lexer.get_tokens(source) if lexer else ()
    lexed = Segment.split_lines(
        Segment(text, ink.syntax.get_style_for_token(kind)) for kind, text in tokens
    )
    for line in lines:
        segments = next(iter(lexed), [])
        # What is shown is always the line itself, whatever a lexer made of it.
        intact = "".join(segment.text for segment in segments) == line
        yield segments if intact else [Segment(line, Style())]


@lru_cache(maxsize=256)
def _lexer(name: str) -> Any:
    lexer = find_lexer_class_for_filename(name)
    return lexer and lexer(stripnl=False)
