"""Reads the sidebar's rows from the store."""

from dataclasses import replace

from chernabog_tui.store import Store
from chernabog_tui.ui.core.overview import Overview
from chernabog_tui.ui.screens.work.sidebar.rows import Row, entry_row, queue_row, run_row

FINISHED_SHOWN = 200


async def read_rows(store: Store, overview: Overview, search: str) -> tuple[Row, ...]:
    """The rows that match the search, from the top of the sidebar to the bottom."""
    # An answer closes its entry and adds a run at once. If that fell between the overview's two
    # reads, it has neither, and the selection would drop to the item's finished run.
    unsettled = {run.id: run for run in (*overview.unsettled, *await store.runs.unsettled())}
    overview = replace(overview, unsettled=tuple(unsettled.values()))
    finished = await store.runs.finished(limit=FINISHED_SHOWN, search=search)
    finished.sort(key=lambda run: run.ended_at or 0, reverse=True)

    runs = {run.id: run for run in (*overview.unsettled, *finished)}
    for missing in {entry.run for entry in overview.inbox} - runs.keys():
        if missing is not None:
            runs[missing] = await store.runs.get(missing)
    started = {(run.repo, run.recipe, run.key) for run in overview.unsettled}
    queue = [
        row
        for repo in overview.repos
        for row in repo.queue
        if (row.repo, row.recipe, row.key) not in started
    ]
    live = [
        *(entry_row(entry, runs[entry.run] if entry.run else None) for entry in overview.inbox),
        *(run_row(run) for run in overview.in_flight if not runs[run.id].settled),
        *map(queue_row, queue),
    ]
    return (*(row for row in live if row.matches(search)), *map(run_row, finished))
