"""Entering the merge queue, and each way of leaving it."""

import pytest

from chernabog_tui.rehearsal.server import BranchRules

ENQUEUE = """
mutation($id: ID!, $head: GitObjectID) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) {
    mergeQueueEntry { position state }
  }
}
"""
DEQUEUE = "mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }"
STATE = """
query($number: Int!) {
  repository(owner: "acme", name: "app") { pullRequest(number: $number) {
    merged state isInMergeQueue mergeQueueEntry { position state }
    timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) {
      nodes { ... on RemovedFromMergeQueueEvent { reason createdAt } }
    }
  } }
}
"""


@pytest.fixture(autouse=True)
def held(server):
    server.protect(BranchRules(merge_queue=True))
    server.hold_merge_queue()


def enqueue(person, pull):
    return person.graphql(ENQUEUE, id=pull["node_id"], head=pull["head"]["sha"])


def fate(person, number=1):
    pull = person.graphql(STATE, number=number)["data"]["repository"]["pullRequest"]
    assert (pull["isInMergeQueue"], pull["mergeQueueEntry"]) == (False, None)
    return pull["state"], pull["timelineItems"]["nodes"][0]["reason"]


@pytest.mark.parametrize("options", [{"ci": "! (test -e a.txt && test -e b.txt)"}])
def test_each_entry_is_tested_on_top_of_those_before_it(server, author, until):
    answers = [enqueue(author, author.pull(name)) for name in "abc"]
    entry = answers[2]["data"]["enqueuePullRequest"]["mergeQueueEntry"]
    assert (entry, server.merge_queue()) == ({"position": 3, "state": "QUEUED"}, [1, 2, 3])
    server.hold_merge_queue(False)
    until(lambda: not server.merge_queue())
    assert [fate(author, number) for number in (1, 2, 3)] == [
        ("MERGED", "merged"),
        ("OPEN", "failed_checks"),
        ("MERGED", "merged"),
    ]
    assert author.read("pulls/3")["merge_commit_sha"] == author.tip("main")
    events = [event["event"] for event in author.read("issues/1/events")]
    assert events == ["added_to_merge_queue", "removed_from_merge_queue", "merged", "closed"]


def test_entry_needs_the_expected_head_and_the_other_rules(server, author, reviewer):
    def refusal(pull):
        [error] = enqueue(author, pull)["errors"]
        assert error["type"] == "UNPROCESSABLE"
        return error["message"]

    server.protect(BranchRules(merge_queue=True, required_approvals=1))
    old = author.pull()
    assert "1 approving review" in refusal(old)
    author.commit("topic", {"more.txt": "x\n"})
    reviewer.review("APPROVE")
    assert "expected head" in refusal(old)
    assert "errors" not in enqueue(author, author.read("pulls/1"))
    assert "already in the queue" in refusal(author.read("pulls/1"))


@pytest.mark.parametrize(
    ("act", "expected"),
    [
        (lambda p, _: p.commit("topic", {"more.txt": "x\n"}), ("OPEN", "manual")),
        (lambda p, _: p.commit("main", {"topic.txt": "other\n"}), ("OPEN", "merge_conflict")),
        (lambda p, _: p.send("PATCH", "pulls/1", state="closed"), ("CLOSED", "manual")),
        (lambda p, node: p.graphql(DEQUEUE, id=node), ("OPEN", "manual")),
        (lambda p, _: p.server.remove_from_merge_queue(1, "too slow"), ("OPEN", "too slow")),
    ],
)
def test_ways_out_of_the_queue(author, act, expected):
    pull = author.pull()
    enqueue(author, pull)
    act(author, pull["node_id"])
    assert fate(author) == expected


def test_git_cannot_push_to_a_queued_branch(server, author, git):
    enqueue(author, author.pull())
    git("clone", "--quiet", server.push_url("author"), ".")
    refused = git("push", "--force", "origin", "main:topic", check=False)
    assert "queued for merging cannot be updated" in refused.stderr
    assert server.merge_queue() == [1]
