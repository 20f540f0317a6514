"""What is drawn is the graph: read back from its characters, as a person would follow the lines."""

import random
from itertools import pairwise

import pytest
from rich.cells import cell_len

from chernabog_tui.store.views.drawings import Drawing, DrawingEdge, DrawingNode
from chernabog_tui.ui.core.themes import Tone
from chernabog_tui.ui.widgets.graph import navigation
from chernabog_tui.ui.widgets.graph.edge_bundles import EdgeBundle
from chernabog_tui.ui.widgets.graph.layout import GraphShape, lay_out
from chernabog_tui.ui.widgets.graph.paint import Painter, spans
from chernabog_tui.ui.widgets.graph.tracks import DOWN, LEFT, RIGHT, UP, Wire, arms, lay_tracks

N, S, W, E = (0, -1), (0, 1), (-1, 0), (1, 0)
WAYS = {
    **dict.fromkeys("│┆", (N, S)),
    **dict.fromkeys("─╌", (W, E)),
    "╭": (S, E),
    "╮": (S, W),
    "╰": (N, E),
    "╯": (N, W),
    "├": (N, S, E),
    "┤": (N, S, W),
    "┬": (S, W, E),
    "┴": (N, W, E),
    "┼": (N, S, W, E),
}


def graph(edges, *lone):
    """From `ab` for a solid edge, `a.b` for a dashed one, and `ab:label`."""
    made = [
        DrawingEdge(source=ends[0], target=ends[-1], dashed="." in ends, label=label)
        for ends, _, label in (edge.partition(":") for edge in edges.split())
    ]
    names = dict.fromkeys([*(end for edge in made for end in (edge.source, edge.target)), *lone])
    return Drawing(nodes=[DrawingNode(id=name, title=name) for name in names], edges=made)


def drawn(drawing, space=80, selected=None):
    layout = lay_out(GraphShape.of(drawing), space)
    painter = Painter(layout, {node.id: node for node in drawing.nodes}, selected)
    return layout, [spans(painter.row(y), 0, layout.width) for y in range(layout.height)]


def text_of(rows):
    return ["".join(text for text, _ in row) for row in rows]


def followed(layout, lines):
    """The edges that a reader finds, following every line from each port in any direction."""
    found = set()
    for box in layout.boxes.values():
        for y, way, port in ((box.y + box.height - 1, S, "┬"), (box.y, N, "┴")):
            for x in (x for x in range(box.x, box.x + box.width) if lines[y][x] == port):
                label = lines[y][x + 1 :].partition(" ")[0] if lines[y][x + 1].isalpha() else ""
                found |= {
                    DrawingEdge(source=box.node, target=target, dashed=dashed, label=label)
                    for target, dashed in _arrows(layout, lines, x, y, way)
                }
    return found


def _arrows(layout, lines, x, y, way):
    seen, ahead, strokes, arrows = set(), [(x, y, way)], set(), set()
    while ahead:
        x, y, (dx, dy) = ahead.pop()
        x, y = x + dx, y + dy
        if (x, y, dx, dy) in seen:
            continue
        seen.add((x, y, dx, dy))
        glyph = lines[y][x]
        if box := layout.box_at(x, y):
            assert glyph in "▼▽▲△┬┴", "a line runs into a box"
            arrows |= {(box.node, glyph in "▽△")} if glyph in "▼▽▲△" else set()
        elif dx and glyph in "│┆":
            ahead.append((x, y, (dx, dy)))  # it passes behind
        else:
            assert (-dx, -dy) in WAYS[glyph], "a line ends in the air"
            strokes.add(glyph)
            ahead += [(x, y, way) for way in WAYS[glyph] if way != (-dx, -dy)]
    assert all(not strokes & set("│─" if dashed else "┆╌") for _, dashed in arrows)
    return arrows


def random_graph(dice, *, cycles):
    count = dice.randint(2, 22)
    edges = set()
    for _ in range(dice.randint(1, 2 * count)):
        ends = dice.sample(range(count), 2)
        source, target = ends if cycles and dice.random() < 0.1 else sorted(ends)
        dashed = dice.random() < 0.3
        label = "" if dashed or cycles else dice.choice(["", "", "", "yes", "no"])
        edges.add((str(source), str(target), dashed, label))
    nodes = [DrawingNode(id=str(n), title="x" * dice.randint(1, 40)) for n in range(count)]
    dice.shuffle(nodes)
    made = [
        DrawingEdge(source=s, target=t, dashed=d, label=label) for s, t, d, label in sorted(edges)
    ]
    return Drawing(nodes=nodes, edges=made)


