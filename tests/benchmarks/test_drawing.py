"""What a drawing and an edit cost as a graph grows."""

import random
import time

import pytest

from chernabog_tui.config import yamledit
from chernabog_tui.store.views.drawings import Drawing, DrawingEdge, DrawingNode
from chernabog_tui.ui.screens.graph_editor import edits
from chernabog_tui.ui.screens.graph_editor.graph_file import GraphFile
from chernabog_tui.ui.widgets.graph.layout import GraphShape, lay_out
from chernabog_tui.ui.widgets.graph.paint import Painter, spans

pytestmark = pytest.mark.benchmark


def pairs(size):
    """Each node follows one or two of the eight before it."""
    dice = random.Random(1)
    before = ((n, range(max(0, n - 8), n)) for n in range(1, size))
    return [(m, n) for n, near in before for m in set(dice.choices(near, k=dice.choice([1, 2])))]


def milliseconds(work):
    start = time.process_time()
    result = work()
    return (time.process_time() - start) * 1000, result


@pytest.mark.parametrize("size", [30, 1000])
def test_a_drawing_is_laid_out_once_and_painted_by_the_row(figure, size):
    nodes = {
        str(n): DrawingNode(id=str(n), title=f"Task number {n}", note="auto") for n in range(size)
    }
    edges = [DrawingEdge(source=str(source), target=str(target)) for source, target in pairs(size)]
    shape = GraphShape.of(Drawing(nodes=list(nodes.values()), edges=edges))
    took, layout = milliseconds(lambda: lay_out(shape, 120))
    figure(f"Laying out {size:,} nodes", took, "ms of CPU", under=size * 3)
    painter = Painter(layout, nodes, "9")
    took, _ = milliseconds(lambda: [spans(painter.row(y), 0, 120) for y in range(48)])
    figure(f"Painting a screen of {size:,} nodes", took, "ms of CPU", under=50)


@pytest.mark.parametrize("size", [30, 1000])
def test_an_edit_rewrites_and_checks_the_file(figure, tmp_path, size):
    nodes = [{"id": f"n{n}", "type": "action", "config": {"command": "make"}} for n in range(size)]
    edges = [{"from": f"n{a}@control-out", "to": f"n{b}@control-in"} for a, b in pairs(size)]
    (path := tmp_path / "large.yaml").write_text(yamledit.block({"nodes": nodes, "edges": edges}))
    file = GraphFile(path, ())
    took, _ = milliseconds(lambda: file.change(edits.remove_node(file.now.data, "n9")))
    assert len(file.now.reading.graph.nodes) == size - 1
    figure(f"An edit of a graph of {size:,} nodes", took, "ms of CPU", under=size * 6)
