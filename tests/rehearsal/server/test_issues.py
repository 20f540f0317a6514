"""Issues, labels, comments, events and blockers."""

import pytest


def numbers(items):
    return [item["number"] for item in items]


def names(labels):
    return [label["name"] for label in labels]


def test_the_issue_list_includes_pull_requests(author):
    author.issue()
    author.pull()
    assert {i["number"]: "pull_request" in i for i in author.read("issues")} == {1: False, 2: True}


def test_issues_are_filtered_by_state_labels_and_creator(author, reviewer):
    author.issue(labels=["a", "b"])
    reviewer.issue(labels=["a"])
    author.issue(labels=["a", "b"])
    author.send("PATCH", "issues/3", state="closed")
    assert numbers(author.read("issues")) == [2, 1]
    assert numbers(author.read("issues", state="closed")) == [3]
    assert numbers(author.read("issues", state="all", labels="A,b")) == [3, 1]
    assert numbers(author.read("issues", creator="reviewer")) == [2]
    assert author.get("issues?state=shut").status_code == 422


def test_changes_within_a_second_sort_by_the_latest(author):
    for _ in range(3):
        author.issue()
    author.send("POST", "issues/2/comments", body="Hello")
    author.send("POST", "issues/1/labels", labels=["a"])
    issues = author.read("issues", sort="updated")
    assert numbers(issues) == [1, 2, 3]
    assert {issue["updated_at"] for issue in issues} == {"2027-01-15T08:00:00Z"}


def test_only_a_real_change_moves_updated_at(author, clock):
    created = author.issue(body="Text", labels=["a"])["updated_at"]
    clock.now += 5
    assert author.send("PATCH", "issues/1", body="Text", labels=["A"])["updated_at"] == created
    assert author.send("PATCH", "issues/1", body=None)["updated_at"] > created


def test_post_adds_labels_and_put_replaces_them(author):
    author.issue(labels=["a"])
    assert names(author.post("issues/1/labels", json=["b", "A"]).json()) == ["a", "b"]
    assert names(author.send("PUT", "issues/1/labels", labels=["c"])) == ["c"]
    assert names(author.read("labels")) == ["a", "b", "c"]


def test_a_label_is_removed_once_whatever_its_case_and_characters(author):
    author.issue(labels=["c", "area/C#"])
    assert names(author.delete("issues/1/labels/area%2Fc%23").json()) == ["c"]
    assert author.delete("issues/1/labels/area%2Fc%23").status_code == 404


def test_a_second_label_of_the_same_name_is_422(author):
    author.send("POST", "labels", name="Bug")
    response = author.post("labels", json={"name": "bug"})
    assert (response.status_code, response.json()["errors"][0]["code"]) == (422, "already_exists")


def test_an_outsiders_labels_are_dropped_silently(outsider):
    assert outsider.issue(labels=["auto"])["labels"] == []
    assert outsider.send("PATCH", "issues/1", labels=["auto"])["labels"] == []
    assert outsider.post("issues/1/labels", json=["auto"]).status_code == 403


def test_an_outsider_edits_only_their_own_words(author, outsider):
    author.issue()
    theirs = author.send("POST", "issues/1/comments", body="Mine")["url"]
    own = outsider.send("POST", "issues/1/comments", body="Hello")["url"]
    assert outsider.patch("issues/1", json={"body": "x"}).status_code == 403
    assert outsider.delete(theirs).status_code == 403
    assert outsider.send("PATCH", own, body="Edited")["body"] == "Edited"
    assert author.delete(own).status_code == 204
    assert [comment["body"] for comment in author.read("issues/1/comments")] == ["Mine"]


@pytest.mark.parametrize("path", ["issues", "issues/1/comments"])
def test_a_body_over_65536_characters_is_422(author, path):
    author.issue()
    assert author.post(path, json={"title": "Long", "body": "é" * 65_536}).status_code == 201
    refused = author.post(path, json={"title": "Long", "body": "é" * 65_537})
    assert refused.status_code == 422
    assert "too long" in refused.json()["errors"][0]["message"]


