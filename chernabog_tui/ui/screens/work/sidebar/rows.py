"""The sidebar's rows, and the rule for which row stays selected when they change."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from chernabog_tui.clock import format_duration
from chernabog_tui.store.inbox import Entry
from chernabog_tui.store.runs import RunRecord, Status
from chernabog_tui.store.views.drawings import DrawingNode
from chernabog_tui.store.views.snapshots import QueueRow
from chernabog_tui.text import one_line
from chernabog_tui.ui.core.status_marks import ENTRY_MARKS, STATUS_MARKS
from chernabog_tui.ui.core.themes import Span, Tone


class WorkSection(StrEnum):
    INBOX = "Needs you"
    RUNNING = "Running"
    QUEUE = "Queue"
    FINISHED = "Finished"


@dataclass(frozen=True)
class Row:
    section: WorkSection
    key: Hashable
    repo: str
    item: int | None
    title: str
    run: RunRecord | None = None
    entry: Entry | None = None
    queued: QueueRow | None = None

    @property
    def name(self) -> str:
        title = one_line(self.title)
        return title if self.item is None else f"#{self.item} {title}"

    @property
    def mark(self) -> Span:
        if self.entry:
            return ENTRY_MARKS[self.entry.kind]
        return STATUS_MARKS[self.run.status] if self.run else ("·", Tone.MUTED)

    def note(self, now: float, roomy: bool) -> str:
        """The text at the right end of the row."""
        if entry := self.entry:
            age = format_duration(now - entry.opened_at)
            return f"{entry.kind.replace('-', ' ')} · {age}" if roomy else age
        if (run := self.run) is None:
            return one_line(self.queued.held) if self.queued else ""
        if self.section is WorkSection.FINISHED:
            age = format_duration(now - (run.ended_at or run.started_at))
            return f"{run.recipe} · {run.status} · {age}" if roomy else f"{run.recipe} {age:>3}"
        if run.status.ended:
            return "releasing"
        doing = run.step if run.status is Status.RUNNING else run.detail
        return one_line(doing or run.step or run.detail or run.status)

    @property
    def ties(self) -> frozenset[Hashable]:
        """Keys that this row shares with other rows about the same piece of work."""
        ties: set[tuple[object, ...]] = {("item", self.item)}
        if run := self.run:
            ties |= {("item", run.item), ("item", run.pull), ("claim", run.claim)}
        if work := self.run or self.queued:
            ties.add(("key", work.recipe, work.item, work.key))
        return frozenset((self.repo, *tie) for tie in ties if tie[-1] is not None)

    def matches(self, search: str) -> bool:
        words = [self.repo, self.name]
        if run := self.run:
            words += [run.recipe, run.status, run.step, run.detail, f"#{run.pull or ''}"]
        if self.entry:
            words.append(self.entry.kind)
        if self.queued:
            words += [self.queued.recipe, self.queued.held]
        description = " ".join(words).lower()
        return all(word in description for word in search.lower().split())


def entry_row(entry: Entry, run: RunRecord | None) -> Row:
    key = ("entry", entry.id)
    return Row(WorkSection.INBOX, key, entry.repo, entry.item, entry.title, run=run, entry=entry)


def run_row(run: RunRecord) -> Row:
    section = WorkSection.FINISHED if run.settled else WorkSection.RUNNING
    return Row(section, ("run", run.id), run.repo, run.item, run.title, run=run)


def queue_row(queued: QueueRow) -> Row:
    key = ("queued", queued.repo, queued.recipe, queued.key)
    return Row(WorkSection.QUEUE, key, queued.repo, queued.item, queued.title, queued=queued)


def row_for_node(node: DrawingNode, repo: str, rows: Sequence[Row]) -> Row | None:
    """The first row about a node's work, which may have moved on from its run to a review."""
    own = [row for row in rows if row.run and row.run.id == node.run]
    ties = own[0].ties if own else {(repo, "item", node.item)}
    return next((row for row in rows if row.ties & ties), None)


def follow(row: Row, before: Sequence[Row], after: Sequence[Row], *, pinned: bool) -> Row | None:
    """The row to select in place of `row` after the rows have changed.

    The selection moves from a finished run to whatever continues its work, unless the user `pinned`
    the run by picking it from the finished list.
    """
    same = next((each for each in after if each.key == row.key), None)
    if same and (pinned or same.section is not WorkSection.FINISHED):
        return same
    ties = row.ties
    if related := next((each for each in after if ties & each.ties), None):
        return related
    neighbours = [each for each in after if each.section is row.section]
    if not neighbours:
        return next(iter(after), None)
    keys = [each.key for each in before if each.section is row.section]
    above = set(keys[: keys.index(row.key)])
    return next((each for each in neighbours if each.key not in above), neighbours[-1])
