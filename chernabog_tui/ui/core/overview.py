"""The state that every tab needs: the engine, the repos, the unfinished runs and the inbox."""

from dataclasses import dataclass, field

from chernabog_tui.clock import start_of_day
from chernabog_tui.store import Store
from chernabog_tui.store.inbox import Entry
from chernabog_tui.store.runs import RunRecord
from chernabog_tui.store.views.snapshots import EngineView, RepoView


@dataclass(frozen=True)
class Overview:
    """One reading of the store."""

    repos: tuple[RepoView, ...] = ()
    unsettled: tuple[RunRecord, ...] = ()
    inbox: tuple[Entry, ...] = ()
    engine: EngineView = field(default_factory=EngineView)
    paused: bool = False
    spent_today: float = 0

    @property
    def in_flight(self) -> list[RunRecord]:
        """The unfinished runs that aren't waiting in the inbox."""
        at_gates = {entry.run for entry in self.inbox}
        return [run for run in self.unsettled if run.id not in at_gates]

    @property
    def untrusted(self) -> list[str]:
        """The repos that are blocked until the user trusts their recipes."""
        return [repo.name for repo in self.repos if "`chernabog trust`" in repo.problem]

    @property
    def problems(self) -> list[str]:
        of_repos = [f"{repo.name}: {repo.problem}" for repo in self.repos if repo.problem]
        return [self.engine.problem, *of_repos] if self.engine.problem else of_repos


async def read_overview(store: Store, now: float) -> Overview:
    # Read in the order that work advances. Work that advances meanwhile is seen twice, not missed.
    return Overview(
        repos=tuple(await store.snapshots.repos()),
        unsettled=tuple(await store.runs.unsettled()),
        inbox=tuple(await store.inbox.open()),
        engine=await store.snapshots.engine(),
        paused=await store.settings.paused(),
        spent_today=await store.sessions.spent_since(start_of_day(now)),
    )
