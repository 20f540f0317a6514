"""The editor's canvas, where the user can drag a new edge out of a port."""

from dataclasses import dataclass

from textual import events
from textual.geometry import Offset
from textual.message import Message

from chernabog_tui.ui.core.themes import Tone
from chernabog_tui.ui.widgets.graph.canvas import Canvas
from chernabog_tui.ui.widgets.graph.layout import BoxPort
from chernabog_tui.ui.widgets.graph.paint import Cells


class EditorCanvas(Canvas):
    @dataclass
    class Dragged(Message):
        start: BoxPort
        node: str | None
        """The node that the edge was dropped on, or None for empty space."""
        end: BoxPort | None
        both: bool

    _start: BoxPort | None = None
    _pointer = Offset()

    def _anchor(self, port: BoxPort) -> Offset:
        box = self.placed.boxes[port.node]
        return Offset(port.x, box.y if port.on_top else box.y + box.height - 1)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1 and (port := self.placed.port_at(*self.cell_under(event))):
            self._start, self._pointer = port, self._anchor(port)
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._start:
            x, y = event.screen_offset
            left, top, right, bottom = self.scrollable_content_region.corners
            self.scroll_relative(
                (x >= right) - (x < left), (y >= bottom) - (y < top), animate=False
            )
            self._pointer = self.cell_under(event)
            self.refresh()

    def on_mouse_up(self, event: events.MouseUp) -> None:
        if (start := self._start) is None:
            return
        self._start = None
        self.release_mouse()
        self.refresh()
        cell = self.cell_under(event)
        box = self.placed.box_at(*cell)
        if self.region.contains_point(event.screen_offset) and not (box and box.node == start.node):
            # Many terminals use shift+drag to select text, so ctrl and meta work too.
            both = event.shift or event.ctrl or event.meta
            self.post_message(
                self.Dragged(start, box.node if box else None, self.placed.port_at(*cell), both)
            )

    def cells(self, y: int) -> Cells:
        """The cells of a row, including the edge being dragged, which passes behind the boxes."""
        cells = super().cells(y)
        if self._start is None or self._start.node not in self.placed.boxes:
            return cells
        anchor, pointer = self._anchor(self._start), self._pointer
        trail = [anchor.x] if min(anchor.y, pointer.y) < y < max(anchor.y, pointer.y) else []
        if y == pointer.y:
            trail = [*range(min(anchor.x, pointer.x), max(anchor.x, pointer.x) + 1)]
        for x in trail:
            if not self.placed.box_at(x, y):
                cells[x] = "●" if (x, y) == pointer else "·", Tone.SPECIAL
        if self.placed.box_at(*pointer) and (end := self.placed.port_at(*pointer)):
            cells |= {end.x: ("●", Tone.SPECIAL)} if y == pointer.y else {}
        return cells
