"""A flow, the work that its trigger finds, and what the trigger may look at."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from pydantic import TypeAdapter

from chernabog_tui.config.machine import Enrolment
from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.errors import UserError, suggest
from chernabog_tui.github.facts import Details, Facts
from chernabog_tui.github.model import Issue, Pull
from chernabog_tui.store.runs import NewRun, RunRecord

if TYPE_CHECKING:
    from chernabog_tui.engine.repo_runtime import RepoRuntime
    from chernabog_tui.engine.runs.live_run import LiveRun

Subject = Issue | Pull | None
S = TypeVar("S", bound=Subject, covariant=True)
_SUBJECT: TypeAdapter[Subject] = TypeAdapter(Pull | Issue | None)


def subject_of(run: NewRun) -> Subject:
    return _SUBJECT.validate_json(run.subject or "null")


@dataclass(frozen=True)
class Work(Generic[S]):
    """Something that a flow could start on."""

    key: str
    """A key that has had its run isn't run again until a person asks for it anew."""
    subject: S
    held: str = ""
    """Why it can't start yet. It shows in the queue with this reason."""
    claim: str | None = field(default=None, kw_only=True)
    stamp: str = field(default="", kw_only=True)
    title: str = field(default="", kw_only=True)
    """For work that has no subject."""

    @property
    def finishing(self) -> bool:
        """It moves a pull request on, and so comes before anything that starts another."""
        return isinstance(self.subject, Pull)

    def as_run(self, repo: str, recipe: str, persona: str | None) -> NewRun:
        item: Subject = self.subject
        return NewRun(
            repo=repo,
            recipe=recipe,
            key=self.key,
            stamp=self.stamp,
            claim=self.claim,
            persona=persona,
            title=item.title if item else self.title or recipe,
            item=item.number if item else None,
            pull=item.number if isinstance(item, Pull) else None,
            subject=item.model_dump_json() if item else None,
        )


@dataclass(frozen=True)
class RepoSnapshot:
    """All that is known of a repo at one tick."""

    facts: Facts
    config: RepoConfig
    enrolment: Enrolment
    memory: Mapping[int, Mapping[str, str]]
    runs: Sequence[RunRecord]
    """Those that aren't settled."""
    now: float
    """By the wall clock, to compare with GitHub's times."""
    wanted: set[int] = field(default_factory=set)

    def details(self, number: int) -> Details:
        """Asking is what gets an item's details polled.

        Until they are, these are empty, and the tick discards the answer and asks again.
        """
        self.wanted.add(number)
        return self.facts.details.get(number) or Details()


@dataclass(frozen=True)
class Schedule:
    name: str
    """The key of each run that it starts is `<name>@<time>`."""
    cron: str


@dataclass(frozen=True)
class Flow:
    name: str
    description: str
    body: Callable[["LiveRun"], Awaitable[None]]
    trigger: Callable[[RepoSnapshot, str], Sequence[Work[Subject]]] | None = None
    """Finds the work of one persona."""
    needs_agent: bool = False
    worktree_roles: tuple[str, ...] = ()
    """The roles that it is known to give a worktree. `{recipe}` in one stands for its name."""
    schedules: tuple[Schedule, ...] = ()
    takes_webhooks: bool = False
    refusal: Callable[[Subject], str] = lambda _: ""
    """Why it can't be started by hand on this, if it can't."""
    accept: Callable[["RepoRuntime", str], Awaitable[Work[Subject]]] | None = None
    """Checks what a person gave it in place of an item, and names that work."""


@dataclass(frozen=True)
class Recipes:
    """A repo's config and flows, loaded from one folder."""

    config: RepoConfig = field(default_factory=RepoConfig)
    flows: Mapping[str, Flow] = field(default_factory=dict)
    folders: tuple[Path, ...] = ()
    """Where `prompts/` and `stages/` are looked for, in order."""
    packages: Mapping[str, Path] = field(default_factory=dict)
    """The folder of the package that each imported flow is from."""
    libraries: Path | None = None
    """Where the packages' own dependencies are installed, for their stages."""

    def seen_from(self, flow: str) -> "Recipes":
        """An imported flow looks in its package too, just after the repo."""
        if flow not in self.packages:
            return self
        return replace(self, folders=(self.folders[0], self.packages[flow], *self.folders[1:]))

    def flow(self, name: str) -> Flow:
        if name not in self.flows:
            raise UserError(f"This repo has no recipe `{name}`. {suggest(name, self.flows)}")
        return self.flows[name]
