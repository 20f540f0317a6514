"""Which checks are red on a base, and which of a pull request's failures are the base's."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.github.base_commits import CheckedCommit
from chernabog_tui.github.checks import Check
from chernabog_tui.github.facts import Details
from chernabog_tui.policy import ci
from chernabog_tui.store.check_state import CheckState

WAIT_STEP = "wait-for-base"
"""Starts the name of a step that waits because the gate fails on the base too."""


def verdicts(commits: Iterable[CheckedCommit]) -> dict[str, Check]:
    """The newest result of each check that has passed or failed. `commits` are newest first.

    So a check stays red while it runs on a later commit. A rerun counts as failed until it ends.
    """
    found: dict[str, Check] = {}
    for commit in commits:
        checks = _counted(commit.checks)
        passed = {each.name: each for each in checks if each.state is CheckState.PASSED}
        unfinished = {each.name for each in checks if each.state is not CheckState.PASSED}
        here = {name: each for name, each in passed.items() if name not in unfinished}
        found = here | {each.name: each for each in checks if is_red(each)} | found
    return found


def failing(
    commits: Iterable[CheckedCommit], config: RepoConfig, required: Collection[str] = ()
) -> tuple[Check, ...]:
    """The checks that are red on a branch, by name, without those in `ignoreChecks`."""
    return tuple(
        check
        for name, check in sorted(verdicts(commits).items())
        if is_red(check) and not ci.is_ignored(name, config, required)
    )


def running(commit: CheckedCommit, config: RepoConfig, now: float) -> list[Check]:
    """The checks whose result is worth waiting for."""
    return [
        check
        for check in _counted(commit.checks)
        if check.state is CheckState.PENDING
        and now - (check.started_at or 0) < config.limits.ci_timeout
    ]


def last_green(commits: Sequence[CheckedCommit], names: Collection[str]) -> str | None:
    """The commit before the first of these checks turned red, or None if none was seen to pass."""
    unseen, found = set(names), None
    for commit in commits:
        if passed := unseen & passed_on(commit):
            unseen, found = unseen - passed, commit.sha
    return found


def passed_on(commit: CheckedCommit) -> set[str]:
    return {name for name, check in verdicts([commit]).items() if not is_red(check)}


@dataclass(frozen=True)
class BaseBlame:
    """What the base has to do with a pull request's checks. Each field holds checks' names."""

    red: tuple[str, ...] = ()
    """Red on the base, and run on the pull request too."""
    undecided: tuple[str, ...] = ()
    """Failed on the pull request, and still running on a commit of the base that it may have."""
    mended: tuple[str, ...] = ()
    """Failed on the pull request, and were red on a base that has moved on since."""

    def explains(self, check: Check) -> bool:
        return check.name in (*self.red, *self.undecided, *self.mended)


def blame(details: Details, failed: Sequence[Check], config: RepoConfig, now: float) -> BaseBlame:
    """`failed` holds the pull request's failed checks."""
    commits, limits = details.base_commits, config.limits
    on_pull = {check.name for check in details.checks.results if not check.skipped}
    red = [c.name for c in failing(commits, config, details.rules.checks) if c.name in on_pull]
    others = {check.name: check for check in failed if check.name not in red}
    undecided = {
        each.name
        for each in (running(commits[0], config, now) if commits else ())
        if each.name in others
        # One that began much later is on a commit that the pull request wasn't tested with.
        and (each.started_at or 0) <= (others[each.name].started_at or now) + limits.no_ci_grace
    }
    mended = {check.name for check in _counted(details.missed_failures)} & others.keys()
    return BaseBlame(tuple(red), tuple(sorted(undecided)), tuple(sorted(mended - undecided)))


def _counted(checks: Iterable[Check]) -> list[Check]:
    return [c for c in checks if c.event in ci.PULL_REQUEST_EVENTS and not c.skipped]


def is_red(check: Check) -> bool:
    is_rerun = check.is_job and check.attempt is not None and check.attempt.number > 1
    return check.state is CheckState.FAILED or (is_rerun and check.state is CheckState.PENDING)
