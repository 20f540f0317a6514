"""Records as GraphQL objects. A field that takes arguments is a function."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from graphql import GraphQLResolveInfo

from chernabog_tui.rehearsal.server.merge_queue import Departure, QueueEntry
from chernabog_tui.rehearsal.server.records import (
    InlineComment,
    PullRecord,
    ReviewRecordState,
    ThreadRecord,
)
from chernabog_tui.rehearsal.server.repository import HostedRepo
from chernabog_tui.rehearsal.server.review_threads import current_line
from chernabog_tui.rehearsal.server.shapes.pulls import pull_node_id
from chernabog_tui.rehearsal.server.shapes.values import Json, node_id, timestamp

T = TypeVar("T")

MAX_PAGE = 100


class FieldError(Exception):
    """Makes one field null, in a response with status 200. `kind` is the error's `type`."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def thread_node_id(thread: ThreadRecord) -> str:
    return node_id("PRRT", thread.id)


def repository(repo: HostedRepo) -> Json:
    def find_pull(_: GraphQLResolveInfo[None], number: int) -> Json:
        pull = repo.tracker.issues.get(number)
        if isinstance(pull, PullRecord) and not repo.site.lags(pull.visible_at):
            return pull_request(repo, pull)
        message = f"Could not resolve to a PullRequest with the number of {number}."
        raise FieldError("NOT_FOUND", message)

    return {"id": node_id("R", repo.id), "pullRequest": find_pull}


def pull_request(repo: HostedRepo, pull: PullRecord) -> Json:
    entry = repo.queue.entries.get(pull)
    return {
        "__typename": "PullRequest",
        "id": pull_node_id(pull),
        "number": pull.number,
        "state": "MERGED" if pull.merge_commit else pull.state.upper(),
        "merged": pull.merge_commit is not None,
        "headRefOid": pull.head_sha,
        "isMergeQueueEnabled": repo.rules_for(pull.base).merge_queue,
        "isInMergeQueue": entry is not None,
        "mergeQueueEntry": entry and queue_entry(repo, entry),
        "reviewThreads": partial(_page, pull.submitted_threads, partial(review_thread, repo, pull)),
        "timelineItems": partial(_page, repo.queue.departures[pull], _removal),
    }


def review_thread(repo: HostedRepo, pull: PullRecord, thread: ThreadRecord) -> Json:
    line = current_line(repo.bare, pull, thread)
    comments = [
        each for each in thread.comments if each.review.state is not ReviewRecordState.PENDING
    ]
    return {
        "__typename": "PullRequestReviewThread",
        "id": thread_node_id(thread),
        "isResolved": thread.resolved_by is not None,
        "isOutdated": line is None,
        "path": thread.path,
        "line": line,
        "comments": partial(_page, comments, _comment),
    }


def queue_entry(repo: HostedRepo, entry: QueueEntry) -> Json:
    return {
        "id": node_id("MQE", entry.id),
        "position": repo.queue.position(entry.pull),
        "state": "AWAITING_CHECKS" if entry.commit else "QUEUED",
        "enqueuedAt": timestamp(entry.enqueued_at),
    }


def _comment(comment: InlineComment) -> Json:
    # A BigInt is served as a string.
    return {
        "id": node_id("PRRC", comment.id),
        "fullDatabaseId": str(comment.id),
        "body": comment.body,
    }


def _removal(departure: Departure) -> Json:
    commit = departure.entry.commit
    return {
        "__typename": "RemovedFromMergeQueueEvent",
        "id": node_id("E", departure.event.id),
        "reason": departure.reason,
        "createdAt": timestamp(departure.event.created_at),
        "beforeCommit": commit and {"oid": commit},
    }


def _page(
    items: Sequence[T],
    shape: Callable[[T], Json],
    info: GraphQLResolveInfo[None],
    *,
    first: int | None = None,
    last: int | None = None,
    after: str | None = None,
    before: str | None = None,
    **_filters: object,
) -> Json:
    name, size = info.field_name, last if first is None else first
    if size is None:
        message = f"You must provide a `first` or `last` value to paginate the `{name}` connection."
        raise FieldError("MISSING_PAGINATION_BOUNDARIES", message)
    if not 0 <= size <= MAX_PAGE:
        message = (
            f"Requesting {size} records on the `{name}` connection exceeds the limit of {MAX_PAGE}."
        )
        raise FieldError("EXCESSIVE_PAGINATION", message)
    cursors = [b64encode(f"cursor:{index}".encode()).decode() for index in range(len(items))]
    for cursor in (after, before):
        if cursor and cursor not in cursors:
            message = f"`{cursor}` does not appear to be a valid cursor."
            raise FieldError("INVALID_CURSOR_ARGUMENTS", message)
    start = cursors.index(after) + 1 if after else 0
    end = cursors.index(before) if before else len(items)
    if first is None:
        start = max(start, end - size)
    else:
        end = min(end, start + size)
    return {
        "nodes": [shape(item) for item in items[start:end]],
        "totalCount": len(items),
        "pageInfo": {
            "hasPreviousPage": start > 0,
            "hasNextPage": end < len(items),
            "startCursor": cursors[start] if start < end else None,
            "endCursor": cursors[end - 1] if start < end else None,
        },
    }
