"""The effects on a pull request of requesting, submitting and dismissing a review."""

from chernabog_tui.rehearsal.server.records import PullRecord, ReviewRecord, ReviewRecordState
from chernabog_tui.rehearsal.server.site import Account, Reviewer, Team, speaks_for
from chernabog_tui.rehearsal.server.tracker import Tracker


def request(tracker: Tracker, pull: PullRecord, reviewer: Reviewer, actor: Account) -> None:
    if reviewer not in pull.requested:
        pull.requested.append(reviewer)
        _record_request(tracker, pull, "review_requested", reviewer, actor)


def withdraw(tracker: Tracker, pull: PullRecord, reviewer: Reviewer, actor: Account) -> None:
    if reviewer in pull.requested:
        pull.requested.remove(reviewer)
        _record_request(tracker, pull, "review_request_removed", reviewer, actor)


def submit(
    tracker: Tracker, pull: PullRecord, review: ReviewRecord, state: ReviewRecordState
) -> None:
    """Publish a pending review. This clears the review requests to its author and their teams."""
    tracker.touch(pull)
    review.state, review.created_at = state, pull.updated_at
    if review.user != pull.user:
        pull.requested = [each for each in pull.requested if not speaks_for(review.user, each)]


def dismiss(
    tracker: Tracker, pull: PullRecord, review: ReviewRecord, actor: Account, message: str | None
) -> None:
    """Dismiss a review. A `message` of None means that a push made the review stale."""
    detail = {"state": review.state.lower(), "review_id": review.id, "dismissal_message": message}
    if message is None:
        detail["dismissal_commit_id"] = pull.head_sha
    review.state = ReviewRecordState.DISMISSED
    tracker.record(pull, "review_dismissed", actor, dismissed_review=detail)


def verdicts(pull: PullRecord) -> list[ReviewRecord]:
    """The last approval or change request of each user with write access, unless dismissed."""
    silent = (ReviewRecordState.PENDING, ReviewRecordState.COMMENTED)
    last = {r.user: r for r in pull.reviews if r.user.can_write and r.state not in silent}
    return [review for review in last.values() if review.state is not ReviewRecordState.DISMISSED]


def _record_request(
    tracker: Tracker, pull: PullRecord, kind: str, reviewer: Reviewer, actor: Account
) -> None:
    field = "requested_team" if isinstance(reviewer, Team) else "requested_reviewer"
    tracker.record(pull, kind, actor, None, review_requester=actor, **{field: reviewer})
