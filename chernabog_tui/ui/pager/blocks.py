"""What a pager shows. Blocks are values: one that hasn't changed isn't drawn again."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from textual.strip import Strip

from chernabog_tui.text import without_markers
from chernabog_tui.ui.ink import Ink
from chernabog_tui.ui.themes import Span, Spans, Tone


class Block(Protocol):
    def draw(self, ink: Ink, width: int) -> Sequence[Strip]: ...


class Reflowing(Sequence[Strip]):
    """Rows that can find a place in their text again, after they were broken differently."""

    @abstractmethod
    def mark(self, row: int) -> int: ...

    @abstractmethod
    def row_of(self, mark: int) -> int: ...


Document = Mapping[Hashable, Block]
"""Blocks in order, each under a key by which the reader's place is kept."""


@dataclass(frozen=True)
class Words:
    """Wrapped text. With no spans, an empty row."""

    spans: Spans = ()

    def draw(self, ink: Ink, width: int) -> Sequence[Strip]:
        return ink.wrapped(self.spans, width)


GAP = Words()


def remark(text: str, tone: Tone = Tone.MUTED) -> Words:
    return Words(((text, tone),))


@dataclass(frozen=True)
class Ends:
    """One row, with text at both ends."""

    left: Spans
    right: Spans

    def draw(self, ink: Ink, width: int) -> Sequence[Strip]:
        return [ink.ends(self.left, self.right, width)]


@dataclass(frozen=True)
class Markdown:
    text: str

    def draw(self, ink: Ink, width: int) -> Sequence[Strip]:
        return ink.markdown(without_markers(self.text), width)


@dataclass(frozen=True)
class Verbatim:
    text: str
    tone: Tone = Tone.PLAIN

    def draw(self, ink: Ink, width: int) -> Sequence[Strip]:
        return ink.verbatim(self.text, self.tone, width)


@dataclass(frozen=True)
class Heading:
    title: str

    def draw(self, ink: Ink, width: int) -> Sequence[Strip]:
        rule = ink.line((self.title, Tone.SPECIAL), (" " + "─" * width, Tone.FAINT))
        return [rule.crop(0, width)]


@dataclass(frozen=True)
class Term:
    """A term, with its meaning wrapped in a column beside it."""

    term: Span
    meaning: Spans
    column: int

    def draw(self, ink: Ink, width: int) -> Sequence[Strip]:
        rows = ink.wrapped(self.meaning, max(1, width - self.column))
        margin = ink.line((" " * self.column, Tone.PLAIN))
        first = ink.ends([self.term], (), self.column)
        return [Strip.join([margin if index else first, row]) for index, row in enumerate(rows)]


@dataclass(frozen=True)
class Callout:
    """Blocks behind a bar, for what mustn't be missed."""

    tone: Tone
    body: tuple[Block, ...]

    def draw(self, ink: Ink, width: int) -> Sequence[Strip]:
        return _behind(("┃ ", self.tone), self.body, ink, width)


@dataclass(frozen=True)
class Fold:
    """One row that unfolds, if it has a body."""

    left: Spans
    right: Spans = ()
    body: tuple[Block, ...] = ()
    unfolded: bool = False
    text: str = ""
    """What copying it gives."""

    def draw(self, ink: Ink, width: int) -> Sequence[Strip]:
        arrow = "  " if not self.body else "▾ " if self.unfolded else "▸ "
        head = ink.ends([(arrow, Tone.MUTED), *self.left], self.right, width)
        body = _behind(("│ ", Tone.FAINT), self.body, ink, width) if self.unfolded else []
        return [head, *body]


def _behind(bar: Span, blocks: Iterable[Block], ink: Ink, width: int) -> list[Strip]:
    margin = ink.line(bar)
    room = max(1, width - margin.cell_length)
    return [Strip.join([margin, row]) for block in blocks for row in block.draw(ink, room)]


def document(*blocks: Block) -> Document:
    """A document whose blocks are known by their position."""
    return dict(enumerate(blocks))
