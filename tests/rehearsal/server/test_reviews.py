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
    assert (comment["line"], comment["original_line"]) == (None, 10)


def test_a_members_review_clears_the_teams_request(author, reviewer, colleague):
    assert author.post(REQUESTS, json={"team_reviewers": ["nobody"]}).status_code == 422
    author.send("POST", REQUESTS, team_reviewers=["core"])
    assert author.read("issues/1/events")[0]["requested_team"]["slug"] == "core"
    reviewer.review("APPROVE")
    assert [team["slug"] for team in author.read("pulls/1")["requested_teams"]] == ["core"]
    colleague.review("APPROVE")
    assert author.read(REQUESTS) == {"users": [], "teams": []}


@pytest.fixture
def lone(reviewer, pull):
    place = remark(start_line=10, line=11, commit_id=pull["head"]["sha"])
    return reviewer.send("POST", "pulls/1/comments", **place)


def test_a_lone_comment_and_each_reply_make_a_review_with_no_body(author, lone):
    reply = author.send("POST", f"pulls/1/comments/{lone['id']}/replies", body="Because")
    author.send("POST", "pulls/1/comments", in_reply_to=reply["id"], body="And so")
    assert [(r["state"], r["body"]) for r in author.read("pulls/1/reviews")] == [
        ("COMMENTED", "")
    ] * 3
    parents = [comment.get("in_reply_to_id") for comment in author.read("pulls/1/comments")]
    assert parents == [None, lone["id"], lone["id"]]


def test_a_lone_comment_outside_the_diff_leaves_no_review(reviewer, pull):
    place = remark(line=15, commit_id=pull["head"]["sha"])
    assert reviewer.post("pulls/1/comments", json=place).status_code == 422
    assert reviewer.read("pulls/1/reviews") == []


def test_a_range_moves_with_its_lines_until_one_of_them_changes(author, lone, options):
    def place_after(lines):
        text = "first\n" + options["files"]["lines.txt"].replace("line 10\n", lines)
        author.commit("topic", {"lines.txt": text})
        [comment] = author.read("pulls/1/comments")
        assert (comment["original_start_line"], comment["original_line"]) == (10, 11)
        return comment["start_line"], comment["line"]

    assert place_after("ten\nand a half\n") == (11, 12)
    assert place_after("TEN\nand a half\n") == (None, None)


def test_a_line_comment_is_edited_and_deleted(reviewer, outsider, lone, clock):
    clock.now += 5
    assert outsider.patch(lone["url"], json={"body": "Mine"}).status_code == 403
    edited = reviewer.send("PATCH", lone["url"], body="Why not?")
    assert edited["updated_at"] > edited["created_at"]
    assert reviewer.delete(lone["url"]).status_code == 204
    assert reviewer.read("pulls/1/comments") == []


def test_a_pending_review_is_submitted_and_then_dismissed(author, reviewer):
    path = f"pulls/1/reviews/{reviewer.send('POST', 'pulls/1/reviews')['id']}"
    reviewer.send("POST", f"{path}/events", event="REQUEST_CHANGES", body="No")
    assert author.send("PUT", f"{path}/dismissals", message="Done")["state"] == "DISMISSED"
    assert author.read("issues/1/events")[-1]["dismissed_review"]["state"] == "changes_requested"
    assert author.put(f"{path}/dismissals", json={"message": "Again"}).status_code == 422
