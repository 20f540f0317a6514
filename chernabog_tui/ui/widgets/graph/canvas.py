"""The widget that shows a drawing and tracks the selected node."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from textual import events, on
from textual.geometry import Offset, Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from chernabog_tui.store.views.drawings import Drawing, DrawingNode
from chernabog_tui.ui.core.text_renderer import renderer_for
from chernabog_tui.ui.core.themes import Tone
from chernabog_tui.ui.core.view import Handler
from chernabog_tui.ui.widgets.graph import navigation
from chernabog_tui.ui.widgets.graph.layout import (
    MAX_NODES_INLINE,
    BoxPort,
    GraphLayout,
    GraphShape,
    lay_out,
)
from chernabog_tui.ui.widgets.graph.paint import Cells, Painter, spans

_NOTHING = GraphShape.of(Drawing(nodes=()))


class Canvas(ScrollView, can_focus=False):
    DEFAULT_CSS = """
    Canvas {
        overflow: auto auto;
        scrollbar-gutter: stable;
        scrollbar-size: 1 1;
    }
    """

    @dataclass
    class Picked(Message):
        """The user has clicked a node."""

        twice: bool

    def __init__(self) -> None:
        super().__init__()
        self.placed = lay_out(_NOTHING, 0)
        self.selected: str | None = None
        self._marked = True
        self._shown: dict[str, DrawingNode] = {}
        self._painter = Painter(self.placed, {})
        self._shape = _NOTHING
        self._laid_out_for = (_NOTHING, 0)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.refresh())

    def show(self, drawing: Drawing, loose: Sequence[BoxPort] = ()) -> None:
        """Show a drawing. `loose` lists unconnected ports that should be drawn too."""
        self._shown = {node.id: node for node in drawing.nodes}
        self._shape = GraphShape.of(drawing, loose)
        if self.selected not in self._shown:
            self.selected = next(iter(self._shown), None)
        self._fit()

    def select(self, node: str | None) -> None:
        if node != self.selected and node in self._shown:
            self.selected = node
            self._repaint()
            self._reveal()

    def mark(self, marked: bool) -> None:
        """Show or hide the selection. It is shown only while the keys act on the canvas."""
        if marked != self._marked:
            self._marked = marked
            self._repaint()

    def handlers(self) -> dict[str, Handler]:
        page, whole = self.size.height, self.placed.height
        return {
            action: partial(self._move, move, amount)
            for action, (move, amount) in {
                "down": (navigation.vertically, 1),
                "up": (navigation.vertically, -1),
                "right": (navigation.sideways, 1),
                "left": (navigation.sideways, -1),
                "page-down": (navigation.by_rows, page),
                "page-up": (navigation.by_rows, -page),
                "bottom": (navigation.by_rows, whole),
                "top": (navigation.by_rows, -whole),
            }.items()
        }

    def _move(self, move: Callable[[GraphLayout, str, int], str], amount: int) -> None:
        if self.selected and self.selected in self.placed.boxes:
            self.select(move(self.placed, self.selected, amount))
            self._reveal()

    @on(events.Resize)
    @on(events.Show)
    def _fit(self) -> None:
        wanted = self._shape, self.scrollable_content_region.width
        if wanted[1] > 0 and wanted != self._laid_out_for:
            self._laid_out_for = wanted
            self.workers.cancel_group(self, "layout")
            if len(self._shown) <= MAX_NODES_INLINE:
                self._adopt(lay_out(*wanted))
            else:
                self.run_worker(self._lay_out_on_thread(*wanted), group="layout")
        self._repaint()

    @on(events.Resize)
    def _resized(self) -> None:
        self._reveal()

    async def _lay_out_on_thread(self, shape: GraphShape, space: int) -> None:
        self._adopt(await asyncio.to_thread(lay_out, shape, space))

    def _adopt(self, layout: GraphLayout) -> None:
        self.placed = layout
        self.virtual_size = Size(layout.width, layout.height)
        self._repaint()
        self._reveal()
        self.call_after_refresh(self._reveal)  # a scrollbar may have come or gone

    def _repaint(self) -> None:
        # While a slow layout is computed, keep showing the previous layout and its nodes.
        nodes = {n: self._shown.get(n) or self._painter.nodes[n] for n in self.placed.boxes}
        painter = Painter(self.placed, nodes, self.selected if self._marked else None)
        if painter != self._painter:
            self._painter = painter
            self.refresh()

    def _reveal(self) -> None:
        if box := self.placed.boxes.get(self.selected or ""):
            view = self.scrollable_content_region.size
            spare = max(0, view.width - box.width) // 4, max(0, view.height - box.height) // 3
            around = Region(box.x, box.y, box.width, box.height).grow(spare[::-1] * 2)
            self.scroll_to_region(around, animate=False, force=True, immediate=True)

    @property
    def origin(self) -> Offset:
        """The drawing's cell at the top left of the widget. A narrow drawing is centred."""
        spare = max(0, self.scrollable_content_region.width - self.placed.width)
        return self.scroll_offset - Offset(spare // 2, 0)

    def cell_under(self, event: events.MouseEvent) -> Offset:
        return event.screen_offset - self.content_region.offset + self.origin

    def on_click(self, event: events.Click) -> None:
        if box := self.placed.box_at(*self.cell_under(event)):
            self.selected = box.node  # without scrolling, or a second click would land elsewhere
            self._repaint()
            self.post_message(self.Picked(twice=event.chain > 1))

    def cells(self, y: int) -> Cells:
        return self._painter.row(y)

    def render_line(self, y: int) -> Strip:
        width, renderer = self.scrollable_content_region.width, renderer_for(self.app.theme)
        left, top = self.origin
        if self._shown and not self.placed.boxes:
            strip = renderer.line(("" if y else " Drawing…", Tone.MUTED))
        else:
            start = min(left, 0)  # a title cut by the left edge starts further left
            row = spans(self.cells(top + y), start, left + width)
            strip = renderer.line(*row).crop(left - start, left - start + width)
        return strip.apply_style(self.rich_style).adjust_cell_length(width, self.rich_style)
