"""The GraphQL schema, its errors, and review threads."""

import pytest
from graphql import find_breaking_changes, find_dangerous_changes

from chernabog_tui.rehearsal.server import BranchRules
from chernabog_tui.rehearsal.server.graphql_api.endpoint import schema
from tests.support.graphql import check_query, published

THREADS = """
query($first: Int, $after: String) {
  repository(owner: "acme", name: "app") { pullRequest(number: 1) {
    id
    reviewThreads(first: $first, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { id isResolved isOutdated path comments(first: 9) { nodes { fullDatabaseId } } }
    }
  } }
}
"""
RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }"


def threads(person, first=10, after=None):
    data = person.graphql(THREADS, first=first, after=after)["data"]
    return data["repository"]["pullRequest"]["reviewThreads"]


def kinds(answer):
    return [error["type"] for error in answer["errors"]]


@pytest.fixture
def pull(author, reviewer):
    pull = author.pull(files={"a.txt": "a\n", "b.txt": "b\n"})
    comments = [{"path": path, "line": 1, "body": "Why?"} for path in ("a.txt", "b.txt")]
    reviewer.review("APPROVE", comments=comments)
    return pull


def test_the_served_schema_is_a_subset_of_githubs():
    assert find_breaking_changes(schema(), published()) == []
    changes = find_dangerous_changes(schema(), published())
    assert [each for each in changes if "ADDED" not in each.type.name] == []
    for name, kind in schema().type_map.items():
        for field, ours in getattr(kind, "fields", {}).items():
            theirs = published().type_map[name].fields[field]
            assert str(ours.type) == str(theirs.type)
            for argument, value in getattr(ours, "args", {}).items():
                assert str(value.type) == str(theirs.args[argument].type)


def test_the_check_knows_fields_that_are_not_served_and_catches_a_misspelt_one():
    query = '{ repository(owner: "a", name: "b") { pullRequest(number: 1) { FIELD } } }'
    check_query(query.replace("FIELD", "reviewDecision author { login }"))
    with pytest.raises(AssertionError, match="isInMergQueue"):
        check_query(query.replace("FIELD", "isInMergQueue"))


def test_threads_are_paged_and_share_their_ids_with_rest(author, pull):
    author.commit("topic", {"b.txt": "changed\n"})
    first = threads(author, 1)
    second = threads(author, 1, first["pageInfo"]["endCursor"])
    assert [page["pageInfo"]["hasNextPage"] for page in (first, second)] == [True, False]
    nodes = first["nodes"] + second["nodes"]
    assert [(n["path"], n["isOutdated"]) for n in nodes] == [("a.txt", False), ("b.txt", True)]
    ids = [node["comments"]["nodes"][0]["fullDatabaseId"] for node in nodes]
    assert ids == [str(comment["id"]) for comment in author.read("pulls/1/comments")]
    found = author.graphql("query($id: ID!) { node(id: $id) { __typename } }", id=pull["node_id"])
    assert found == {"data": {"node": {"__typename": "PullRequest"}}}


def test_resolving_unblocks_and_leaves_updated_at(server, author, pull, clock):
    server.protect(BranchRules(resolved_threads=True))
    clock.now += 60
    first = threads(author)["nodes"][0]["id"]
    author.graphql(RESOLVE, id=first)
    assert (server.threads(1), author.settled()["mergeable_state"]) == ([True, False], "blocked")
    server.resolve_threads(1)
    now = author.settled()
    assert (now["mergeable_state"], now["updated_at"]) == ("clean", pull["updated_at"])
    author.graphql(RESOLVE.replace("resolve", "unresolve"), id=first)
    assert [node["isResolved"] for node in threads(author)["nodes"]] == [False, True]


def test_errors_come_in_a_200(server, author, outsider, pull):
    missing = author.graphql(RESOLVE, id="nothing")
    assert (missing["data"], kinds(missing)) == ({"resolveReviewThread": None}, ["NOT_FOUND"])
    assert kinds(outsider.graphql(RESOLVE, id=threads(author)["nodes"][0]["id"])) == ["FORBIDDEN"]
    assert kinds(author.graphql(THREADS)) == ["MISSING_PAGINATION_BOUNDARIES"]
    assert kinds(author.graphql(THREADS, first=101)) == ["EXCESSIVE_PAGINATION"]
    assert list(author.send("POST", f"{server.api_url}/graphql", query="{ nonsense }")) == [
        "errors"
    ]


def test_graphql_has_a_quota_of_its_own(server, author, pull):
    server.set_rate_limit(1, resource="graphql")
    threads(author)
    assert kinds(author.graphql(THREADS, first=1)) == ["RATE_LIMITED"]
    assert author.get("pulls/1").headers["x-ratelimit-resource"] == "core"
