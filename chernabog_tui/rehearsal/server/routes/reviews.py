"""Reviews, their inline comments, and requests for them."""

from typing import Literal

from pydantic import BaseModel, Field

from chernabog_tui.rehearsal.server.diff import Side, hunk_to
from chernabog_tui.rehearsal.server.records import InlineComment, Review, ReviewState
from chernabog_tui.rehearsal.server.refusal import Refusal, unprocessable
from chernabog_tui.rehearsal.server.routes.call import Body, Call, Routes
from chernabog_tui.rehearsal.server.shapes import pulls as shapes
from chernabog_tui.rehearsal.server.shapes.values import Json, user
from chernabog_tui.rehearsal.server.site import USERS, User

_STATES = {
    None: ReviewState.PENDING,
    "COMMENT": ReviewState.COMMENTED,
    "APPROVE": ReviewState.APPROVED,
    "REQUEST_CHANGES": ReviewState.CHANGES_REQUESTED,
}
_NOT_ON_ONES_OWN = {"APPROVE": "approve", "REQUEST_CHANGES": "request changes on"}

route = Routes()


class NewInlineComment(BaseModel):
    path: str
    body: Body = Field(pattern=r"\S")
    line: int
    side: Side = Side.RIGHT
    start_line: int | None = None
    start_side: Side | None = None


class NewReview(BaseModel):
    event: Literal["COMMENT", "APPROVE", "REQUEST_CHANGES"] | None = None
    body: Body = ""
    commit_id: str | None = None
    comments: list[NewInlineComment] = []


class Reviewers(BaseModel):
    reviewers: list[str]


@route("GET", "/pulls/{pull_number:int}/reviews")
def list_reviews(call: Call) -> list[Json]:
    return [shapes.review(call.repo, call.pull, review) for review in call.page(_visible(call))]


@route("POST", "/pulls/{pull_number:int}/reviews")
def create_review(call: Call) -> Json:
    pull = call.pull
    try:
        new = call.body(NewReview, "PullRequestReview")
    except Refusal as refusal:
        raise unprocessable(*refusal.errors) if refusal.errors else refusal from None
    if call.user == pull.user and new.event in _NOT_ON_ONES_OWN:
        raise unprocessable(f"Can not {_NOT_ON_ONES_OWN[new.event]} your own pull request")
    if new.event in ("COMMENT", "REQUEST_CHANGES") and not new.body.strip():
        raise unprocessable(f"A body is required for the {new.event} event")
    if any(review.state is ReviewState.PENDING for review in _visible(call)):
        raise unprocessable("User can only have one pending review per pull request")
    commit = _reviewed_commit(call, new.commit_id)
    comments = tuple(_anchor(call, commit, comment) for comment in new.comments)
    review = Review(
        call.site.next_id(),
        call.user,
        _STATES[new.event],
        new.body,
        commit,
        call.site.now(),
        comments,
    )
    pull.reviews.append(review)
    if new.event:
        pull.requested = [person for person in pull.requested if person != call.user]
        call.repo.tracker.touch(pull)
    return shapes.review(call.repo, pull, review)


@route("GET", "/pulls/{pull_number:int}/comments")
def list_inline_comments(call: Call) -> list[Json]:
    pairs = [(review, comment) for review in _visible(call) for comment in review.comments]
    return [shapes.inline_comment(call.repo, call.pull, *pair) for pair in call.page(pairs)]


@route("POST", "/pulls/{pull_number:int}/requested_reviewers", 201, writers_only=True)
def request_reviews(call: Call) -> Json:
    pull, people = call.pull, _collaborators(call)
    if pull.user in people:
        raise Refusal(422, "Review cannot be requested from pull request author.")
    for person in people:
        if person not in pull.requested:
            pull.requested.append(person)
            _record_request(call, "review_requested", person)
    return shapes.listed(call.repo, pull)


@route("DELETE", "/pulls/{pull_number:int}/requested_reviewers", writers_only=True)
def withdraw_requests(call: Call) -> Json:
    pull = call.pull
    for person in _collaborators(call):
        if person in pull.requested:
            pull.requested.remove(person)
            _record_request(call, "review_request_removed", person)
    return shapes.listed(call.repo, pull)


def _visible(call: Call) -> list[Review]:
    """A pending review is seen only by the one who is writing it."""
    reviews = call.pull.reviews
    return [r for r in reviews if r.state is not ReviewState.PENDING or r.user == call.user]


def _reviewed_commit(call: Call, commit_id: str | None) -> str:
    bare, pull = call.repo.bare, call.pull
    sha = call.repo.find_commit(commit_id or pull.head_sha)
    in_head = sha and bare.merge_base(sha, pull.head_sha) == sha
    if not sha or not in_head or bare.merge_base(pull.base_sha, sha) in (None, sha):
        raise unprocessable("The commitOID is not part of the pull request")
    return sha


def _anchor(call: Call, commit: str, new: NewInlineComment) -> InlineComment:
    files = call.repo.bare.diff(call.pull.base_sha, commit)
    if all(file.path != new.path for file in files):
        raise unprocessable("Path could not be resolved")
    if not (hunk := hunk_to(files, new.path, new.line, new.side)):
        raise unprocessable("Line could not be resolved")
    if new.start_line is not None:
        opening = hunk_to(files, new.path, new.start_line, new.start_side or new.side)
        if not opening or not hunk.startswith(f"{opening}\n"):
            raise unprocessable("Start line must precede the end line in the same hunk")
    return InlineComment(
        call.site.next_id(), new.path, new.line, new.side, new.start_line, new.body, hunk
    )


def _collaborators(call: Call) -> list[User]:
    logins = [login.lower() for login in call.body(Reviewers, "PullRequest").reviewers]
    if not all(login in USERS and USERS[login].can_write for login in logins):
        raise Refusal(
            422,
            "Reviews may only be requested from collaborators. One or more of the users or teams "
            f"you specified is not a collaborator of the {call.repo.name} repository.",
        )
    return [USERS[login] for login in logins]


def _record_request(call: Call, kind: str, reviewer: User) -> None:
    call.repo.tracker.record(
        call.pull,
        kind,
        call.user,
        review_requester=user(call.site, call.user),
        requested_reviewer=user(call.site, reviewer),
    )
