"""Reviews, and requests for them."""

from typing import Literal

from pydantic import BaseModel, Field

from chernabog_tui.rehearsal.server import reviews
from chernabog_tui.rehearsal.server.records import ReviewRecord, ReviewRecordState
from chernabog_tui.rehearsal.server.refusal import Refusal, not_found, unprocessable
from chernabog_tui.rehearsal.server.routes.call import ApiCall, Body, Routes
from chernabog_tui.rehearsal.server.routes.review_comments import (
    NewThread,
    add_comment,
    anchor,
    reviewed_commit,
    start_review,
)
from chernabog_tui.rehearsal.server.shapes import pulls as shapes
from chernabog_tui.rehearsal.server.shapes.values import Json
from chernabog_tui.rehearsal.server.site import TEAMS, USERS, Reviewer

Verdict = Literal["COMMENT", "APPROVE", "REQUEST_CHANGES"]

_STATES = {
    "COMMENT": ReviewRecordState.COMMENTED,
    "APPROVE": ReviewRecordState.APPROVED,
    "REQUEST_CHANGES": ReviewRecordState.CHANGES_REQUESTED,
}
_NOT_ON_ONES_OWN = {"APPROVE": "approve", "REQUEST_CHANGES": "request changes on"}

route = Routes()


class NewReview(BaseModel):
    event: Verdict | None = None
    body: Body = ""
    commit_id: str | None = None
    comments: list[NewThread] = []


class Submission(BaseModel):
    event: Verdict
    body: Body = ""


class Dismissal(BaseModel):
    message: Body = Field(pattern=r"\S")


class Reviewers(BaseModel):
    reviewers: list[str] = []
    team_reviewers: list[str] = []


@route("GET", "/pulls/{pull_number:int}/reviews")
def list_reviews(call: ApiCall) -> list[Json]:
    visible = [review for review in call.pull.reviews if review.is_visible_to(call.user)]
    return [shapes.review(call.repo, call.pull, review) for review in call.page(visible)]


@route("POST", "/pulls/{pull_number:int}/reviews")
def create_review(call: ApiCall) -> Json:
    pull = call.pull
    try:
        new = call.body(NewReview, "PullRequestReview")
    except Refusal as refusal:
        raise unprocessable(*refusal.errors) if refusal.errors else refusal from None
    if new.event:
        _check_verdict(call, new.event, new.body)
    commit = reviewed_commit(call, new.commit_id)
    threads = [anchor(call, commit, comment) for comment in new.comments]
    review = start_review(call, commit, new.body)
    for thread, comment in zip(threads, new.comments, strict=True):
        add_comment(call, thread, review, comment.body)
    if new.event:
        reviews.submit(call.repo.tracker, pull, review, _STATES[new.event])
    return shapes.review(call.repo, pull, review)


@route("POST", "/pulls/{pull_number:int}/reviews/{review_id:int}/events")
def submit_review(call: ApiCall) -> Json:
    review, asked = _review(call), call.body(Submission, "PullRequestReview")
    if review.state is not ReviewRecordState.PENDING:
        raise unprocessable("Can not submit a review that is not pending")
    body = asked.body or review.body
    _check_verdict(call, asked.event, body)
    review.body = body
    reviews.submit(call.repo.tracker, call.pull, review, _STATES[asked.event])
    return shapes.review(call.repo, call.pull, review)


@route("PUT", "/pulls/{pull_number:int}/reviews/{review_id:int}/dismissals", writers_only=True)
def dismiss_review(call: ApiCall) -> Json:
    review, asked = _review(call), call.body(Dismissal, "PullRequestReview")
    if review.state not in (ReviewRecordState.APPROVED, ReviewRecordState.CHANGES_REQUESTED):
        raise unprocessable(f"Can not dismiss a {review.state.lower()} pull request review")
    reviews.dismiss(call.repo.tracker, call.pull, review, call.user, asked.message)
    return shapes.review(call.repo, call.pull, review)


@route("GET", "/pulls/{pull_number:int}/requested_reviewers")
def list_requests(call: ApiCall) -> Json:
    users, teams = shapes.requested(call.repo, call.pull)
    return {"users": users, "teams": teams}


@route("POST", "/pulls/{pull_number:int}/requested_reviewers", 201, writers_only=True)
def request_reviews(call: ApiCall) -> Json:
    pull, asked = call.pull, _reviewers(call)
    if pull.user in asked:
        raise Refusal(422, "Review cannot be requested from pull request author.")
    for reviewer in asked:
        reviews.request(call.repo.tracker, pull, reviewer, call.user)
    return shapes.listed(call.repo, pull)


@route("DELETE", "/pulls/{pull_number:int}/requested_reviewers", writers_only=True)
def withdraw_requests(call: ApiCall) -> Json:
    pull = call.pull
    for reviewer in _reviewers(call):
        reviews.withdraw(call.repo.tracker, pull, reviewer, call.user)
    return shapes.listed(call.repo, pull)


def _review(call: ApiCall) -> ReviewRecord:
    for review in call.pull.reviews:
        if review.id == call.path("review_id") and review.is_visible_to(call.user):
            return review
    raise not_found()


def _check_verdict(call: ApiCall, event: Verdict, body: str) -> None:
    if call.user == call.pull.user and event in _NOT_ON_ONES_OWN:
        raise unprocessable(f"Can not {_NOT_ON_ONES_OWN[event]} your own pull request")
    if event != "APPROVE" and not body.strip():
        raise unprocessable(f"A body is required for the {event} event")


def _reviewers(call: ApiCall) -> list[Reviewer]:
    asked = call.body(Reviewers, "PullRequest")
    writers = {login: user for login, user in USERS.items() if user.can_write}
    try:
        return [
            *(writers[login.lower()] for login in asked.reviewers),
            *(TEAMS[slug.lower()] for slug in asked.team_reviewers),
        ]
    except KeyError:
        raise Refusal(
            422,
            "Reviews may only be requested from collaborators. One or more of the users or teams "
            f"you specified is not a collaborator of the {call.repo.name} repository.",
        ) from None
