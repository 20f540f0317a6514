"""Rules about threads, code owners, pushes, signatures and ways of merging."""

import pytest

from chernabog_tui.rehearsal.server import BranchRules
from chernabog_tui.rehearsal.server.codeowners import names_for


def refusal(person):
    assert person.settled()["mergeable_state"] == "blocked"
    response = person.put("pulls/1/merge")
    assert response.status_code == 405
    return response.json()["message"]


def requested(person):
    asked = person.read("pulls/1/requested_reviewers")
    return [user["login"] for user in asked["users"]] + [team["slug"] for team in asked["teams"]]


def test_each_rule_is_served_for_its_own_branch(server, author):
    flags = ("resolved_threads", "code_owners", "last_push_approval", "signatures", "dismiss_stale")
    server.protect(BranchRules(merge_methods=("squash",), **dict.fromkeys(flags, True)), "stable")
    reviews, signatures = author.read("rules/branches/stable")
    assert reviews["parameters"] == {
        "required_approving_review_count": 0,
        "dismiss_stale_reviews_on_push": True,
        "require_code_owner_review": True,
        "require_last_push_approval": True,
        "required_review_thread_resolution": True,
        "allowed_merge_methods": ["squash"],
    }
    assert (signatures["type"], author.read("rules/branches/main")) == ("required_signatures", [])


def test_an_open_thread_blocks(server, author, reviewer):
    server.protect(BranchRules(resolved_threads=True))
    author.pull()
    reviewer.review("APPROVE", comments=[{"path": "topic.txt", "line": 1, "body": "Why?"}])
    assert "conversation must be resolved" in refusal(author)


def test_owners_are_asked_and_any_one_is_enough(server, author, maintainer, colleague):
    owners = "* @author @reviewer @acme/core @outsider\n*.md @maintainer\n"
    author.commit("main", {".github/CODEOWNERS": owners})
    server.protect(BranchRules(code_owners=True))
    author.pull()
    assert requested(author) == ["reviewer", "core"]
    assert "code owner review from acme/core and/or reviewer" in refusal(author)
    colleague.review("APPROVE")
    assert (author.settled()["mergeable_state"], requested(author)) == ("clean", ["reviewer"])
    author.commit("topic", {"notes.md": "x\n"})
    assert requested(author) == ["reviewer", "maintainer"]
    assert "code owner review from maintainer" in refusal(author)
    maintainer.review("APPROVE")
    assert author.put("pulls/1/merge").is_success


@pytest.mark.parametrize(
    ("pattern", "owned", "other"),
    [
        ("*.js", "a/b.js", "a.json"),
        ("/build/logs/", "build/logs/a/b", "x/build/logs/a"),
        ("docs/*", "docs/a.md", "docs/a/b.md"),
        ("apps/", "x/apps/a", "apps"),
        ("**/logs", "a/b/logs/c", "a/blogs/c"),
    ],
)
def test_owners_patterns(pattern, owned, other):
    text = f"{pattern} @A # Why"
    assert (names_for(text, owned), names_for(text, other)) == (["@a"], [])


def test_the_last_push_needs_someone_elses_approval(server, author, reviewer, maintainer):
    server.protect(BranchRules(last_push_approval=True))
    author.pull()
    maintainer.review("APPROVE")
    reviewer.commit("topic", {"more.txt": "x\n"})
    reviewer.review("APPROVE")
    assert "other than the last pusher" in refusal(author)
    maintainer.review("APPROVE")
    assert author.put("pulls/1/merge").is_success


def test_a_push_dismisses_approvals(server, author, reviewer):
    server.protect(BranchRules(required_approvals=1, dismiss_stale=True))
    author.pull()
    reviewer.review("APPROVE")
    head = author.commit("topic", {"more.txt": "x\n"})
    assert author.read("pulls/1/reviews")[0]["state"] == "DISMISSED"
    assert author.read("issues/1/events")[0]["dismissed_review"]["dismissal_commit_id"] == head
    assert "1 approving review" in refusal(author)


def test_unsigned_commits_block_and_a_rebase_cannot_sign(server, author):
    server.protect(BranchRules(signatures=True))
    author.pull()
    assert "verified signatures" in refusal(author)
    author.commit("signed", {"signed.txt": "x\n"}, signed=True)
    author.send("POST", "pulls", title="Signed", head="signed", base="main")
    assert author.put("pulls/2/merge", json={"merge_method": "rebase"}).status_code == 405
    assert author.put("pulls/2/merge").is_success


def test_a_rule_narrows_the_merge_methods(server, author):
    server.protect(BranchRules(merge_methods=("merge",)))
    author.pull()
    assert author.settled()["mergeable_state"] == "clean"
    assert author.put("pulls/1/merge", json={"merge_method": "squash"}).status_code == 405
    assert author.put("pulls/1/merge").is_success
