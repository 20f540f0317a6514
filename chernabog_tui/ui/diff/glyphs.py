"""A line of code as it is shown: nothing in it is hidden, and it is broken to fit."""

from rich.cells import cell_len, chop_cells

from chernabog_tui.ui.ink import TAB_SIZE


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
    """In rows that fit, each ending after a space where there is one in its second half."""
    if cell_len(text) <= width:
        return [text]
    rows, at = [], 0
    while at < len(text):
        row = text[at : at + width]
        if not row.isascii():
            row = next(filter(None, chop_cells(text[at : at + 4 * width], width)))
        if at + len(row) < len(text) and (space := row.rfind(" ", len(row) // 2)) > 0:
            row = row[: space + 1]
        rows.append(row)
        at += len(row)
    return rows
