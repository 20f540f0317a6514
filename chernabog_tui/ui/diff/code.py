"""Drawing a hunk. Only the rows that are looked at are coloured, so a long one opens at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import Any

from pygments.lexers import find_lexer_class_for_filename
from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from chernabog_tui.ui.diff.patch import Hunk, Line, Sign, changed_words, count, counterparts
from chernabog_tui.ui.ink import Ink
from chernabog_tui.ui.themes import Spans, Tone

_TONES = {Sign.ADDED: Tone.GOOD, Sign.REMOVED: Tone.BAD}
_LONGEST_COLOURED = 1000
_PASSAGE = 150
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
        self._old = _Side(code.path, {x.old: x.text for x in self._lines if x.old is not None}, ink)
        self._new = _Side(code.path, {x.new: x.text for x in self._lines if x.new is not None}, ink)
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
            marked = ink.tint(tone, 0.27) + Style(bold=True)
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
            return self._new.line(line.new)
        if line.old is not None:
            return self._old.line(line.old)
        return self._ink.line((line.text, Tone.MUTED))


class _Side:
    """The old or the new text of a hunk by line number, lexed one passage at a time."""

    def __init__(self, path: str, texts: dict[int, str], ink: Ink) -> None:
        self._path, self._texts, self._ink = path, texts, ink
        self._lexed: dict[int, Strip] = {}

    def line(self, number: int) -> Strip:
        if number not in self._lexed:
            passage = next(each for each in self._passages if number in each)
            lines = _lex(self._path, list(passage.values()), self._ink)
            self._lexed |= zip(passage, lines, strict=True)
        return self._lexed[number]

    @cached_property
    def _passages(self) -> list[dict[int, str]]:
        """Cut where a top-level paragraph starts, as that is seldom inside a string or comment."""
        passages: list[dict[int, str]] = [{}]
        for number, text in self._texts.items():
            paragraph = text[:1].strip() and not self._texts.get(number - 1)
            if len(passages[-1]) >= (_PASSAGE if paragraph else 5 * _PASSAGE):
                passages.append({})
            passages[-1][number] = text
        return passages


def _lex(path: str, lines: list[str], ink: Ink) -> Iterator[Strip]:
    lexer = _lexer(PurePosixPath(path).name)
    source = "".join(f"{line if len(line) <= _LONGEST_COLOURED else ''}\n" for line in lines)
    tokens = lexer.get_tokens(source) if lexer else ()
    coloured = (Segment(text, ink.syntax.get_style_for_token(kind)) for kind, text in tokens)
    lexed = map(Strip, Segment.split_lines(coloured))
    for line in lines:
        # What is shown is always the line itself, whatever a lexer made of it.
        strip = next(lexed, None)
        yield strip if strip and strip.text == line else Strip([Segment(line, Style())])


@lru_cache(maxsize=256)
def _lexer(name: str) -> Any:
    lexer = find_lexer_class_for_filename(name)
    return lexer and lexer(stripnl=False)
