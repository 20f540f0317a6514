"""Everything the top bar and the left column show, as read from the store."""

from dataclasses import dataclass, field

from chernabog_tui.clock import start_of_day
from chernabog_tui.store import Store
from chernabog_tui.store.board import EngineView, RepoView
from chernabog_tui.store.inbox import Entry
from chernabog_tui.ui.work.rows import Row, entry_row, queue_row, run_row

FINISHED_SHOWN = 200


@dataclass(frozen=True)
class Overview:
    rows: tuple[Row, ...] = ()
    """Those that match the search, from the top of the column to its foot."""
    inbox: tuple[Entry, ...] = ()
    in_flight: int = 0
    repos: tuple[RepoView, ...] = ()
    engine: EngineView = field(default_factory=EngineView)
    paused: bool = False
    spent_today: float = 0

    @property
    def problems(self) -> list[str]:
        of_repos = [f"{repo.name}: {repo.problem}" for repo in self.repos if repo.problem]
        return [self.engine.problem, *of_repos] if self.engine.problem else of_repos


async def read_overview(store: Store, search: str, now: float) -> Overview:
    # Read in the order that work moves, so that what moves meanwhile is seen twice, not missed.
    repos = await store.board.repos()
    unsettled = await store.runs.unsettled()
    inbox = await store.inbox.open()
    finished = await store.runs.finished(limit=FINISHED_SHOWN, search=search)
    finished.sort(key=lambda run: run.ended_at or 0, reverse=True)

    runs = {run.id: run for run in (*unsettled, *finished)}
    at_gates = {entry.run for entry in inbox}
    for missing in at_gates - runs.keys():
        if missing is not None:
            runs[missing] = await store.runs.get(missing)
    running = [run for run in unsettled if run.id not in at_gates and not runs[run.id].settled]
    started = {(run.repo, run.recipe, run.key) for run in unsettled}
    queue = [
        row
        for repo in repos
        for row in repo.queue
        if (row.repo, row.recipe, row.key) not in started
    ]
    live = [
        *(entry_row(entry, runs[entry.run] if entry.run else None) for entry in inbox),
        *map(run_row, running),
        *map(queue_row, queue),
    ]
    return Overview(
        rows=(*(row for row in live if row.matches(search)), *map(run_row, finished)),
        inbox=tuple(inbox),
        in_flight=len(running),
        repos=tuple(repos),
        engine=await store.board.engine(),
        paused=await store.settings.paused(),
        spent_today=await store.sessions.spent_since(start_of_day(now)),
    )
