"""Follows the checks of the branches that work merges into, and finds what turned one red."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.engine.queries import Query, Sources
from chernabog_tui.github import base_commits
from chernabog_tui.github.base_commits import RECENT_SECONDS, CheckedCommit
from chernabog_tui.github.checks import Check
from chernabog_tui.github.model import Pull
from chernabog_tui.github.polling import listings
from chernabog_tui.github.polling.poller import SWEEP_SECONDS
from chernabog_tui.github.repository import Repository
from chernabog_tui.policy import memory, red_base
from chernabog_tui.sdk.facts.base_checks import MAX_ANCESTORS
from chernabog_tui.sdk.support.ci_logs import failure_logs
from chernabog_tui.store.check_state import CheckState

FOLLOW_SECONDS = 24 * 3600
"""How long after a merge a branch other than the default one is followed."""


@dataclass(frozen=True)
class MergedInto(Query[frozenset[str]]):
    """The branches that items have lately merged into, and those that the inbox calls red."""

    async def read(self, sources: Sources, last: frozenset[str] | None) -> frozenset[str]:
        store, repo = sources.store, sources.repo
        red = (entry.red_base.branch for entry in await store.inbox.open(repo) if entry.red_base)
        recent = await store.snapshots.merged_into(repo, since=sources.now - FOLLOW_SECONDS)
        return frozenset((*red, *recent))


@dataclass(frozen=True)
class BaseFixes(Query[frozenset[int]]):
    """The items that a person has had filed to fix a red base."""

    async def read(self, sources: Sources, last: frozenset[int] | None) -> frozenset[int]:
        return frozenset(await sources.store.memory.named(sources.repo, memory.FIXES_BASE))


@dataclass(frozen=True)
class BaseFailure:
    failed: tuple[Check, ...]
    log: str
    last_green: str | None
    merges: tuple[Pull, ...]
    """Those since `last_green`, newest first."""


@dataclass(frozen=True)
class BaseReading:
    commits: tuple[CheckedCommit, ...]
    failure: BaseFailure | None
    read_at: float
    changed_at: float

    @property
    def head(self) -> str | None:
        return self.commits[0].sha if self.commits else None

    def is_quiet(self, now: float) -> bool:
        """Whether the branch is green and its checks have long ended, so that a sweep will do."""
        checks = self.commits[0].checks if self.commits else ()
        if self.failure or any(check.state is CheckState.PENDING for check in checks):
            return False
        return now - self.changed_at >= RECENT_SECONDS and now - self.read_at < SWEEP_SECONDS


@dataclass(frozen=True)
class FollowBase(Query[BaseReading]):
    """A branch's newest checks. Logs and older commits are read only when it is red."""

    branch: str

    async def read(self, sources: Sources, last: BaseReading | None) -> BaseReading:
        commits, now = self._polled(sources), sources.now
        if commits is None:
            if last and last.head == sources.facts.base_sha and last.is_quiet(now):
                return last
            commits = await self._read_commits(sources)
        failed = await failing_checks(sources.github, sources.config, self.branch, commits)
        failure = last.failure if last else None
        if last and (last.commits, failure.failed if failure else ()) == (commits, failed):
            return replace(last, read_at=now)
        found = await _explain(sources.github, commits[0].sha, failed, failure) if failed else None
        return BaseReading(commits, found, read_at=now, changed_at=now)

    def _polled(self, sources: Sources) -> tuple[CheckedCommit, ...] | None:
        """The commits, if the poll has just read them for a pull request."""
        details = sources.facts.details
        pulls = (pull for pull in sources.facts.open_pulls if pull.base == self.branch)
        return next((details[p.number].base_commits for p in pulls if p.number in details), None)

    async def _read_commits(self, sources: Sources) -> tuple[CheckedCommit, ...]:
        is_default = self.branch == sources.facts.project.default_branch
        exists = is_default or await sources.github.has_branch(self.branch)
        branch = await sources.github.branch(self.branch) if exists else None
        return await base_commits.newest_commits(sources.github, branch) if branch else ()


async def failing_checks(
    github: Repository, config: RepoConfig, branch: str, commits: Sequence[CheckedCommit]
) -> tuple[Check, ...]:
    """What is red on these commits of a branch. Its rules are read only if they may matter."""
    has_failure = any(map(red_base.is_red, red_base.verdicts(commits).values()))
    may_ignore = has_failure and config.ignore_checks
    required = (await github.rules(branch)).checks if may_ignore else ()
    return red_base.failing(commits, config, required)


async def _explain(
    github: Repository, head: str, failed: tuple[Check, ...], before: BaseFailure | None
) -> BaseFailure:
    names, commits = {check.name for check in failed}, []
    async for commit in base_commits.history(github, head, MAX_ANCESTORS):
        commits.append(commit)
        if commit.has_ended and names <= red_base.passed_on(commit):
            break
    last_green = red_base.last_green(commits, names)
    shas = [commit.sha for commit in commits]
    since_green = shas[: shas.index(last_green)] if last_green else shas
    closed = (await anext(listings.closed_pull_pages(github))).value
    by_commit = {each.merge_commit: each for each in closed if isinstance(each, Pull)}
    merges = tuple(by_commit[sha] for sha in since_green if sha in by_commit)
    # A job that is being run again has no log yet.
    ended = tuple(check for check in failed if check.state is CheckState.FAILED)
    if before and (before.failed == failed or not ended):
        return BaseFailure(failed, before.log, last_green, merges)
    return BaseFailure(failed, await failure_logs(github, ended), last_green, merges)
