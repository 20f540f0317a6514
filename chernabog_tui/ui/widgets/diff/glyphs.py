"""Prepares a line of code for display: makes invisible characters visible, and wraps it."""

import re

from rich.cells import cell_len, chop_cells

from chernabog_tui.ui.core.text_renderer import TAB_SIZE

_BREAKS = (re.compile(r".* "), re.compile(r".*[^\w\s](?=\w)"))


def glyphs(text: str) -> list[str]:
    """What to show for each character: itself, spaces for a tab, or a name as `less` shows it."""
    shown, column = [], 0
    for character in text:
        if character == "\t":
            glyph = " " * (TAB_SIZE - column % TAB_SIZE)
        elif character.isprintable():
            glyph = character
        elif character.isascii():
            glyph = f"^{chr(ord(character) ^ 0x40)}"
        else:
            glyph = f"<U+{ord(character):04X}>"
        shown.append(glyph)
        column += len(glyph)
    return shown


def spelled(text: str) -> str:
    return text if text.isprintable() else "".join(glyphs(text))


def broken(text: str, width: int) -> list[str]:
    """Wrap text into rows.

    A row ends at a space, or else after punctuation, unless that would leave it less than half
    full.
    """
    if cell_len(text) <= width:
        return [text]
    rows, at = [], 0
    while at < len(text):
        row = text[at : at + width]
        if not row.isascii():
            row = next(filter(None, chop_cells(text[at : at + 4 * width], width)))
        if at + len(row) < len(text):
            ends = (found.end() for each in _BREAKS if (found := each.match(row, len(row) // 2)))
            row = row[: next(ends, None)]
        rows.append(row)
        at += len(row)
    return rows
