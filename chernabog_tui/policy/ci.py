"""What a pull request's checks come to."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fnmatch import fnmatchcase

from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.github.checks import STATUS, Check
from chernabog_tui.github.facts import Details
from chernabog_tui.github.model import Pull
from chernabog_tui.store.board import CheckState
from chernabog_tui.text import listed

_PULL_REQUEST_EVENTS = ("", "push", "pull_request", "pull_request_target")
"""A job that a schedule or a person started on the base will never report on a pull request."""


class Ci(StrEnum):
    GREEN = "green"
    RED = "red"
    PENDING = "pending"
    SILENT = "silent"
    """Nothing has reported and nothing must. Only time tells "no CI" from "not started"."""
    TRAILING = "trailing"
    """The review can begin, but the merge waits for a check that is late or isn't CI."""
    UNCERTAIN = "uncertain"
    """Some checks can't be read, and nothing vouches for them."""


@dataclass(frozen=True)
class CiVerdict:
    state: Ci
    summary: str
    failed: tuple[Check, ...] = ()
    """It is red only once the other jobs have ended, so that one fix can cover all failures."""
    pending: tuple[str, ...] = ()
    """The names of the checks that have yet to report, or to finish."""


def pushed_at(pull: Pull, details: Details) -> float:
    """The latest time at which its head can have come. GitHub doesn't say when that was."""
    starts = [check.started_at for check in details.checks.results if check.started_at]
    return max(pull.created_at, min([pull.updated_at, *starts]))


def is_ignored(name: str, config: RepoConfig, required: Collection[str]) -> bool:
    """A name such as `test [3.11]` stands for itself too, though it reads as a glob."""
    globs = [glob.casefold() for glob in config.ignore_checks]
    matches = name.casefold() in globs or any(fnmatchcase(name.casefold(), each) for each in globs)
    return matches and name not in required


def judge(
    pull: Pull,
    details: Details,
    config: RepoConfig,
    *,
    grace_is_over: bool,
    replaced: Collection[Check] = (),
) -> CiVerdict:
    """`replaced` are failures being run again, which GitHub lists until their next attempt."""
    required, unreadable = details.rules.checks, details.checks.unreadable
    results = [
        check.model_copy(update={"state": CheckState.PENDING})
        if any(_is_same_attempt(check, each) for each in replaced)
        else check
        for check in details.checks.results
        if not is_ignored(check.name, config, required)
    ]
    reported = {check.name for check in details.checks.results}
    on_base = _names(_expected(details.base_checks, config))
    # A required check that this token can't see is left to GitHub, which blocks the merge.
    absent = [] if unreadable else sorted(required - reported)
    late = [] if grace_is_over else [n for n in on_base if n not in (*reported, *absent)]
    has_passed = any(check.state is CheckState.PASSED for check in results)

    def is_ci(check: Check) -> bool:
        """A policy bot's status can stay pending until the review, so it mustn't hold that up."""
        if check.is_job or check.is_workflow_run or check.name in on_base:
            return True
        return not has_passed and not (check.source == STATUS and grace_is_over)

    running = [check for check in results if check.state is CheckState.PENDING]
    failed = [c for c in results if c.state in (CheckState.FAILED, CheckState.CANCELLED)]
    waits = (*_names(running), *absent, *late)
    progress = f"CI {len(results) - len(running)} of {len(results) + len(absent) + len(late)}"
    summary = f"{progress}, waiting for {listed(waits)}"
    if any(is_ci(check) for check in running):
        return CiVerdict(Ci.PENDING, summary, tuple(failed), waits)
    if failed:
        return _failure(failed, grace_is_over)
    if absent:
        state = Ci.TRAILING if has_passed and grace_is_over else Ci.PENDING
        return CiVerdict(state, f"required check {listed(absent)} hasn't reported", pending=waits)
    if not results and not grace_is_over:
        return CiVerdict(Ci.SILENT, "CI can't be read" if unreadable else "no checks yet")
    if waits:
        return CiVerdict(Ci.TRAILING, summary, pending=waits)
    # GitHub sees every check, and calls a pull request unstable while one of them has not passed.
    # A merge queue takes one that is blocked or behind too, and those states hide that one.
    doubtful = ("unstable", "blocked", "behind") if details.rules.merge_queue else ("unstable",)
    if unreadable and (not results or pull.mergeable_state in doubtful):
        return CiVerdict(Ci.UNCERTAIN, f"CI can't be read in full. {unreadable}")
    return CiVerdict(Ci.GREEN, f"{len(results)} of {len(results)} passed" if results else "no CI")


def how_to_ignore(names: Iterable[str], required: Collection[str]) -> str:
    """The sentence with which the inbox offers `ignoreChecks`, if that would help."""
    if not (optional := [name for name in dict.fromkeys(names) if name not in required]):
        return ""
    quoted = ", ".join("'{}'".format(name.replace("'", "''")) for name in optional)
    return (
        "No rule requires these checks. To give them no say in a merge, add this to the repo's "
        f"config: `ignoreChecks: [{quoted}]`"
    )


def _failure(failed: Sequence[Check], grace_is_over: bool) -> CiVerdict:
    if broken := [check for check in failed if check.state is CheckState.FAILED]:
        return CiVerdict(Ci.RED, f"{listed(_names(broken))} failed", tuple(broken))
    summary = f"{listed(_names(failed))} was cancelled"
    # Only a workflow run can be run again from here. Another service may yet do so by itself.
    if grace_is_over or any(check.attempt for check in failed):
        return CiVerdict(Ci.RED, summary, tuple(failed))
    return CiVerdict(Ci.PENDING, summary, pending=tuple(_names(failed)))


def _is_same_attempt(check: Check, failure: Check) -> bool:
    """A job gets a new id for each attempt, and a workflow run keeps its own."""
    same_id = (check.source, check.id) == (failure.source, failure.id)
    return same_id and (not check.is_workflow_run or check.attempt == failure.attempt)


def _expected(base_checks: Iterable[Check], config: RepoConfig) -> list[Check]:
    return [
        check
        for check in base_checks
        if check.event in _PULL_REQUEST_EVENTS
        and not (check.skipped or check.is_workflow_run or is_ignored(check.name, config, ()))
    ]


def _names(checks: Iterable[Check]) -> list[str]:
    return list(dict.fromkeys(check.name for check in checks))
