"""Which pull requests are in a repository's merge queues, and why others were removed."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum

from chernabog_tui.rehearsal.server.records import EventRecord, PullRecord
from chernabog_tui.rehearsal.server.site import QUEUE_BOT, Account, Site
from chernabog_tui.rehearsal.server.tracker import Tracker


class Removal(StrEnum):
    """The reasons for removal that this server gives. GitHub's schema allows any text."""

    MERGED = "merged"
    MANUAL = "manual"
    FAILED_CHECKS = "failed_checks"
    CONFLICT = "merge_conflict"


@dataclass
class QueueEntry:
    id: int
    pull: PullRecord
    enqueuer: Account
    enqueued_at: int
    commit: str | None = None
    """The commit that the base would move to. Set when the entry reaches the front."""
    built_on: str | None = None


@dataclass(frozen=True)
class Departure:
    event: EventRecord
    reason: str
    entry: QueueEntry


class MergeQueue:
    def __init__(self, site: Site, tracker: Tracker) -> None:
        self.entries: dict[PullRecord, QueueEntry] = {}
        """The entries for all base branches, oldest first."""
        self.departures: dict[PullRecord, list[Departure]] = defaultdict(list)
        self.held = False
        self.worker: asyncio.Task[None] | None = None
        self._site = site
        self._tracker = tracker

    def position(self, pull: PullRecord) -> int:
        """The position among the entries with the same base, counted from 1."""
        return [each for each in self.entries if each.base == pull.base].index(pull) + 1

    def add(self, pull: PullRecord, actor: Account) -> QueueEntry:
        self._tracker.record(pull, "added_to_merge_queue", actor)
        self.entries[pull] = QueueEntry(self._site.next_id(), pull, actor, self._site.now())
        return self.entries[pull]

    def remove(self, pull: PullRecord, reason: str, actor: Account = QUEUE_BOT) -> None:
        """Remove an entry. As on GitHub, a merge also records a removal event."""
        if entry := self.entries.pop(pull, None):
            self._tracker.record(pull, "removed_from_merge_queue", actor)
            self.departures[pull].append(Departure(pull.events[-1], reason, entry))
