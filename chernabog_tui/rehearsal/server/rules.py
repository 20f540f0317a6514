"""The rules that protect a default branch, and what they hold against a pull request."""

from collections.abc import Iterator, Mapping, Sequence

from pydantic import ConfigDict, Field

from chernabog_tui.config.yamlfile import Section
from chernabog_tui.rehearsal.server.checks import Outcome
from chernabog_tui.rehearsal.server.records import Review, ReviewState

_VERDICTS = (ReviewState.APPROVED, ReviewState.CHANGES_REQUESTED)


class Rules(Section):
    """Nobody bypasses them, and with any of them set the branch takes no direct push."""

    model_config = ConfigDict(validate_by_name=True)

    required_checks: tuple[str, ...] = ()
    required_approvals: int = Field(default=0, ge=0, le=10)
    up_to_date: bool = False
    merge_queue: bool = False

    @property
    def in_force(self) -> bool:
        return any(value for _, value in self)

    def unmet(self, reviews: Sequence[Review], checks: Mapping[str, Outcome]) -> Iterator[str]:
        """Why the reviews and checks are not enough, in GitHub's words."""
        verdicts = {r.user: r.state for r in reviews if r.user.can_write and r.state in _VERDICTS}
        approvals = list(verdicts.values()).count(ReviewState.APPROVED)
        if self.required_approvals and approvals < len(verdicts):
            objections = _count(len(verdicts) - approvals, "review", "reviews")
            yield f"{objections} requesting changes by reviewers with write access."
        elif approvals < self.required_approvals:
            needed = _count(self.required_approvals, "approving review is", "approving reviews are")
            yield f"At least {needed} required by reviewers with write access."
        for name in self.required_checks:
            if checks.get(name) is not Outcome.PASSING:
                yield f'Required status check "{name}" is {checks.get(name, "expected")}.'


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"
