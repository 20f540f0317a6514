"""What a commit's checks come to."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from chernabog_tui.github.checks import Check, Checks
from chernabog_tui.store.board import CheckState


class Ci(StrEnum):
    GREEN = "green"
    RED = "red"
    PENDING = "pending"
    SILENT = "silent"
    """Nothing has reported and nothing must. Only time tells "no CI" from "not started"."""
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class CiVerdict:
    state: Ci
    summary: str
    failed: tuple[Check, ...] = ()


def judge(checks: Checks, required: Collection[str], replaced: Collection[int] = ()) -> CiVerdict:
    """`replaced` are the ids of jobs being rerun, which GitHub lists until their next attempt."""
    if checks.unreadable:
        return CiVerdict(Ci.UNREADABLE, f"CI can't be read. {checks.unreadable}")
    results = [
        check.model_copy(update={"state": CheckState.PENDING}) if check.id in replaced else check
        for check in checks.results
    ]
    by_state = {state: [c for c in results if c.state is state] for state in CheckState}
    absent = sorted(set(required) - {check.name for check in results})
    total = len(results) + len(absent)
    if running := by_state[CheckState.PENDING]:
        return CiVerdict(Ci.PENDING, f"CI {len(results) - len(running)} of {total}")
    if failed := by_state[CheckState.FAILED]:
        return CiVerdict(Ci.RED, f"{_names(failed)} failed", tuple(failed))
    if cancelled := by_state[CheckState.CANCELLED]:
        return CiVerdict(Ci.PENDING, f"{_names(cancelled)} was cancelled")
    if absent:
        return CiVerdict(Ci.PENDING, f"required check {', '.join(absent)} hasn't reported")
    if not results:
        return CiVerdict(Ci.SILENT, "no checks yet")
    return CiVerdict(Ci.GREEN, f"{total} of {total} passed")


def _names(checks: Collection[Check]) -> str:
    return ", ".join(dict.fromkeys(check.name for check in checks))
