"""A drawing as a block of a page, to be looked at and no more."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.strip import Strip

from chernabog_tui.store.views.drawings import Drawing
from chernabog_tui.text import plural
from chernabog_tui.ui.graph.layout import AT_ONCE, Shape, lay_out
from chernabog_tui.ui.graph.paint import Painter, spans
from chernabog_tui.ui.ink import Ink
from chernabog_tui.ui.themes import Tone


@dataclass(frozen=True)
class Picture:
    drawing: Drawing

    def draw(self, ink: Ink, width: int) -> Sequence[Strip]:
        nodes = {node.id: node for node in self.drawing.nodes}
        if len(nodes) > AT_ONCE:
            return [ink.line((f"{plural(len(nodes), 'node')}: too many to show here.", Tone.MUTED))]
        layout = lay_out(Shape.of(self.drawing), width)
        painter = Painter(layout, nodes)
        return [ink.line(*spans(painter.row(y), 0, layout.width)) for y in range(layout.height)]
