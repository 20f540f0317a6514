"""Where a pull request stands, and the one move that follows from that."""

from dataclasses import dataclass
from enum import StrEnum

from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.github.model import Pull, Review, ReviewState, same
from chernabog_tui.github.poller import Details
from chernabog_tui.sdk import labels, memory
from chernabog_tui.sdk.ci import Ci, judge
from chernabog_tui.sdk.memory import Memory


class Move(StrEnum):
    NONE = "none"
    RESOLVE_CONFLICTS = "resolve-conflicts"
    ADDRESS_REVIEW = "address-review"
    WAIT_FOR_CI = "wait-for-ci"
    FIX_CI = "fix-ci"
    REVIEW = "review"
    """A named login is to review it."""
    WAIT_FOR_REVIEW = "wait-for-review"
    """Nobody is named, so a person is to."""
    REQUEST_REVIEW = "request-review"
    MERGE = "merge"


@dataclass(frozen=True)
class Standing:
    held: str
    conflicts: bool
    changes_requested: bool
    ci: Ci
    reviewers: tuple[str, ...]
    """Those who are asked and haven't answered."""
    person_asked: bool
    approved: bool
    """By a writer, at this very head."""
    may_merge: bool
    """By `auto:ship`, or a person's word on this head."""

    @property
    def move(self) -> Move:
        """The first that holds."""
        table = (
            (self.held, Move.NONE),
            (self.conflicts, Move.RESOLVE_CONFLICTS),
            (self.changes_requested, Move.ADDRESS_REVIEW),
            (self.ci not in (Ci.GREEN, Ci.RED), Move.WAIT_FOR_CI),
            (self.ci is Ci.RED, Move.FIX_CI),
            (self.reviewers, Move.REVIEW),
            (self.person_asked, Move.WAIT_FOR_REVIEW),
            (not self.approved, Move.REQUEST_REVIEW),
        )
        return next((move for holds, move in table if holds), Move.MERGE)


SITUATIONS = {
    Move.RESOLVE_CONFLICTS: "conflicts with its base",
    Move.ADDRESS_REVIEW: "has changes requested",
    Move.WAIT_FOR_CI: "waits for CI",
    Move.FIX_CI: "fails CI",
    Move.REVIEW: "waits for a review",
    Move.WAIT_FOR_REVIEW: "waits for a review",
    Move.REQUEST_REVIEW: "has no approval of this head",
    Move.MERGE: "is approved",
}


def reviews_of(details: Details, known: Memory) -> tuple[Review, ...]:
    """GitHub's reviews and those that only the store has the verdict of, oldest first."""
    by_id = {review.id: review for review in (*details.reviews, *known.verdicts)}
    return tuple(sorted(by_id.values(), key=lambda review: review.at))


def standing_of(pull: Pull, details: Details, known: Memory, config: RepoConfig) -> Standing:
    decisive = {
        review.author.casefold(): review
        for review in reviews_of(details, known)
        if review.by_writer and review.state is not ReviewState.COMMENTED
    }.values()
    judged = [review for review in decisive if review.head == pull.head]
    request = known.request
    asked = request if request and request.head == pull.head and not judged else None
    ci = judge(details.checks, details.rules.checks).state
    return Standing(
        held=_why_held(pull, config),
        conflicts=pull.conflicts,
        changes_requested=any(r.state is ReviewState.CHANGES_REQUESTED for r in decisive)
        or (request is not None and _author_objects(pull, details, known)),
        ci=Ci.GREEN if ci is Ci.SILENT and known.get(memory.NO_CI) == pull.head else ci,
        reviewers=(*pull.requested, *([asked.reviewer] if asked and asked.reviewer else [])),
        person_asked=asked is not None and asked.reviewer is None,
        approved=any(review.state is ReviewState.APPROVED for review in judged),
        may_merge=labels.ships(pull, details, config.labels)
        or known.get(memory.LEAVE_TO_MERGE) == pull.head,
    )


def _why_held(pull: Pull, config: RepoConfig) -> str:
    if not pull.is_open:
        return "closed"
    return labels.objection(config, pull) or ("a draft" if pull.draft else "")


def _author_objects(pull: Pull, details: Details, known: Memory) -> bool:
    """A lone maintainer can't request changes under their own login, so any word of theirs does."""
    ours = {review.id for review in known.verdicts}
    remarks = (
        *(comment for comment in details.comments if known.is_a_writers_word(comment)),
        *(review for review in details.reviews if review.id not in ours),
    )
    return any(same(remark.author, pull.author) for remark in remarks)
