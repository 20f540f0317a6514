"""The list of a repo's symbols. There can be many thousands, so only visible rows are drawn."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from itertools import chain, islice
from pathlib import Path

from textual import events
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from chernabog_tui.skills.symbols.symbol import FILE_KIND, Symbol
from chernabog_tui.skills.symbols.symbol_index import symbols_of
from chernabog_tui.ui.core.text_renderer import renderer_for
from chernabog_tui.ui.core.themes import Tone

FILES_AT_ONCE = 40


async def read_symbols(root: Path) -> AsyncIterator[list[Symbol]]:
    """Yield symbols a few files at a time, so that the list fills early and can be cancelled."""
    files = symbols_of(root)
    while found := await asyncio.to_thread(list, chain.from_iterable(islice(files, FILES_AT_ONCE))):
        yield found


class SymbolList(ScrollView, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self.picked: dict[str, Symbol] = {}
        """The picked symbols by label, in the order that they were picked."""
        self.found: list[Symbol] = []
        self._all: list[tuple[str, Symbol]] = []
        self._words: list[str] = []
        self._index = 0

    @property
    def total(self) -> int:
        return len(self._all)

    @property
    def symbol(self) -> Symbol | None:
        return self.found[self._index] if self.found else None

    def add(self, symbols: Sequence[Symbol]) -> None:
        new = [(f"{each.label} {each.kind}".lower(), each) for each in symbols]
        self._all += new
        self._show(self.found + self._matching(new))

    def search(self, text: str) -> None:
        if (words := text.lower().split()) != self._words:
            self._words = words
            self._show(self._matching(self._all))
            self._go_to(0)

    def _matching(self, rows: list[tuple[str, Symbol]]) -> list[Symbol]:
        for word in self._words:
            rows = [row for row in rows if word in row[0]]
        return [symbol for _, symbol in rows]

    def _show(self, found: list[Symbol]) -> None:
        self.found, self.virtual_size = found, Size(0, len(found))
        self.refresh()

    def toggle(self) -> None:
        if symbol := self.symbol:
            self._toggle([symbol])
            self.step(1)

    def toggle_all(self) -> None:
        self._toggle(self.found)

    def _toggle(self, symbols: Sequence[Symbol]) -> None:
        these = {each.label: each for each in symbols}
        if these.keys() <= self.picked.keys():
            self.picked = {label: s for label, s in self.picked.items() if label not in these}
        else:
            self.picked |= these
        self.refresh()

    def step(self, direction: int) -> None:
        self._go_to(self._index + direction)

    def scroll_pages(self, pages: int) -> None:
        self.step(pages * self.size.height)

    def scroll_to_edge(self, direction: int) -> None:
        self.step(direction * len(self.found))

    def _go_to(self, index: int) -> None:
        self._index = index = max(0, min(index, len(self.found) - 1))
        top = min(index, max(self.scroll_offset.y, index - self.size.height + 1))
        self.scroll_to(y=top, animate=False, force=True)
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := self.scroll_offset.y + offset.y) < len(self.found):
            self._go_to(index)
            self._toggle([self.found[index]])

    def render_line(self, y: int) -> Strip:
        renderer, style = renderer_for(self.app.theme), self.rich_style
        index, width = self.scroll_offset.y + y, self.scrollable_content_region.width
        if index >= len(self.found):
            return Strip.blank(width, style)
        symbol, margin = self.found[index], " "
        if index == self._index:
            style, margin = style + renderer.tint(Tone.ACTIVE, 0.2), "▌"
        box = ("[x] ", Tone.GOOD) if symbol.label in self.picked else ("[ ] ", Tone.MUTED)
        space = width - len("▌[ ]  ")
        if symbol.kind == FILE_KIND:
            name, place = _tail(symbol.path, space - len(" file")), "file"
        else:
            name, place = symbol.name, _tail(symbol.path, space - len(symbol.name) - 1)
        row = renderer.ends((box, (name, Tone.PLAIN)), ((place, Tone.MUTED),), width - 2)
        strip = Strip.join([renderer.line((margin, Tone.ACTIVE)), row])
        return strip.apply_style(style).adjust_cell_length(width, style)


def _tail(path: str, space: int) -> str:
    """Shorten a path by dropping leading folders until it fits."""
    while len(path) > space and "/" in path:
        path = path.partition("/")[2]
    return path
