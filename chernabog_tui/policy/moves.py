"""Where a pull request stands, and the one move that follows from that."""

from dataclasses import dataclass
from enum import StrEnum

from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.github.facts import Details
from chernabog_tui.github.model import Item, Pull, ReviewState
from chernabog_tui.github.stacks import Below
from chernabog_tui.policy import branches, intent, memory
from chernabog_tui.policy.ci import Ci, judge
from chernabog_tui.policy.memory import Memory
from chernabog_tui.policy.objections import PERSON, has_spoken, latest_of_each, unaddressed


class Move(StrEnum):
    NONE = "none"
    RESTACK = "restack"
    """The layer below it has changed, or has merged."""
    RESOLVE_CONFLICTS = "resolve-conflicts"
    ADDRESS_REVIEW = "address-review"
    WAIT_FOR_CI = "wait-for-ci"
    FIX_CI = "fix-ci"
    REVIEW = "review"
    """A named login is to review it."""
    WAIT_FOR_REVIEW = "wait-for-review"
    """Nobody is named, so a person is to."""
    REQUEST_REVIEW = "request-review"
    WAIT_FOR_LAYER = "wait-for-layer"
    """It is approved, and the layer below it is still open."""
    UPDATE = "update"
    """All that keeps it from merging is that its base demands up-to-date branches."""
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
    """By a writer, at this head, and with no other's request for changes standing."""
    may_merge: bool
    """By `auto:ship`, or a person's word on this head."""
    behind: bool
    lags_below: bool = False
    """It is a layer of a stack, and is yet to follow what became of the one below."""
    open_below: int | None = None

    @property
    def move(self) -> Move:
        """The first that holds."""
        table = (
            (self.held, Move.NONE),
            (self.lags_below, Move.RESTACK),  # before conflicts, which a squash only feigns
            (self.conflicts, Move.RESOLVE_CONFLICTS),
            (self.changes_requested, Move.ADDRESS_REVIEW),
            (self.ci not in (Ci.GREEN, Ci.RED), Move.WAIT_FOR_CI),
            (self.ci is Ci.RED, Move.FIX_CI),
            (self.reviewers, Move.REVIEW),
            (self.person_asked, Move.WAIT_FOR_REVIEW),
            (not self.approved, Move.REQUEST_REVIEW),
            (self.open_below, Move.WAIT_FOR_LAYER),
            (self.behind and self.may_merge, Move.UPDATE),
        )
        return next((move for holds, move in table if holds), Move.MERGE)


SITUATIONS = {
    Move.RESTACK: "is behind the layer below it",
    Move.WAIT_FOR_LAYER: "waits for the layer below it to merge",
    Move.RESOLVE_CONFLICTS: "conflicts with its base",
    Move.ADDRESS_REVIEW: "has changes requested",
    Move.WAIT_FOR_CI: "waits for CI",
    Move.FIX_CI: "fails CI",
    Move.REVIEW: "waits for a review",
    Move.WAIT_FOR_REVIEW: "waits for a review",
    Move.REQUEST_REVIEW: "has no approval of this head",
    Move.UPDATE: "is behind its base",
    Move.MERGE: "is approved",
}


def standing_of(
    pull: Pull, details: Details, known: Memory, config: RepoConfig, issue: Item | None
) -> Standing:
    """`issue` is the one that an engine opened it for, if that is open."""
    latest, heads = latest_of_each(details, known), known.heads_like(pull.head)
    verdicts = {review.state for review in latest if review.head in heads}
    opposed = any(r.state is ReviewState.CHANGES_REQUESTED and r.author != PERSON for r in latest)
    request = known.request
    answered = any(review.head == pull.head for review in latest)
    asked = request if request and request.head == pull.head and not answered else None
    ci = judge(details.checks, details.rules.checks).state
    # A fork's author can push after the label was applied.
    ships = intent.ships(pull, details, config.labels) and not pull.from_fork
    ships = ships and not pull.has_label(config.labels.hybrid)
    below = details.below
    return Standing(
        held=_why_held(pull, details, config) or _why_issue_holds(pull, known, config, issue),
        conflicts=pull.conflicts,
        changes_requested=bool(unaddressed(pull, details, known)),
        ci=Ci.GREEN if ci is Ci.SILENT and known.get(memory.NO_CI) == pull.head else ci,
        reviewers=(*pull.requested, *([asked.reviewer] if asked and asked.reviewer else [])),
        person_asked=asked is not None and asked.reviewer is None,
        approved=ReviewState.APPROVED in verdicts and not opposed,
        may_merge=known.get(memory.LEAVE_TO_MERGE) in heads
        or (ships and not has_spoken(pull, details, known)),
        behind=pull.mergeable_state == "behind",
        lags_below=below is not None and _lags(pull, below),
        open_below=below.pull.number if below and below.pull.is_open else None,
    )


def _lags(pull: Pull, below: Below) -> bool:
    lower = below.pull
    if pull.base == lower.branch:
        return lower.merged or not below.contained
    return lower.merged and pull.base == lower.base and not below.contained


def _why_base_holds(pull: Pull, below: Below | None) -> str:
    """A layer merges only into the default branch, and it gets there by way of the one below."""
    if below and not (below.pull.is_open or below.pull.merged):
        return f"stacked on #{below.pull.number}, which was closed"
    follows = below and (pull.base == below.pull.branch or _lags(pull, below))
    adrift = branches.is_automatic(pull) and pull.base.startswith(branches.PREFIX) and not follows
    return f"based on {pull.base}, and not stacked on its pull request" if adrift else ""


def _why_issue_holds(pull: Pull, known: Memory, config: RepoConfig, issue: Item | None) -> str:
    """Whoever stops an issue means its pull request too."""
    if (number := branches.issue_of(pull)) is None or known.get(memory.ADOPTED_BY):
        return ""
    why = intent.objection(config, issue) if issue and issue.is_open else "closed"
    return why and f"for #{number}, which is {why}"


def _why_held(pull: Pull, details: Details, config: RepoConfig) -> str:
    if not pull.is_open:
        return "closed"
    if why := intent.why_held(config, pull, details):
        return why
    return "a draft" if pull.draft else _why_base_holds(pull, details.below)
