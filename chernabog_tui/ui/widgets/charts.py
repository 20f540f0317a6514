"""Chart blocks that draw amounts against a limit. Every bar also has a figure or a mark."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from math import ceil

from rich.cells import cell_len
from rich.style import Style
from textual.strip import Strip

from chernabog_tui.ui.core.text_renderer import TextRenderer
from chernabog_tui.ui.core.themes import Span, Tone
from chernabog_tui.ui.widgets.bars import limit_tone
from chernabog_tui.ui.widgets.pager.blocks import PageBlock

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_SHORTEST_BAR = 6
_GUTTER = 4


@dataclass(frozen=True)
class Gauge:
    label: str
    share: float
    """The fraction of the limit that is used."""
    figures: tuple[str, ...]


@dataclass(frozen=True)
class Gauges:
    """Rows of a label, a bar and figures. A bar that has reached its limit ends in `!`."""

    rows: tuple[Gauge, ...]
    heads: tuple[str, ...] = ()
    """The column headings of the figures."""
    limited: bool = True
    """False if a full bar means the whole, rather than a limit reached."""

    def draw(self, renderer: TextRenderer, width: int) -> Sequence[Strip]:
        table = [row.figures for row in self.rows] + ([self.heads] if self.heads else [])
        widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]

        def aligned(figures: Sequence[str]) -> str:
            return "  ".join(map(str.rjust, figures, widths))

        space = width - len(aligned(table[0])) - len(" ! ")
        longest = max(cell_len(row.label) for row in self.rows)
        label = max(1, min(longest, space - max(_SHORTEST_BAR, space // 4)))
        strips = (
            [renderer.line((aligned(self.heads).rjust(width), Tone.MUTED))] if self.heads else []
        )
        for row in self.rows:
            name = renderer.ends([(row.label, Tone.PLAIN)], (), label)
            bar = self._bar(row.share, max(1, space - label))
            rest = renderer.line((" ", Tone.PLAIN), *bar, (aligned(row.figures), Tone.PLAIN))
            strips.append(Strip.join([name, rest]))
        return strips

    def _bar(self, share: float, width: int) -> list[Span]:
        tone = limit_tone(share, Tone.ACTIVE) if self.limited else Tone.NAME
        filled = width if share >= 1 else _short_of(width, share)
        mark = "! " if self.limited and share >= 1 else "  "
        return [("━" * filled, tone), ("┄" * (width - filled), Tone.FAINT), (mark, tone)]


def _short_of(steps: int, share: float) -> int:
    """The steps to fill for a share below 1: at least one if it is above 0, and never all."""
    return min(steps - 1, max(share > 0, round(share * steps)))


@dataclass(frozen=True)
class ColumnChart:
    """A column for each amount, with a line at the limit. A `!` marks columns that reach it."""

    amounts: tuple[tuple[str, float], ...]
    limit: float
    height: int

    def draw(self, renderer: TextRenderer, width: int) -> Sequence[Strip]:
        top = max(self.limit, *(amount for _, amount in self.amounts))
        line = max(1, round(self.limit / top * self.height))
        scale = {1: "$0", self.height: f"${ceil(top):,}", line: f"${self.limit:,g}"}
        margin = max(map(len, scale.values())) + 1
        pitch = max(1, (width - margin) // len(self.amounts))
        thick = max(1, pitch - 1)
        strips = []
        for level in range(self.height, 0, -1):
            air: Span = ("┄" if level == line else " ", Tone.MUTED)
            spans = [(f"{scale.get(level, '')} ".rjust(margin), Tone.MUTED)]
            for _, amount in self.amounts:
                eighths = ceil(amount / top * self.height * 8) - (level - 1) * 8
                tone = limit_tone(amount / self.limit, Tone.ACTIVE)
                glyph, tone = (_EIGHTHS[min(8, eighths)], tone) if eighths > 0 else air
                spans += [(glyph * thick, tone), (air[0] * (pitch - thick), air[1])]
            strips.append(renderer.line(*spans))
        marks = [
            ("!".center(thick, "─").ljust(pitch, "─"), Tone.BAD)
            if amount >= self.limit
            else ("─" * pitch, Tone.FAINT)
            for _, amount in self.amounts
        ]
        strips.append(renderer.line((" " * margin, Tone.PLAIN), *marks))
        figures = [_rounded(amount) for _, amount in self.amounts]
        if 0 < max(map(len, figures)) <= thick:
            row = "".join(figure.center(thick).ljust(pitch) for figure in figures)
            strips.append(renderer.line((" " * margin + row, Tone.PLAIN)))
        return [*strips, renderer.line((" " * margin + self._labels(pitch, thick), Tone.MUTED))]

    def _labels(self, pitch: int, thick: int) -> str:
        """The row of labels, thinned out to fit. The last label is always included."""
        every = ceil((max(len(label) for label, _ in self.amounts) + 1) / pitch)
        first = (len(self.amounts) - 1) % every
        labels = (label.center(thick) for label, _ in self.amounts[first::every])
        return " " * first * pitch + "".join(x.ljust(every * pitch) for x in labels).rstrip()


def _rounded(amount: float) -> str:
    return f"${amount:,.{2 if amount < 10 else 0}f}" if amount else ""


@dataclass(frozen=True)
class SideBySide:
    """Two stacks of blocks, side by side."""

    left: tuple[PageBlock, ...]
    right: tuple[PageBlock, ...]

    def draw(self, renderer: TextRenderer, width: int) -> Sequence[Strip]:
        each = max(1, (width - _GUTTER) // 2)
        left, right = (
            [row for block in side for row in block.draw(renderer, each)]
            for side in (self.left, self.right)
        )
        return [
            Strip.join([start.adjust_cell_length(each + _GUTTER, Style()), end])
            for start, end in zip_longest(left, right, fillvalue=Strip([]))
        ]
