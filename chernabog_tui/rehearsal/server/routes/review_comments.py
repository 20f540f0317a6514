"""Comments on lines of a pull request's diff, and replies to them."""

from pydantic import BaseModel

from chernabog_tui.rehearsal.server import reviews
from chernabog_tui.rehearsal.server.diff import DiffSide, hunk_to
from chernabog_tui.rehearsal.server.records import (
    InlineComment,
    PullRecord,
    ReviewRecord,
    ReviewRecordState,
    ThreadRecord,
)
from chernabog_tui.rehearsal.server.refusal import Refusal, invalid, not_found, unprocessable
from chernabog_tui.rehearsal.server.routes.call import ApiCall, Routes
from chernabog_tui.rehearsal.server.routes.comments import CommentBody
from chernabog_tui.rehearsal.server.shapes import pulls as shapes
from chernabog_tui.rehearsal.server.shapes.values import Json

_RESOURCE = "PullRequestReviewComment"

route = Routes()


class NewThread(CommentBody):
    path: str
    line: int
    side: DiffSide = DiffSide.RIGHT
    start_line: int | None = None
    start_side: DiffSide | None = None


class LoneComment(NewThread):
    commit_id: str


class ReplyTarget(BaseModel):
    in_reply_to: int | None = None


@route("GET", "/pulls/{pull_number:int}/comments")
def list_comments(call: ApiCall) -> list[Json]:
    pairs = sorted(_visible(call, call.pull), key=lambda pair: pair[1].id)
    return [shapes.inline_comment(call.repo, call.pull, *pair) for pair in call.page(pairs)]


@route("POST", "/pulls/{pull_number:int}/comments", 201)
def create_comment(call: ApiCall) -> Json:
    if (parent := call.body(ReplyTarget, _RESOURCE).in_reply_to) is not None:
        if not (thread := _thread_of(call, parent)):
            raise invalid(_RESOURCE, "invalid", field="in_reply_to")
        return _post_alone(call, thread, call.pull.head_sha)
    new = call.body(LoneComment, _RESOURCE)
    try:
        commit = reviewed_commit(call, new.commit_id)
        thread = anchor(call, commit, new)
    except Refusal as refusal:
        if not refusal.errors:
            raise
        raise invalid(_RESOURCE, message=str(refusal.errors[0])) from None
    return _post_alone(call, thread, commit)


@route("POST", "/pulls/{pull_number:int}/comments/{comment_id:int}/replies", 201)
def reply(call: ApiCall) -> Json:
    if not (thread := _thread_of(call, call.path("comment_id"))):
        raise Refusal(404, "Parent comment not found")
    return _post_alone(call, thread, call.pull.head_sha)


@route("PATCH", "/pulls/comments/{comment_id:int}")
def edit_comment(call: ApiCall) -> Json:
    pull, thread, comment = _editable(call)
    comment.body = call.body(CommentBody, _RESOURCE).body
    call.repo.tracker.touch(pull)
    comment.updated_at = pull.updated_at
    return shapes.inline_comment(call.repo, pull, thread, comment)


@route("DELETE", "/pulls/comments/{comment_id:int}", 204)
def delete_comment(call: ApiCall) -> None:
    pull, thread, comment = _editable(call)
    thread.comments.remove(comment)
    if not thread.comments:
        pull.threads.remove(thread)
    call.repo.tracker.touch(pull)


def reviewed_commit(call: ApiCall, commit_id: str | None) -> str:
    bare, pull = call.repo.bare, call.pull
    sha = call.repo.find_commit(commit_id or pull.head_sha)
    in_head = sha and bare.merge_base(sha, pull.head_sha) == sha
    if not sha or not in_head or bare.merge_base(pull.base_sha, sha) in (None, sha):
        raise unprocessable("The commitOID is not part of the pull request")
    return sha


def anchor(call: ApiCall, commit: str, new: NewThread) -> ThreadRecord:
    """Create a thread on those lines. It is added to the pull request with its first comment."""
    span = call.pull.base_sha, commit
    files = call.repo.bare.diff(*span)
    if all(file.path != new.path for file in files):
        raise unprocessable("Path could not be resolved")
    if not (hunk := hunk_to(files, new.path, new.line, new.side)):
        raise unprocessable("Line could not be resolved")
    start_side = None
    if new.start_line is not None:
        start_side = new.start_side or new.side
        opening = hunk_to(files, new.path, new.start_line, start_side)
        if not opening or not hunk.startswith(f"{opening}\n"):
            raise unprocessable("Start line must precede the end line in the same hunk")
    return ThreadRecord(
        id=call.site.next_id(),
        span=span,
        path=new.path,
        line=new.line,
        side=new.side,
        start_line=new.start_line,
        start_side=start_side,
        diff_hunk=hunk,
    )


def start_review(call: ApiCall, commit: str, body: str) -> ReviewRecord:
    pull = call.pull
    if any(r.state is ReviewRecordState.PENDING and r.user == call.user for r in pull.reviews):
        raise unprocessable("User can only have one pending review per pull request")
    site = call.site
    pull.reviews.append(
        ReviewRecord(site.next_id(), call.user, ReviewRecordState.PENDING, body, commit, site.now())
    )
    return pull.reviews[-1]


def add_comment(
    call: ApiCall, thread: ThreadRecord, review: ReviewRecord, body: str
) -> InlineComment:
    if not thread.comments:
        call.pull.threads.append(thread)
    now = call.site.now()
    thread.comments.append(InlineComment(call.site.next_id(), review, body, now, now))
    return thread.comments[-1]


def _post_alone(call: ApiCall, thread: ThreadRecord, commit: str) -> Json:
    """GitHub wraps a comment that is made outside a review in a review with no body."""
    text = call.body(CommentBody, _RESOURCE)
    review = start_review(call, commit, "")
    comment = add_comment(call, thread, review, text.body)
    reviews.submit(call.repo.tracker, call.pull, review, ReviewRecordState.COMMENTED)
    return shapes.inline_comment(call.repo, call.pull, thread, comment)


def _visible(call: ApiCall, pull: PullRecord) -> list[tuple[ThreadRecord, InlineComment]]:
    return [(t, c) for t in pull.threads for c in t.comments if c.review.is_visible_to(call.user)]


def _thread_of(call: ApiCall, comment_id: int) -> ThreadRecord | None:
    return next((t for t, comment in _visible(call, call.pull) if comment.id == comment_id), None)


def _editable(call: ApiCall) -> tuple[PullRecord, ThreadRecord, InlineComment]:
    for pull in call.repo.tracker.pulls():
        for thread, comment in _visible(call, pull):
            if comment.id == call.path("comment_id"):
                call.require_writer(unless=comment.review.user)
                return pull, thread, comment
    raise not_found()
