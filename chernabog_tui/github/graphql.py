"""The two things that GitHub's REST API lacks: review threads, and the merge queue."""

from typing import Self

from chernabog_tui.github.model import Fact, Json, Pull
from chernabog_tui.github.repository import Repository

THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id isResolved path comments(first: 1) { nodes { fullDatabaseId } } }
      }
    }
  }
}"""
RESOLVE_THREAD = """
mutation($thread: ID!) {
  resolveReviewThread(input: {threadId: $thread}) { thread { id } }
}"""
QUEUE_STATE = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      merged
      isInMergeQueue
      timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) {
        nodes { ... on RemovedFromMergeQueueEvent { reason } }
      }
    }
  }
}"""
ENQUEUE = """
mutation($pull: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $pull, expectedHeadOid: $head}) {
    mergeQueueEntry { position }
  }
}"""
DEQUEUE = """
mutation($pull: ID!) {
  dequeuePullRequest(input: {id: $pull}) { mergeQueueEntry { position } }
}"""


class Thread(Fact):
    id: str
    resolved: bool
    path: str
    first_comment: int | None
    """The REST API's id for the thread's first comment."""

    @classmethod
    def read(cls, data: Json) -> Self:
        first = next((each["fullDatabaseId"] for each in data["comments"]["nodes"]), None)
        return cls(
            id=data["id"], resolved=data["isResolved"], path=data["path"], first_comment=first
        )


class QueueState(Fact):
    merged: bool
    queued: bool
    last_removal: str
    """GitHub's reason for last removing the pull request from the queue."""

    @classmethod
    def read(cls, data: Json) -> Self:
        pull = data["repository"]["pullRequest"]
        reason = next((each["reason"] for each in pull["timelineItems"]["nodes"]), None)
        return cls(merged=pull["merged"], queued=pull["isInMergeQueue"], last_removal=reason or "")


def _pull_variables(github: Repository, number: int) -> Json:
    owner, _, name = github.name.partition("/")
    return {"owner": owner, "name": name, "number": number}


async def threads(github: Repository, number: int) -> list[Thread]:
    def read(data: Json) -> tuple[list[Thread], str | None]:
        page = data["repository"]["pullRequest"]["reviewThreads"]
        cursor = page["pageInfo"]["endCursor"] if page["pageInfo"]["hasNextPage"] else None
        return [Thread.read(each) for each in page["nodes"]], cursor

    found: list[Thread] = []
    after = None
    while True:
        variables = {**_pull_variables(github, number), "after": after}
        more, after = await github.connection.graphql(THREADS, variables, read)
        found += more
        if after is None:
            return found


async def resolve_thread(github: Repository, thread: Thread) -> None:
    await github.connection.graphql(RESOLVE_THREAD, {"thread": thread.id}, dict, writes=True)


async def queue_state(github: Repository, number: int) -> QueueState:
    return await github.connection.graphql(
        QUEUE_STATE, _pull_variables(github, number), QueueState.read
    )


async def enqueue(github: Repository, pull: Pull) -> None:
    """Add the pull request to the merge queue. GitHub refuses if `pull.head` is out of date."""
    variables = {"pull": pull.node_id, "head": pull.head}
    await github.connection.graphql(ENQUEUE, variables, dict, writes=True)


async def dequeue(github: Repository, pull: Pull) -> None:
    await github.connection.graphql(DEQUEUE, {"pull": pull.node_id}, dict, writes=True)
