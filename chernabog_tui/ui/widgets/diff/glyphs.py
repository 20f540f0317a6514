"""A line of code as it is shown: nothing in it is hidden, and it is broken to fit."""

import re

from rich.cells import cell_len, chop_cells

from chernabog_tui.ui.core.text_renderer import TAB_SIZE

_BREAKS = (re.compile(r".* "), re.compile(r".*[^\w\s](?=\w)"))


def glyphs(text: str) -> list[str]:
    """What stands for each character: itself, a tab's spaces, or a name as `less` gives it."""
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
    """In rows that fit, each ending at a space or else between words, unless that is early."""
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
