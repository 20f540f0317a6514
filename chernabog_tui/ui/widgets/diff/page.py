"""Turns a patch into pager blocks: a header for each file, followed by its hunks."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from textual.strip import Strip

from chernabog_tui.text import plural
from chernabog_tui.ui.core.text_renderer import TextRenderer
from chernabog_tui.ui.core.themes import Spans, Tone
from chernabog_tui.ui.widgets.diff.code import Code, DiffLayout, tally
from chernabog_tui.ui.widgets.diff.glyphs import spelled
from chernabog_tui.ui.widgets.diff.patch import FileDiff
from chernabog_tui.ui.widgets.pager.blocks import GAP, Document, PageBlock, Paragraph, SplitRow

WIDE = 140
"""From this width, a diff is shown side by side by default."""


@dataclass(frozen=True)
class FileHead:
    path: str
    note: str
    number: str
    """The file's position, such as `2/5`. Empty if there is only one file."""
    tally: Spans
    noun: str = "file"

    def draw(self, renderer: TextRenderer, width: int) -> Sequence[Strip]:
        end = (*self.tally, (f"  {self.number}" if self.number else "", Tone.MUTED))
        rows = renderer.wrapped(
            _name(self.path, self.note), max(1, width - renderer.line(*end).cell_length - 1)
        )
        rows[0] = Strip.join([rows[0], renderer.ends((), end, width - rows[0].cell_length)])
        return [_banded(row, renderer, width) for row in rows]

    def pinned(self, hunk: str, renderer: TextRenderer, width: int) -> Strip:
        """The one-row header that stays at the top once the full header has scrolled away."""
        parts = (f"{what} {n}" for what, n in (("hunk", hunk), (self.noun, self.number)) if n)
        end = renderer.line((" " + " · ".join(parts), Tone.MUTED))
        name = renderer.ends(_name(self.path, self.note), (), max(1, width - end.cell_length))
        return _banded(Strip.join([name, end]), renderer, width)


def _name(path: str, note: str) -> Spans:
    return (spelled(path), Tone.KEY), (f"  {spelled(note)}" if note else "", Tone.MUTED)


def _banded(row: Strip, renderer: TextRenderer, width: int) -> Strip:
    tint = renderer.tint(Tone.PLAIN, 0.08)
    return row.extend_cell_length(width, tint).apply_style(tint)


@dataclass(frozen=True)
class HunkHead:
    context: str

    def draw(self, renderer: TextRenderer, width: int) -> Sequence[Strip]:
        context = f" {self.context} " if self.context else ""
        rule = renderer.line(("┄┄", Tone.FAINT), (context, Tone.MUTED), ("┄" * width, Tone.FAINT))
        return [rule.crop(0, width)]


def contents(files: Sequence[FileDiff]) -> list[PageBlock]:
    """A table of contents with a row for each file, so that the reader overlooks none."""
    return [SplitRow(_name(file.path, file.note), tally(file.hunks)) for file in files]


def diff_page(
    files: Sequence[FileDiff],
    notes: Sequence[PageBlock] = (),
    noun: str = "file",
    *,
    side_by_side: bool,
) -> Document:
    """The document for a diff. `noun` is the word used to count the files, such as "version"."""
    blocks: dict[Hashable, PageBlock] = dict(enumerate(notes))
    if len(files) > 1:
        blocks |= {"gap": GAP} if blocks else {}
        total = tally([hunk for file in files for hunk in file.hunks])
        blocks["total"] = Paragraph(((plural(len(files), noun) + "  ", Tone.MUTED), *total))
    for position, file in enumerate(files, 1):
        # A file that became a link, or the reverse, is in a patch twice.
        name = (file.path, file.note)
        if blocks:
            blocks[name, "gap"] = GAP
        lines = [line for hunk in file.hunks for line in hunk.lines]
        old = max((line.old or 0 for line in lines), default=0)
        new = max((line.new or 0 for line in lines), default=0)
        number = f"{position}/{len(files)}" if len(files) > 1 else ""
        changed = tally(file.hunks) if lines else ()
        blocks[name] = FileHead(file.path, file.note, number, changed, noun)
        # A new or deleted file has only one side.
        paired = DiffLayout.SIDE_BY_SIDE if side_by_side else DiffLayout.UNIFIED
        layout = paired if old and new else DiffLayout.NEW if new else DiffLayout.OLD
        for index, hunk in enumerate(file.hunks):
            if index or hunk.context:
                blocks[name, index, "head"] = HunkHead(hunk.context)
            blocks[name, index] = Code(file.path, hunk, max(3, len(str(max(old, new)))), layout)
    return blocks
