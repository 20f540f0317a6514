"""Derives the state of a drawing's nodes from a run's steps."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from chernabog_tui.store.runs import RunRecord
from chernabog_tui.store.steps import StepKind, StepRecord, StepState
from chernabog_tui.store.views.drawings import SKIPPED, Drawing, DrawingNode, NodeState

_URGENCY = (NodeState.NEEDS_HUMAN, NodeState.FAILED, NodeState.RUNNING, NodeState.WAITING)


def most_urgent_node(drawing: Drawing) -> str | None:
    return next((n.id for state in _URGENCY for n in drawing.nodes if n.state is state), None)


def steps_by_node(steps: Sequence[StepRecord]) -> Mapping[str, Sequence[StepRecord]]:
    found: dict[str, list[StepRecord]] = defaultdict(list)
    for step in steps:
        found[step.name.partition("/")[0]].append(step)
    return found


def with_progress(drawing: Drawing, run: RunRecord, steps: Sequence[StepRecord]) -> Drawing:
    own = steps_by_node(steps)
    nodes = (_node(n, run, own.get(n.step, ())) if n.step else n for n in drawing.nodes)
    return drawing.model_copy(update={"nodes": tuple(nodes)})


def _node(node: DrawingNode, run: RunRecord, steps: Sequence[StepRecord]) -> DrawingNode:
    note = (steps[-1].summary if steps else "") or node.note
    return node.model_copy(update={"state": _state(run, steps), "note": note})


def _state(run: RunRecord, steps: Sequence[StepRecord]) -> NodeState:
    if not steps:
        return NodeState.SKIPPED if run.status.succeeded else NodeState.PENDING
    under_way = {step.kind for step in steps if step.state is StepState.STARTED}
    if not under_way:
        if steps[-1].state is not StepState.DONE:
            return NodeState.FAILED
        return NodeState.SKIPPED if steps[-1].summary == SKIPPED else NodeState.DONE
    if run.status.ended:
        return NodeState.HELD
    if StepKind.GATE in under_way:
        return NodeState.NEEDS_HUMAN
    return NodeState.WAITING if StepKind.WAIT in under_way else NodeState.RUNNING
