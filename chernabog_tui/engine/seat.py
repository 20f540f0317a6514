"""Whether a person is in a session. While one is, nothing else works on its item."""

from contextlib import suppress

import psutil

from chernabog_tui.agents.family import find
from chernabog_tui.store import Store
from chernabog_tui.store.processes import ProcessRecord


async def occupant(store: Store, repo: str, name: str) -> ProcessRecord | None:
    """The person's program, or else the terminal's process that is about to start it."""
    for record in await store.seats.processes(repo, name):
        with suppress(psutil.Error):
            if (process := find(record)) and process.status() != psutil.STATUS_ZOMBIE:
                return record
    return None
