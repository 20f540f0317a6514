"""Renders text as rows of cells in a theme's colours, and strips control characters from it."""

from collections.abc import Iterable
from functools import cache, cached_property

from rich.cells import chop_cells
from rich.console import Console, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.syntax import ANSISyntaxTheme, SyntaxTheme
from rich.text import Text
from rich.theme import Theme as RichTheme
from textual.color import Color
from textual.strip import Strip

from chernabog_tui.text import clean
from chernabog_tui.ui.core.markdown import CompactMarkdown
from chernabog_tui.ui.core.themes import THEMES, Span, Tone

TAB_SIZE = 4

_SYNTAX: dict[tuple[str, ...], Tone] = {
    ("Comment",): Tone.MUTED,
    ("Keyword",): Tone.SPECIAL,
    ("Keyword", "Constant"): Tone.WARNING,
    ("Keyword", "Type"): Tone.NAME,
    ("Operator", "Word"): Tone.SPECIAL,
    ("Literal", "String"): Tone.GOOD,
    ("Literal", "Number"): Tone.WARNING,
    ("Name", "Builtin"): Tone.NAME,
    ("Name", "Class"): Tone.ACTIVE,
    ("Name", "Decorator"): Tone.WARNING,
    ("Name", "Exception"): Tone.NAME,
    ("Name", "Function"): Tone.ACTIVE,
    ("Name", "Tag"): Tone.ACTIVE,
    ("Generic", "Heading"): Tone.KEY,
    ("Generic", "Subheading"): Tone.KEY,
    ("Generic", "Inserted"): Tone.GOOD,
    ("Generic", "Deleted"): Tone.BAD,
}
_MARKDOWN = {
    **dict.fromkeys(("h1", "h2"), Tone.KEY),
    **dict.fromkeys(("h3", "h4", "h5", "h6", "table.header"), Tone.STRONG),
    **dict.fromkeys(("block_quote", "item.bullet", "item.number", "link_url"), Tone.MUTED),
    **dict.fromkeys(("hr", "table.border"), Tone.FAINT),
    **dict.fromkeys(("code_block", "list"), Tone.PLAIN),
    "code": Tone.NAME,
    "link": Tone.ACTIVE,
}


class TextRenderer:
    """Renders spans, plain text and Markdown for one theme. Get one from `renderer_for`."""

    def __init__(self, theme: str) -> None:
        self._colours = THEMES[theme].to_color_system().generate()
        self._background = Color.parse(self._colours["background"])
        self.tint = cache(self._tint)
        self.styles = {tone: self._style(tone) for tone in Tone}
        markdown = {f"markdown.{name}": self.styles[tone] for name, tone in _MARKDOWN.items()}
        self._console = Console(theme=RichTheme(markdown), tab_size=TAB_SIZE, legacy_windows=False)

    @cached_property
    def syntax(self) -> SyntaxTheme:
        return ANSISyntaxTheme({kind: self.styles[tone] for kind, tone in _SYNTAX.items()})

    def _style(self, tone: Tone) -> Style:
        name, _, percent = tone.partition("$")[2].partition(" ")
        colour = Color.parse(self._colours[name])
        if percent:
            colour = colour.with_alpha(int(percent.rstrip("%")) / 100)
        return Style(color=(self._background + colour).rich_color, bold="bold" in tone or None)

    def _tint(self, tone: Tone, strength: float) -> Style:
        """A background colour with some of the tone blended in."""
        colour = Color.from_rich_color(self.styles[tone].color)
        return Style(bgcolor=self._background.blend(colour, strength).rich_color)

    def line(self, *spans: Span) -> Strip:
        return Strip(Segment(_flat(text), self.styles[tone]) for text, tone in spans)

    def ends(self, left: Iterable[Span], right: Iterable[Span], width: int) -> Strip:
        """One row with text at both ends.

        If both don't fit, the left text gets more of the width.
        """
        start, end = self.line(*left), self.line(*right)
        end = self._fit(end, max(width * 4 // 9, width - start.cell_length - 1))
        space = width - end.cell_length
        start = self._fit(start, space - bool(end.cell_length))
        return Strip.join([start.extend_cell_length(space, Style()), end])

    def _fit(self, strip: Strip, width: int) -> Strip:
        if strip.cell_length <= width:
            return strip
        return Strip.join([strip.crop(0, max(0, width - 1)), self.line(("…", Tone.MUTED))])

    def wrapped(self, spans: Iterable[Span], width: int) -> list[Strip]:
        text = Text.assemble(*((clean(text), self.styles[tone]) for text, tone in spans))
        return self._rows(text, width)

    def verbatim(self, text: str, tone: Tone, width: int) -> list[Strip]:
        """Render text unformatted, breaking long lines at the edge as a terminal would."""
        lines = clean(text).expandtabs(TAB_SIZE).rstrip("\n").split("\n")
        style = self.styles[tone]
        return [
            Strip([Segment(row, style)])
            for line in lines
            for row in chop_cells(line, width) or [""]
        ]

    def markdown(self, text: str, width: int) -> list[Strip]:
        rows = self._rows(CompactMarkdown(clean(text), self.syntax), width)
        return rows[1:] if rows and not rows[0].text.strip() else rows

    def _rows(self, renderable: RenderableType, width: int) -> list[Strip]:
        options = self._console.options.update_width(width)
        rows = self._console.render_lines(renderable, options, pad=False)
        # Markdown's character references are decoded after the first cleaning.
        return [
            Strip(Segment(clean(text), style or Style()) for text, style, _ in row) for row in rows
        ]


def _flat(text: str) -> str:
    return clean(text).replace("\n", " ").replace("\t", " ")


@cache
def renderer_for(theme: str) -> TextRenderer:
    return TextRenderer(theme)
