"""The diff pane: files and their hunks in a pager, with jumps between them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial

from textual.strip import Strip

from chernabog_tui.text import plural
from chernabog_tui.ui.diff.code import Code, tally
from chernabog_tui.ui.diff.patch import FileDiff
from chernabog_tui.ui.ink import Ink
from chernabog_tui.ui.pager.blocks import GAP, Block, Words
from chernabog_tui.ui.pager.view import Pager
from chernabog_tui.ui.themes import Spans, Tone


@dataclass(frozen=True)
class FileHead:
    path: str
    note: str
    tally: Spans

    def draw(self, ink: Ink, width: int) -> Sequence[Strip]:
        name = ((self.path, Tone.KEY), (f"  {self.note}" if self.note else "", Tone.MUTED))
        rows = ink.wrapped(name, max(1, width - ink.line(*self.tally).cell_length - 1))
        rows[0] = Strip.join([rows[0], ink.ends((), self.tally, width - rows[0].cell_length)])
        tint = ink.tint(Tone.PLAIN, 0.08)
        return [row.extend_cell_length(width, tint).apply_style(tint) for row in rows]


@dataclass(frozen=True)
class HunkHead:
    context: str

    def draw(self, ink: Ink, width: int) -> Sequence[Strip]:
        context = f" {self.context} " if self.context else ""
        rule = ink.line(("┄┄", Tone.FAINT), (context, Tone.MUTED), ("┄" * width, Tone.FAINT))
        return [rule.crop(0, width)]


class DiffPane(Pager):
    def show_files(self, files: Sequence[FileDiff], notes: Sequence[Block] = ()) -> None:
        blocks: dict[Hashable, Block] = dict(enumerate(notes))
        if len(files) > 1:
            total = tally([hunk for file in files for hunk in file.hunks])
            blocks["total"] = Words(((plural(len(files), "file") + "  ", Tone.MUTED), *total))
        for file in files:
            # A file that became a link, or the reverse, is in a patch twice.
            name = (file.path, file.note)
            if blocks:
                blocks[name, "gap"] = GAP
            blocks[name] = FileHead(file.path, file.note, tally(file.hunks) if file.hunks else ())
            last = max((x.new or x.old or 0 for h in file.hunks for x in h.lines), default=0)
            for number, hunk in enumerate(file.hunks):
                if number or hunk.context:
                    blocks[name, number, "head"] = HunkHead(hunk.context)
                blocks[name, number] = Code(file.path, hunk, digits=max(3, len(str(last))))
        self.show(blocks)

    def handlers(self) -> dict[str, Callable[[], None]]:
        return {
            "next-hunk": partial(self.jump_to_hunk, 1),
            "previous-hunk": partial(self.jump_to_hunk, -1),
            "next-file": partial(self.jump_to_file, 1),
            "previous-file": partial(self.jump_to_file, -1),
        }

    def jump_to_hunk(self, direction: int) -> None:
        # One row up is the head of the hunk or of its file.
        self._jump([top - 1 for top in self.tops_of(Code)], direction)

    def jump_to_file(self, direction: int) -> None:
        self._jump(self.tops_of(FileHead), direction)

    def _jump(self, tops: list[int], direction: int) -> None:
        distances = (top - self.scroll_offset.y for top in tops[::direction])
        self.scroll_rows(next((rows for rows in distances if rows * direction > 0), 0))