@pytest.mark.parametrize("cycles", [False, True])
def test_following_the_lines_finds_every_edge_and_no_other(cycles):
    for seed in range(25):
        dice = random.Random(seed)
        drawing = random_graph(dice, cycles=cycles)
        layout, rows = drawn(drawing, dice.choice([40, 80, 160]))
        lines = text_of(rows)
        assert followed(layout, lines) == set(drawing.edges), "\n".join([f"seed {seed}", *lines])


def test_two_lines_that_swap_columns_stay_apart():
    one, other = EdgeBundle({}, (), dashed=False), EdgeBundle({}, (), dashed=False)
    wires = [Wire(one, {0: "a"}, {4: "d"}), Wire(other, {4: "b"}, {0: "c"})]
    for track in range(lay_tracks(wires)):
        first, second = (arms(wire, track) for wire in wires)
        for x in first.keys() & second.keys():
            assert {first[x], second[x]} == {UP | DOWN, LEFT | RIGHT}


def test_the_keys_reach_every_node():
    layout, _ = drawn(drawing := random_graph(random.Random(5), cycles=True), 44)
    reached = {drawing.nodes[0].id}
    for _ in drawing.nodes:
        steps = [
            (move, way) for move in (navigation.vertically, navigation.sideways) for way in (1, -1)
        ]
        reached |= {move(layout, node, way) for node in reached for move, way in steps}
    assert reached == {node.id for node in drawing.nodes}


def test_a_branch_and_its_join_take_one_row_of_lines_each():
    _, rows = drawn(graph("ab:yes ac:no bd cd"))
    assert [line.rstrip() for line in text_of(rows)] == [
        "  ╭─────────────╮",
        "  │ a           │",
        "  ╰─┬yes ──┬no ─╯",
        "    │      ╰──╮",
        "╭───▼───╮ ╭───▼───╮",
        "│ b     │ │ c     │",
        "╰───┬───╯ ╰───┬───╯",
        "    ╰────┬────╯",
        "     ╭───▼───╮",
        "     │ d     │",
        "     ╰───────╯",
    ]


def test_lines_that_need_not_cross_do_not():
    _, rows = drawn(graph("ad be cf ae bf dg fg"), 120)
    assert not any("─│" in line or "│─" in line for line in text_of(rows))


def test_independent_nodes_wrap_to_stay_within_the_pane():
    layout, _ = drawn(
        graph("", *(f"A task with quite a long title, number {n}" for n in range(12))), 42
    )
    assert layout.width <= 42


def test_only_the_selections_own_edges_stand_out():
    layout, rows = drawn(graph("ab ac"), selected="b")
    arrows = rows[layout.boxes["b"].y]
    assert [tone for text, tone in arrows if "▼" in text] == [Tone.KEY, Tone.MUTED]
    assert "┏━━━▼━━━┓" in text_of([arrows])[0]


@pytest.mark.parametrize(
    "title",
    ["[/] x [b +", "[bug] 日本語 🎉" * 9, "a\x1b[2J\nb\u202e\tc", "e\u0301" * 50, "\u200b", ""],
)
def test_any_text_stays_inside_its_box(title):
    nodes = [DrawingNode(id=name, title=title, note=title, state="done") for name in "abc"]
    edges = [
        DrawingEdge(source="a", target=name, label=title) for name in ("b", "c", "a", "nowhere")
    ]
    layout, rows = drawn(Drawing(nodes=nodes, edges=edges), 44)
    lines = text_of(rows)
    assert {cell_len(line) for line in lines} == {layout.width}
    assert sum(line.count("✓") for line in lines) == 3
    assert not set("".join(lines)) & set("\x1b\n\t\u202e")


def test_a_note_that_no_run_changes_is_shown_whole():
    _, rows = drawn(Drawing(nodes=[DrawingNode(id="a", title="a", note="skill explain-symbol")]))
    assert "skill explain-symbol" in "".join(text_of(rows))


def test_a_thousand_nodes_that_all_feed_the_last_share_one_line():
    names = [str(n) for n in range(1000)]
    edges = [DrawingEdge(source=a, target=b) for a, b in pairwise(names)]
    edges += [DrawingEdge(source=name, target="999", dashed=True) for name in names[:-1]]
    layout = lay_out(
        GraphShape.of(Drawing(nodes=[DrawingNode(id=n, title=n) for n in names], edges=edges)), 80
    )
    assert (layout.left_out, max(len(band.lanes) for band in layout.bands)) == (0, 1)
