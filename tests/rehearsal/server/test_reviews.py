"""Reviews, inline comments and review requests."""

import pytest

REQUESTS = "pulls/1/requested_reviewers"


@pytest.fixture(autouse=True)
def pull(author, options):
    """It turns line 10 into two lines, and changes line 25."""
    text = options["files"]["lines.txt"].replace("line 10\n", "ten\nand a half\n")
    return author.pull(files={"lines.txt": text.replace("line 25\n", "twenty-five\n")})


def remark(**fields):
    return {"path": "lines.txt", "line": 10, "body": "Why?", **fields}


def test_an_author_may_only_comment_on_their_own_pull(author):
    events = ("APPROVE", "REQUEST_CHANGES", "COMMENT")
    assert [author.review(event, body="Mine").status_code for event in events] == [422, 422, 200]


def test_only_an_approval_needs_no_body(reviewer):
    events = ("APPROVE", "REQUEST_CHANGES", "COMMENT")
    assert [reviewer.review(event).status_code for event in events] == [200, 422, 422]


@pytest.mark.parametrize("login", ["author", "outsider", "nobody"])
def test_asking_the_author_or_a_non_collaborator_asks_no_one(author, login):
    assert author.post(REQUESTS, json={"reviewers": ["reviewer", login]}).status_code == 422
    assert author.read("pulls/1")["requested_reviewers"] == []


def test_submitting_a_review_clears_its_request(author, reviewer):
    author.send("POST", REQUESTS, reviewers=["reviewer", "maintainer"])
    reviewer.review("COMMENT", body="Looked")
    assert [p["login"] for p in author.read("pulls/1")["requested_reviewers"]] == ["maintainer"]
    assert author.send("DELETE", REQUESTS, reviewers=["maintainer"])["requested_reviewers"] == []
    first = author.read("issues/1/events")[0]
    assert (first["event"], first["requested_reviewer"]["login"]) == (
        "review_requested",
        "reviewer",
    )


def test_a_review_without_an_event_is_pending_and_private(author, reviewer):
    author.send("POST", REQUESTS, reviewers=["reviewer"])
    pending = reviewer.send("POST", "pulls/1/reviews", comments=[remark()])
    assert (pending["state"], "submitted_at" in pending) == ("PENDING", False)
    assert author.read("pulls/1/reviews") == author.read("pulls/1/comments") == []
    assert len(author.read("pulls/1")["requested_reviewers"]) == 1
    assert "one pending review" in reviewer.review("APPROVE").text


def test_reviews_list_oldest_first_with_the_commit_each_saw(author, reviewer, pull):
    first, second = pull["head"]["sha"], author.commit("topic", {"more.txt": "x\n"})
    reviewer.review("REQUEST_CHANGES", body="No", commit_id=first)
    reviewer.review("APPROVE")
    assert [(r["state"], r["commit_id"]) for r in author.read("pulls/1/reviews")] == [
        ("CHANGES_REQUESTED", first),
        ("APPROVED", second),
    ]


def test_a_review_of_a_commit_outside_the_pull_is_422(reviewer, pull):
    for sha in (pull["base"]["sha"], reviewer.commit("other", {"x": "x\n"}), "f" * 40):
        assert reviewer.review("APPROVE", commit_id=sha).status_code == 422


@pytest.mark.parametrize(
    ("place", "row"),
    [
        ({"line": 11}, "+and a half"),
        ({"line": 10, "side": "LEFT"}, "-line 10"),
        ({"line": 14}, " line 13"),
        ({"line": 26, "start_line": 24}, "+twenty-five"),
    ],
)
def test_an_inline_comment_lands_on_its_line(reviewer, place, row):
    review = reviewer.review("COMMENT", body="See", comments=[remark(**place)]).json()
    [comment] = reviewer.read("pulls/1/comments")
    assert comment["diff_hunk"].split("\n")[-1] == row
    assert (comment["line"], comment["pull_request_review_id"]) == (place["line"], review["id"])


@pytest.mark.parametrize(
    "place",
    [
        {"line": 15},
        {"line": 14, "side": "LEFT"},
        {"path": "other.txt"},
        {"line": 26, "start_line": 10},
        {"line": 10, "start_line": 11},
        {"line": None},
    ],
)
def test_one_comment_outside_the_diff_fails_the_whole_review(reviewer, place):
    response = reviewer.review("COMMENT", body="See", comments=[remark(), remark(**place)])
    assert response.status_code == 422
    assert reviewer.read("pulls/1/reviews") == reviewer.read("pulls/1/comments") == []


def test_a_comment_on_a_line_that_changed_since_keeps_only_its_original_line(author, reviewer):
    reviewer.review("COMMENT", body="See", comments=[remark()])
    author.commit("topic", {"lines.txt": "rewritten\n"})
    [comment] = author.read("pulls/1/comments")
    assert (comment.get("line"), comment["original_line"]) == (None, 10)
