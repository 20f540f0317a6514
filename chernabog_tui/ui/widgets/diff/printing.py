"""Prints a diff as the diff pane would draw it, for commands that open no screen."""

from rich.console import Console
from rich.segment import Segment, Segments

from chernabog_tui.ui.core.text_renderer import renderer_for
from chernabog_tui.ui.core.themes import Tone, theme_named
from chernabog_tui.ui.widgets.diff.page import WIDE, diff_page
from chernabog_tui.ui.widgets.diff.patch import parse_patch


def print_patch(patch: str, theme: str | None) -> None:
    """Print on the theme's own background, because the terminal's background is unknown."""
    console, renderer = Console(), renderer_for(theme_named(theme).name)
    width, paper = console.width, renderer.styles[Tone.PLAIN] + renderer.tint(Tone.PLAIN, 0)
    for block in diff_page(parse_patch(patch), side_by_side=width >= WIDE).values():
        rows = (
            row.adjust_cell_length(width).apply_style(paper) for row in block.draw(renderer, width)
        )
        console.print(Segments(part for row in rows for part in (*row, Segment.line())), end="")
