"""Finds the node that a movement key selects. Every box can be reached."""

from chernabog_tui.ui.widgets.graph.layout import Box, GraphLayout


def vertically(layout: GraphLayout, node: str, direction: int) -> str:
    """The node to select in the next layer: a connected one, or else the nearest."""
    box, depth = layout.boxes[node], layout.layer[node] + direction
    if not 0 <= depth < len(layout.bands):
        return node
    bundles = [port.bundle for port in box.ports if port.bundle and port.on_top == (direction < 0)]

    def distance(other: Box) -> tuple[bool, bool, int]:
        shared = [b for b in bundles if other.node in (b.above if direction < 0 else b.below)]
        return not shared, all(b.dashed for b in shared), abs(other.middle - box.middle)

    return min(layout.bands[depth].boxes, key=distance).node


def sideways(layout: GraphLayout, node: str, direction: int) -> str:
    row = [box.node for box in layout.bands[layout.layer[node]].boxes]
    return row[max(0, min(row.index(node) + direction, len(row) - 1))]


def by_rows(layout: GraphLayout, node: str, rows: int) -> str:
    box = layout.boxes[node]
    band = layout.bands[max(0, layout.depth_at(box.y + rows))]
    return min(band.boxes, key=lambda other: abs(other.middle - box.middle)).node
