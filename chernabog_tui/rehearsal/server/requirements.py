"""The branch rules that a pull request doesn't meet, in GitHub's words."""

from collections.abc import Iterator

from chernabog_tui.rehearsal.server import reviews
from chernabog_tui.rehearsal.server.checks import CheckOutcome
from chernabog_tui.rehearsal.server.codeowners import owners_by_file
from chernabog_tui.rehearsal.server.records import PullRecord, ReviewRecordState
from chernabog_tui.rehearsal.server.repository import HostedRepo
from chernabog_tui.rehearsal.server.rules import BranchRules
from chernabog_tui.rehearsal.server.site import Account, Team, speaks_for


def unmet(repo: HostedRepo, pull: PullRecord) -> Iterator[str]:
    """Yield each unmet rule, apart from those on being up to date and on the merge method."""
    rules = repo.rules_for(pull.base)
    yield from _missing_reviews(repo, pull, rules)
    if rules.resolved_threads and not all(each.resolved_by for each in pull.submitted_threads):
        yield "A conversation must be resolved before this pull request can be merged."
    if rules.signatures:
        commits = map(repo.bare.commit, repo.bare.between(*pull.span))
        if not all(commit.signed for commit in commits):
            yield "Commits must have verified signatures."
    checks = repo.checks.outcomes(pull.head_sha)
    for name in rules.required_checks:
        if checks.get(name) is not CheckOutcome.PASSING:
            yield f'Required status check "{name}" is {checks.get(name, "expected")}.'


def _missing_reviews(repo: HostedRepo, pull: PullRecord, rules: BranchRules) -> Iterator[str]:
    if not (rules.required_approvals or rules.code_owners or rules.last_push_approval):
        return
    verdicts = reviews.verdicts(pull)
    approvals = [review for review in verdicts if review.state is ReviewRecordState.APPROVED]
    if len(approvals) < len(verdicts):
        objections = _count(len(verdicts) - len(approvals), "review", "reviews")
        yield f"{objections} requesting changes by reviewers with write access."
    elif len(approvals) < rules.required_approvals:
        needed = _count(rules.required_approvals, "approving review is", "approving reviews are")
        yield f"At least {needed} required by reviewers with write access."
    if rules.code_owners and (awaited := _awaited_owners(repo, pull, [r.user for r in approvals])):
        yield f"Waiting on code owner review from {' and/or '.join(awaited)}."
    approved_by_another = any(
        r.commit == pull.head_sha and r.user != pull.pusher for r in approvals
    )
    if rules.last_push_approval and not approved_by_another:
        yield "New changes require approval from someone other than the last pusher."


def _awaited_owners(repo: HostedRepo, pull: PullRecord, approvers: list[Account]) -> list[str]:
    return sorted(
        {
            f"{repo.owner}/{owner.slug}" if isinstance(owner, Team) else owner.login
            for owners in owners_by_file(repo.bare, pull, repo.owner)
            if not any(speaks_for(user, owner) for user in approvers for owner in owners)
            for owner in owners
        }
    )


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"
