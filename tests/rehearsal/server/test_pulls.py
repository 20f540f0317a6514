"""Opening and following pull requests."""

import pytest


def test_listed_pulls_say_nothing_of_mergeability(author):
    author.pull()
    [listed] = author.read("pulls")
    assert not listed.keys() & {"mergeable", "mergeable_state", "merged"}
    assert listed["merged_at"] is None


@pytest.mark.parametrize("moved", ["main", "topic"])
def test_mergeable_is_null_the_first_time_after_either_end_moves(author, moved):
    def twice():
        pulls = [author.read("pulls/1") for _ in range(2)]
        return [(pull["mergeable"], pull["mergeable_state"]) for pull in pulls]

    assert author.pull()["mergeable"] is None
    assert twice() == [(None, "unknown"), (True, "clean")]
    author.commit(moved, {"more.txt": "x\n"})
    assert twice() == [(None, "unknown"), (True, "clean")]


def test_a_push_moves_updated_at_and_a_base_push_does_not(author, clock):
    opened = author.pull()["updated_at"]
    clock.now += 5
    author.commit("main", {"more.txt": "x\n"})
    assert author.read("issues/1")["updated_at"] == opened
    head = author.commit("topic", {"topic.txt": "newer\n"})
    assert author.read("issues/1")["updated_at"] > opened
    assert author.read("git/ref/pull/1/head")["object"]["sha"] == head


@pytest.mark.parametrize(
    ("head", "base", "reason"),
    [
        ("acme:topic", "main", "already exists for acme:topic"),
        ("main", "topic", "No commits between topic and main"),
        ("missing", "main", '"field":"head"'),
        ("fork:topic", "main", '"field":"head"'),
        ("topic", "missing", '"field":"base"'),
    ],
)
def test_a_pull_that_cannot_be_opened_is_422(author, head, base, reason):
    author.pull()
    response = author.post("pulls", json={"title": "Again", "head": head, "base": base})
    assert (response.status_code, reason in response.text) == (422, True)


def test_the_head_filter_works_only_with_its_owner(author):
    author.pull("one")
    author.pull("two", base="one")
    assert [pull["number"] for pull in author.read("pulls", head="acme:one")] == [1]
    assert [pull["number"] for pull in author.read("pulls", base="one")] == [2]
    assert len(author.read("pulls", head="one")) == 2


def test_files_carry_status_counts_and_patch(author):
    author.commit("main", {"old name": "same\n", "gone": "bye\n", "edit": "a\n"})
    changes = {"old name": None, 'new "nämé"': "same\n", "gone": None, "blob": "\0"}
    pull = author.pull(files=changes | {"edit": "diff --git a b\n++\n"})
    author.commit("main", {"later": "not part of it\n"})
    files = {file["filename"]: file for file in author.read("pulls/1/files")}
    assert {name: (file["status"], file.get("patch")) for name, file in files.items()} == {
        "blob": ("added", None),
        "edit": ("modified", "@@ -1 +1,2 @@\n-a\n+diff --git a b\n+++"),
        "gone": ("removed", "@@ -1 +0,0 @@\n-bye"),
        'new "nämé"': ("renamed", None),
    }
    assert files['new "nämé"']["previous_filename"] == "old name"
    assert [pull[n] for n in ("commits", "changed_files", "additions", "deletions")] == [1, 4, 2, 2]


def test_a_file_that_becomes_a_link_keeps_the_patches_in_step(server, author, git, tmp_path):
    git("clone", server.push_url("author"), ".")
    (tmp_path / "lines.txt").unlink()
    (tmp_path / "lines.txt").symlink_to("z")
    (tmp_path / "z").write_text("last\n")
    git("add", ".")
    git("commit", "-m", "Link")
    git("push", "origin", "HEAD:topic")
    author.send("POST", "pulls", title="Link", head="topic", base="main")
    link, last = author.read("pulls/1/files")
    assert (link["status"], last["patch"]) == ("changed", "@@ -0,0 +1 @@\n+last")


def test_a_closed_pull_follows_its_branch_again_once_reopened(author):
    before = author.pull()["head"]["sha"]
    author.send("PATCH", "pulls/1", state="closed")
    after = author.commit("topic", {"more.txt": "x\n"})
    assert author.read("pulls/1")["head"]["sha"] == before
    assert author.send("PATCH", "pulls/1", state="open")["head"]["sha"] == after


@pytest.mark.parametrize("deleted", ["parent", "child"])
def test_deleting_either_branch_closes_a_pull_for_good(author, deleted):
    author.commit("parent", {"parent.txt": "x\n"})
    author.pull("child", base="parent")
    author.delete(f"git/refs/heads/{deleted}")
    pull = author.read("pulls/1")
    assert (pull["state"], pull["merged"], pull["base"]["ref"]) == ("closed", False, "parent")
    assert author.patch("pulls/1", json={"state": "open"}).status_code == 422


def test_a_retargeted_child_still_holds_its_squashed_parents_commits(author):
    author.pull("parent")
    author.pull("child", base="parent")
    author.send("PUT", "pulls/1/merge", merge_method="squash")
    author.send("PATCH", "pulls/2", base="main")
    author.delete("git/refs/heads/parent")
    child = author.settled(2)
    assert (child["state"], child["commits"], child["mergeable"]) == ("open", 2, True)


def test_update_branch_merges_the_base_in(author):
    head = author.pull()["head"]["sha"]
    assert "no new commits" in author.put("pulls/1/update-branch").json()["message"]
    base = author.commit("main", {"more.txt": "x\n"})
    assert author.put("pulls/1/update-branch", json={"expected_head_sha": base}).status_code == 422
    assert author.put("pulls/1/update-branch", json={"expected_head_sha": head}).status_code == 202
    merge = author.read(f"git/commits/{author.read('pulls/1')['head']['sha']}")
    assert [parent["sha"] for parent in merge["parents"]] == [head, base]


def test_a_retarget_leaves_an_event(author):
    author.commit("stable", {"stable.txt": "x\n"})
    author.pull()
    author.send("PATCH", "pulls/1", base="stable")
    assert [event["event"] for event in author.read("issues/1/events")] == ["base_ref_changed"]


def test_signed_commits_and_githubs_own_are_verified(author):
    author.pull()
    author.commit("topic", {"signed.txt": "x\n"}, signed=True)
    author.commit("main", {"more.txt": "x\n"})
    author.send("PUT", "pulls/1/update-branch")
    commits = author.read("pulls/1/commits")
    assert [each["commit"]["verification"]["verified"] for each in commits] == [False, True, True]


def test_a_branch_carries_its_commits_parents_and_dates(author):
    parent = author.tip("main")
    author.commit("main", {"more.txt": "x\n"})
    tip = author.read("branches/main")["commit"]
    assert [each["sha"] for each in tip["parents"]] == [parent]
    assert tip["commit"]["committer"]["date"] == "2027-01-15T08:00:00Z"
