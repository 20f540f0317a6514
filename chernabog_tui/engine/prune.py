"""Removes the folders of work that is over."""

import logging

from chernabog_tui.engine.flow import View
from chernabog_tui.engine.station import Station
from chernabog_tui.engine.triggers import claims_in_hand
from chernabog_tui.worktrees.git import GitError
from chernabog_tui.worktrees.worktree import remove_worktree

log = logging.getLogger(__name__)


async def prune_worktrees(station: Station, view: View) -> None:
    """A worktree, named `<claim>` or `<claim>.<use>`, lasts while an item of its claim is open."""
    shared, runs = station.shared, station.shared.store.runs
    folders = sorted(shared.home.worktree(station.name, "*").parent.glob("*"))
    if not folders:
        return
    needed = {shared.policy.work_for(i).claim for i in view.facts.items.values() if i.is_open}
    needed |= {run.claim or f"run-{run.id}" for run in await runs.unsettled(station.name)}
    needed |= claims_in_hand(station, view)
    for folder in folders:
        if (claim := folder.name.partition(".")[0]) in needed:
            continue
        clone = await station.clone(station.persona_for(), patient=False)
        try:
            saved = await remove_worktree(clone, folder)
        except (GitError, OSError) as error:
            log.debug("%s is left as it is: %s", folder, error)
            continue
        users = [r for r in await runs.on_claim(station.name, claim) if r.worktree == str(folder)]
        if saved:
            log.info("the work in %s is saved as %s", folder, saved)
            for run in users:
                await runs.update(run.id, saved_ref=saved)
