"""Whether a run is with a person: they are in its session, or it waits for them to come."""

from contextlib import suppress

import psutil

from chernabog_tui.agents.family import find
from chernabog_tui.store import Store
from chernabog_tui.store.inbox import Entry, EntryKind
from chernabog_tui.store.processes import ProcessRecord
from chernabog_tui.store.runs import RunRecord


async def occupant(store: Store, run: RunRecord) -> ProcessRecord | None:
    """The person's program, or else the terminal's process that is about to start it."""
    for record in await store.seats.processes(run.repo, run.name):
        with suppress(psutil.Error):
            if (process := find(record)) and process.status() != psutil.STATUS_ZOMBIE:
                return record
    return None


async def entry_for_person(store: Store, run: RunRecord) -> Entry | None:
    """The open entry at which the run waits for someone to step in, or to be through with it."""
    kinds = (EntryKind.HELD, EntryKind.SESSION, EntryKind.DRAFT)
    entries = await store.inbox.open(run.repo)
    return next((each for each in entries if each.run == run.id and each.kind in kinds), None)
