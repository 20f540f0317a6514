"""Tells whether a person is in a run's session, or the run is waiting for one to step in."""

from contextlib import suppress

import psutil

from chernabog_tui.sandbox.process_tree import find
from chernabog_tui.store import Store
from chernabog_tui.store.agents.processes import ProcessRecord
from chernabog_tui.store.inbox import Entry, EntryKind
from chernabog_tui.store.runs import RunRecord

STEPPED_IN = "stepped-in"
"""The name under which an item's memory says that a person has been in one of its sessions."""


async def occupant(store: Store, run: RunRecord) -> ProcessRecord | None:
    """The program that a person runs in the session, or the terminal process about to start it."""
    return next(filter(_lives, await store.attachments.processes(run.repo, run.name)), None)


async def is_taken(store: Store, repo: str, name: str) -> bool:
    return any(map(_lives, await store.attachments.processes(repo, name)))


def _lives(record: ProcessRecord) -> bool:
    with suppress(psutil.Error):
        return (process := find(record)) is not None and process.status() != psutil.STATUS_ZOMBIE
    return False


async def entry_for_person(store: Store, run: RunRecord) -> Entry | None:
    """The open inbox entry at which the run waits for a person to step in or to finish."""
    kinds = (EntryKind.HELD, EntryKind.SESSION, EntryKind.DRAFT)
    entries = await store.inbox.open(run.repo)
    return next((each for each in entries if each.run == run.id and each.kind in kinds), None)
