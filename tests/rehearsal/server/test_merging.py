"""Merges, and the rules that stop them."""

import pytest

from chernabog_tui.rehearsal.server import BranchRules


def refusal(person):
    response = person.put("pulls/1/merge")
    assert response.status_code == 405
    return response.json()["message"]


def test_a_merge_commit_joins_base_and_head(server, author, maintainer, git):
    head = author.pull()["head"]["sha"]
    base = author.commit("main", {"more.txt": "x\n"})
    sha = maintainer.send("PUT", "pulls/1/merge", sha=head)["sha"]
    assert [parent["sha"] for parent in author.read(f"git/commits/{sha}")["parents"]] == [
        base,
        head,
    ]
    files = git("-C", server.bare, "ls-tree", "--name-only", "main")
    assert files.split() == ["lines.txt", "more.txt", "topic.txt"]
    pull = author.read("pulls/1")
    assert (pull["state"], pull["merged_by"]["login"]) == ("closed", "maintainer")
    assert pull["merge_commit_sha"] == author.tip("main") == sha
    assert [event["event"] for event in author.read("issues/1/events")] == ["merged", "closed"]
    assert len(author.read("pulls/1/files")) == 1


def test_a_squash_has_one_parent_and_the_given_message(author):
    base = author.pull()["base"]["sha"]
    words = {"commit_title": "Title", "commit_message": "Why"}
    sha = author.send("PUT", "pulls/1/merge", merge_method="squash", **words)["sha"]
    commit = author.read(f"git/commits/{sha}")
    assert ([p["sha"] for p in commit["parents"]], commit["message"]) == ([base], "Title\n\nWhy")


def test_a_stale_sha_is_409(author):
    reviewed = author.pull()["head"]["sha"]
    author.commit("topic", {"more.txt": "x\n"})
    assert author.put("pulls/1/merge", json={"sha": reviewed}).status_code == 409
    assert not author.read("pulls/1")["merged"]


def test_a_conflict_stops_both_merge_and_update(author):
    author.pull(files={"lines.txt": "ours\n"})
    author.commit("main", {"lines.txt": "theirs\n"})
    pull = author.settled()
    assert (pull["mergeable"], pull["mergeable_state"]) == (False, "dirty")
    assert "not mergeable" in refusal(author)
    assert "conflict" in author.put("pulls/1/update-branch").json()["message"]


def test_a_draft_is_not_merged(author):
    author.pull(draft=True)
    assert author.settled()["mergeable_state"] == "draft"
    assert "draft" in refusal(author)


def test_a_pull_is_merged_once_by_a_writer_with_an_allowed_method(server, author, outsider):
    server.allow_merge_methods("merge", "squash")
    assert not author.read("")["allow_rebase_merge"]
    author.pull()
    assert outsider.put("pulls/1/merge").status_code == 403
    assert author.put("pulls/1/merge", json={"merge_method": "rebase"}).status_code == 405
    author.send("PUT", "pulls/1/merge")
    assert "not mergeable" in refusal(author)
    assert author.patch("pulls/1", json={"state": "open"}).status_code == 422


@pytest.mark.parametrize(("base", "state"), [("main", "closed"), ("release", "open")])
def test_closing_keywords_work_only_on_the_default_branch(author, base, state):
    author.commit("release", {"release.txt": "x\n"})
    for _ in range(4):
        author.issue()
    author.pull(base=base, body="Fixes #1 and resolves: acme/app#2. Prefixes #4, fixes a/b#4.")
    author.commit("topic", {"more.txt": "x\n"}, "Closes #3")
    author.send("PUT", "pulls/5/merge")
    assert [author.read(f"issues/{n}")["state"] for n in range(1, 5)] == [state] * 3 + ["open"]


def test_a_pull_whose_commits_reach_its_base_another_way_is_merged(author):
    author.pull("parent")
    author.commit("child", {"child.txt": "x\n"}, start="parent")
    author.send("POST", "pulls", title="Both", head="child", base="main")
    author.send("PUT", "pulls/2/merge")
    assert author.read("pulls/1")["merged"]


def test_without_rules_red_checks_and_objections_stop_nothing(author, reviewer):
    author.send("POST", f"statuses/{author.pull()['head']['sha']}", state="failure")
    reviewer.review("REQUEST_CHANGES", body="No")
    assert author.settled()["mergeable_state"] == "unstable"
    assert author.put("pulls/1/merge").is_success


