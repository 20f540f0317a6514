"""The line that searches a whole transcript, and the highlighting of matches."""

import asyncio
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from rich.cells import cell_len
from rich.style import Style
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.strip import Strip
from textual.widgets import Input, Label

from chernabog_tui.store.agents.transcript import Transcript
from chernabog_tui.ui.core.text_renderer import TextRenderer
from chernabog_tui.ui.widgets.input_line import InputLine, key_hints
from chernabog_tui.ui.widgets.pager.blocks import Fold, PageBlock

_SHOWN = ("name", "text", "verb", "target", "diff", "detail")
_MARK = Style(reverse=True, bold=True)


def offsets_of(path: Path, words: str) -> list[int]:
    """The byte offset of each event that contains the words, ignoring case."""
    words, transcript = words.lower(), Transcript(path)
    as_stored = json.dumps(words, ensure_ascii=False)[1:-1]
    found, offset = [], 0
    for line in path.read_bytes().splitlines(keepends=True) if path.exists() else ():
        if as_stored in line.decode(errors="replace").lower():  # avoids parsing every event
            texts = (getattr(e, name, "") for e in transcript.read(offset, 1)[0] for name in _SHOWN)
            if any(words in text.lower() for text in texts):
                found.append(offset)
        offset += len(line)
    return found


@dataclass(frozen=True)
class Highlighted:
    """A block shown unfolded, with the search words highlighted."""

    block: PageBlock
    words: str

    def draw(self, renderer: TextRenderer, width: int) -> Sequence[Strip]:
        block = replace(self.block, unfolded=True) if isinstance(self.block, Fold) else self.block
        return [self._mark(row) for row in block.draw(renderer, width)]

    def first_row(self, renderer: TextRenderer, width: int) -> int:
        rows = enumerate(self.draw(renderer, width))
        return next((y for y, row in rows if self.words.lower() in row.text.lower()), 0)

    def _mark(self, row: Strip) -> Strip:
        text = row.text
        for match in re.finditer(re.escape(self.words), text, re.IGNORECASE):
            start, end = cell_len(text[: match.start()]), cell_len(text[: match.end()])
            marked = row.crop(start, end).apply_style(_MARK)
            row = Strip.join([row.crop(0, start), marked, row.crop(end)])
        return row


class FindLine(InputLine):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "go(-1)"),
        Binding("down", "go(1)"),
        Binding("escape", "leave", priority=True),
    ]
    hints = key_hints(("enter ↑", "earlier"), ("↓", "later"), ("esc", "stay here"))

    @dataclass
    class Found(Message):
        path: Path
        offset: int
        words: str

    def __init__(self) -> None:
        super().__init__("find")
        self._count = Label(id="count")
        self._path = Path()
        self._at: int | None = None

    def compose(self) -> ComposeResult:
        yield from (*super().compose(), self._count)

    def look_in(self, path: Path) -> None:
        self._path, self._at = path, None
        self._input.clear()
        self.start()

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._at = None
        self._count.update("")

    async def on_input_submitted(self) -> None:
        await self.action_go(-1)

    async def action_go(self, direction: int) -> None:
        """Go to the next or previous match, starting from the end and wrapping around.

        The transcript may have grown, so it is searched again each time.
        """
        if not (words := self.text):
            return
        if not (offsets := await asyncio.to_thread(offsets_of, self._path, words)):
            self._count.update("no match")
            return
        if self._at in offsets:
            index = (offsets.index(self._at) + direction) % len(offsets)
        else:
            index = len(offsets) - 1 if direction < 0 else 0
        self._at = offsets[index]
        self._count.update(f"{index + 1} of {len(offsets)}")
        self.post_message(self.Found(self._path, self._at, words))
