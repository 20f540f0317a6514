"""Adds runs to the store, and withdraws the inbox entries that they make obsolete."""

from chernabog_tui.store import Store
from chernabog_tui.store.runs import NewRun, RunRecord


async def add_attempt(store: Store, run: RunRecord, note: str, now: float) -> RunRecord:
    """Add a run of the same work, with a new journal, because a person asked for it."""
    await store.inbox.withdraw_of_run(run.id, "It was retried.", now)
    again = run.model_copy(update={"note": note, "by_hand": True, "parent": None})
    return await add_run(store, again, now)


async def add_run(store: Store, new: NewRun, now: float) -> RunRecord:
    """Store a run, and withdraw what earlier runs on its item left in the inbox."""
    async with store.transaction():
        for earlier in await store.runs.on_claim(new.repo, new.claim) if new.claim else ():
            if earlier.status.ended and earlier.recipe == new.recipe:
                await store.inbox.withdraw_of_run(earlier.id, "It was queued again.", now)
        return await store.runs.add(new, now)
