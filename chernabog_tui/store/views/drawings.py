"""The diagram of a run: a proposed plan, an epic's tasks, or a graph recipe's nodes."""

from enum import StrEnum

from chernabog_tui.store.database import Record, Table

SKIPPED = "skipped"
"""The summary of a step whose node was on a branch not taken."""


class NodeState(StrEnum):
    PLAIN = "plain"
    """No state to show: the node is a proposed task, or never executes."""
    PENDING = "pending"
    HELD = "held"
    RUNNING = "running"
    WAITING = "waiting"
    NEEDS_HUMAN = "needs-human"
    DONE = "done"
    FAILED = "failed"
    SKIPPED = "skipped"


class DrawingNode(Record):
    id: str
    title: str
    state: NodeState = NodeState.PLAIN
    note: str = ""
    """A few words under the title, such as `PR #12 · layer 2`."""
    body: str = ""
    """Markdown, shown while the node is selected."""
    step: str | None = None
    """The step, or scope of steps, that the node's state is read from.

    This way the drawing isn't rewritten as the run progresses.
    """
    run: int | None = None
    """The child run that does the node's work."""
    item: int | None = None


class DrawingEdge(Record):
    source: str
    target: str
    dashed: bool = False
    label: str = ""


class Drawing(Record):
    nodes: tuple[DrawingNode, ...]
    edges: tuple[DrawingEdge, ...] = ()


class Drawings(Table):
    async def of(self, run: int) -> Drawing | None:
        view = await self.db.value("SELECT view FROM drawings WHERE run = ?", run)
        return Drawing.model_validate_json(view) if view else None

    async def publish(self, run: int, drawing: Drawing) -> None:
        """Store the drawing. If it is unchanged, nothing is written and no viewer refreshes."""
        await self.db.put("drawings", "view", run, drawing.model_dump_json(exclude_defaults=True))
