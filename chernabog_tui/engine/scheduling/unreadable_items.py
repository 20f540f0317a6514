"""Holds back the items that couldn't be read from GitHub, and shows them in the queue."""

from collections.abc import Sequence
from dataclasses import replace

from chernabog_tui.engine.scheduling.admission import Candidate
from chernabog_tui.engine.work import RepoSnapshot
from chernabog_tui.github.facts import Facts
from chernabog_tui.store.views.snapshots import QueueRow


def hold(candidate: Candidate, facts: Facts) -> Candidate:
    """Hold a candidate whose item couldn't be read, since its trigger saw only empty details."""
    subject = candidate.work.subject
    if subject and (why := facts.faults.get(subject.number)):
        return replace(candidate, work=replace(candidate.work, held=why), held=why)
    return candidate


def rows(repo: str, view: RepoSnapshot, queued: Sequence[QueueRow]) -> list[QueueRow]:
    """A queue row for each unreadable item that neither the queue nor a run already shows."""
    shown = {row.item for row in queued} | {n for run in view.runs for n in (run.item, run.pull)}
    return [
        QueueRow(
            repo=repo,
            recipe="",
            key=f"unreadable-{number}",
            item=number,
            title=item.title if (item := view.facts.items.get(number)) else f"#{number}",
            held=why,
        )
        for number, why in sorted(view.facts.faults.items())
        if number not in shown
    ]