def test_a_required_check_must_pass_as_both_run_and_status(server, author):
    server.protect(BranchRules(required_checks=("test",)))
    head = author.pull()["head"]["sha"]
    author.send("POST", "check-runs", name="optional", head_sha=head, conclusion="success")
    assert author.settled()["mergeable_state"] == "blocked"
    assert '"test" is expected' in refusal(author)
    author.send("POST", "check-runs", name="test", head_sha=head, conclusion="failure")
    assert '"test" is failing' in refusal(author)
    author.send("POST", f"statuses/{head}", context="test", state="pending")
    author.send("POST", "check-runs", name="test", head_sha=head, conclusion="skipped")
    assert '"test" is in progress' in refusal(author)
    author.send("POST", f"statuses/{head}", context="test", state="success")
    assert author.put("pulls/1/merge").is_success


def test_each_writers_last_verdict_counts(server, author, reviewer, maintainer, outsider):
    server.protect(BranchRules(required_approvals=1))
    author.pull()
    outsider.review("APPROVE")
    assert "At least 1 approving review is required" in refusal(maintainer)
    maintainer.review("APPROVE")
    reviewer.review("REQUEST_CHANGES", body="No")
    reviewer.review("COMMENT", body="Still no")
    assert "1 review requesting changes" in refusal(author)
    reviewer.review("APPROVE")
    assert author.put("pulls/1/merge").is_success


def test_blocked_hides_behind(server, author, reviewer):
    server.protect(BranchRules(up_to_date=True, required_approvals=1))
    author.pull()
    author.commit("main", {"more.txt": "x\n"})
    assert author.settled()["mergeable_state"] == "blocked"
    reviewer.review("APPROVE")
    assert author.settled()["mergeable_state"] == "behind"
    assert "not up to date" in refusal(author)
    author.send("PUT", "pulls/1/update-branch")
    assert author.put("pulls/1/merge").is_success


def test_a_merge_queue_refuses_merges_into_the_default_branch_only(server, author):
    server.protect(BranchRules(merge_queue=True))
    author.pull("parent")
    author.pull("child", base="parent")
    assert "merge queue" in refusal(author)
    assert author.put("pulls/2/merge").is_success


def test_rules_can_be_read(server, author):
    assert (author.read("rules/branches/main"), author.read("branches/main")["protected"]) == (
        [],
        False,
    )
    server.protect(BranchRules(required_checks=("ci",), required_approvals=2, up_to_date=True))
    rules = {rule["type"]: rule["parameters"] for rule in author.read("rules/branches/main")}
    assert rules["pull_request"]["required_approving_review_count"] == 2
    assert rules["required_status_checks"] == {
        "required_status_checks": [{"context": "ci"}],
        "strict_required_status_checks_policy": True,
    }
    branch = author.read("branches/main")
    assert branch["protected"]
    assert branch["protection"]["required_status_checks"]["contexts"] == []


def test_classic_protection_shows_only_on_the_branch(server, author):
    server.protect(BranchRules(required_checks=("ci",), classic=True))
    author.pull()
    assert author.read("rules/branches/main") == []
    protection = author.read("branches/main")["protection"]
    assert protection["required_status_checks"]["contexts"] == ["ci"]
    assert refusal(author) == 'Required status check "ci" is expected.'


@pytest.mark.parametrize("place", ["body", "commit", "title"])
def test_every_spelling_of_a_reference_closes(author, place):
    url = [author.issue() for _ in range(5)][3]["html_url"]
    text = f"Fixed #1, close: ACME/app#2, resolves GH-3, FIXES: {url}, see #5"
    author.pull(body=text if place == "body" else "")
    author.commit("topic", {"more.txt": "x\n"}, text if place == "commit" else "More")
    if place == "title":
        author.send("PATCH", "pulls/6", title=text)
    author.send("PUT", "pulls/6/merge", merge_method="squash")
    assert [issue["number"] for issue in author.read("issues")] == [5]


def test_a_rebase_copies_each_commit_but_the_merges(server, author, maintainer, git):
    author.pull()
    author.commit("main", {"more.txt": "x\n"}, "On main")
    author.send("PUT", "pulls/1/update-branch")
    head = author.commit("topic", {"topic.txt": "newer\n"}, "Second")
    maintainer.send("PUT", "pulls/1/merge", merge_method="rebase")
    assert git("-C", server.bare, "log", "-3", "--format=%s %an %cn", "main").splitlines() == [
        "Second author maintainer",
        "Change files author maintainer",
        "On main author author",
    ]
    assert git("-C", server.bare, "diff", head, "main") == ""
    assert author.read("pulls/1")["merged"]


def test_a_commit_that_conflicts_stops_a_rebase_but_not_a_merge(author, options):
    author.pull(files={"lines.txt": "ours\n"})
    author.commit("topic", {**options["files"], "more.txt": "x\n"})
    author.commit("main", {"lines.txt": "theirs\n"})
    assert author.put("pulls/1/merge", json={"merge_method": "rebase"}).status_code == 405
    assert author.put("pulls/1/merge").is_success