def test_a_blank_title_or_comment_is_422(author):
    author.issue()
    assert author.post("issues", json={"title": " "}).status_code == 422
    assert author.post("issues/1/comments", json={"body": " "}).status_code == 422


def test_events_say_who_did_what_in_order(author, maintainer):
    author.issue(labels=["a"])
    maintainer.send("PUT", "issues/1/labels", labels=["b"])
    author.send("PATCH", "issues/1", title="Better")
    assert maintainer.send("PATCH", "issues/1", state="closed")["state_reason"] == "completed"
    author.send("PATCH", "issues/1", state="open")
    events = author.read("issues/1/events")
    assert [(e["event"], e["actor"]["login"], e.get("label", {}).get("name")) for e in events] == [
        ("labeled", "author", "a"),
        ("unlabeled", "maintainer", "a"),
        ("labeled", "maintainer", "b"),
        ("renamed", "author", None),
        ("closed", "maintainer", None),
        ("reopened", "author", None),
    ]
    assert [e["id"] for e in events] == sorted({e["id"] for e in events})


def test_a_blocker_is_named_by_id_and_stays_listed_when_closed(author):
    author.issue()
    blocker, path = author.issue(), "issues/1/dependencies/blocked_by"
    assert author.post(path, json={"issue_id": blocker["number"]}).status_code == 404
    blocked = author.send("POST", path, issue_id=blocker["id"])
    assert blocked["issue_dependencies_summary"]["blocked_by"] == 1
    author.send("PATCH", "issues/2", state="closed")
    summary = author.read("issues/1")["issue_dependencies_summary"]
    assert (summary["blocked_by"], summary["total_blocked_by"]) == (0, 1)
    assert numbers(author.read(path)) == [2]
    author.delete(f"{path}/{blocker['id']}")
    assert author.read(path) == []


@pytest.mark.parametrize(("blocked", "blocker"), [(1, 1), (1, 2), (2, 1), (1, 3)])
def test_an_issue_is_not_blocked_by_itself_twice_in_a_loop_or_by_a_pull(author, blocked, blocker):
    def block(blocked, blocker):
        body = {"issue_id": author.read(f"issues/{blocker}")["id"]}
        return author.post(f"issues/{blocked}/dependencies/blocked_by", json=body).status_code

    author.issue()
    author.issue()
    author.pull()
    assert (block(1, 2), block(blocked, blocker)) == (201, 422)


def test_html_urls_show_plain_text_without_a_token(author):
    issue = author.issue("<b>Bold</b>")
    author.send("POST", "issues/1/comments", body="A remark")
    anonymous = {"authorization": ""}
    page = author.get(issue["html_url"], headers=anonymous)
    assert page.headers["content-type"].startswith("text/plain")
    assert "<b>Bold</b>" in page.text and "A remark" in page.text
    assert "+new" in author.get(author.pull()["html_url"], headers=anonymous).text
    assert "#2 A change" in author.get(author.read("")["html_url"], headers=anonymous).text


def test_a_sub_issue_has_one_parent_and_is_counted_there(server, author, outsider):
    ids = {number: author.issue()["id"] for number in (1, 2, 3)}

    def adopt(parent, child, person=author):
        return person.post(f"issues/{parent}/sub_issues", json={"sub_issue_id": ids[child]})

    assert [adopt(1, 2).status_code, adopt(2, 3).status_code] == [201, 201]
    assert [adopt(*link).status_code for link in ((1, 2), (1, 3), (3, 1), (1, 1))] == [422] * 4
    assert adopt(1, 3, outsider).status_code in (403, 404)
    author.send("PATCH", "issues/2", state="closed")
    assert numbers(author.read("issues/1/sub_issues")) == [2]
    assert author.read("issues/1")["sub_issues_summary"]["percent_completed"] == 100

    server.withhold_sub_issues()
    assert author.get("issues/1/sub_issues").status_code == 404
    assert "sub_issues_summary" not in author.read("issues/1")
