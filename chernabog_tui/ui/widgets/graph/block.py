"""A pager block that shows a drawing, with no selection or keys."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.strip import Strip

from chernabog_tui.store.views.drawings import Drawing
from chernabog_tui.text import plural
from chernabog_tui.ui.core.text_renderer import TextRenderer
from chernabog_tui.ui.core.themes import Tone
from chernabog_tui.ui.widgets.graph.layout import MAX_NODES_INLINE, GraphShape, lay_out
from chernabog_tui.ui.widgets.graph.paint import Painter, spans


@dataclass(frozen=True)
class GraphBlock:
    drawing: Drawing

    def draw(self, renderer: TextRenderer, width: int) -> Sequence[Strip]:
        nodes = {node.id: node for node in self.drawing.nodes}
        if len(nodes) > MAX_NODES_INLINE:
            return [
                renderer.line((f"{plural(len(nodes), 'node')}: too many to show here.", Tone.MUTED))
            ]
        layout = lay_out(GraphShape.of(self.drawing), width)
        painter = Painter(layout, nodes)
        return [
            renderer.line(*spans(painter.row(y), 0, layout.width)) for y in range(layout.height)
        ]
