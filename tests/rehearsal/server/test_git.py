"""Refs, by API and over git's smart HTTP."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from chernabog_tui.rehearsal.server import BranchRules, Fault

CLAIM = "refs/chernabog/claims/1"


@pytest.fixture
def clone(server, git):
    """The author's clone, one commit ahead."""
    git("clone", server.push_url("author"), ".")
    git("commit", "--allow-empty", "-m", "Fixes #1")


def test_of_many_who_create_a_ref_one_succeeds(author):
    body = {"ref": CLAIM, "sha": author.tip("main")}
    with ThreadPoolExecutor(6) as pool:
        responses = pool.map(lambda _: author.post("git/refs", json=body), range(6))
    assert sorted(response.status_code for response in responses) == [201] + [422] * 5


@pytest.mark.parametrize(
    "change",
    [
        {"ref": "main"},
        {"ref": "refs/heads/a..b"},
        {"ref": "refs/heads/main/under"},
        {"ref": "refs/pull/1/head"},
        {"sha": "f" * 40},
    ],
)
def test_a_bad_ref_is_422(author, change):
    body = {"ref": CLAIM, "sha": author.tip("main")} | change
    assert author.post("git/refs", json=body).status_code == 422


@pytest.mark.parametrize("ref", ["heads/missing", "heads/main", "pull/1/head"])
def test_a_missing_default_or_pull_ref_is_not_deleted(author, ref):
    author.pull()
    assert author.delete(f"git/refs/{ref}").status_code == 422


def test_matching_refs_match_by_prefix_and_a_single_ref_does_not(author):
    author.send("POST", "git/refs", ref=f"{CLAIM}0", sha=author.tip("main"))
    assert [r["ref"] for r in author.read("git/matching-refs/chernabog/claims/1")] == [f"{CLAIM}0"]
    assert author.read("git/matching-refs/chernabog/claims/2") == []
    assert author.get("git/ref/chernabog/claims/1").status_code == 404


def test_a_claim_is_taken_renewed_and_released_by_lease(clone, author, git):
    def swap(old, new):
        lease = f"--force-with-lease={CLAIM}:{old}"
        return git("push", lease, "origin", f"{new}:{CLAIM}", check=False).returncode == 0

    first, second = (git("commit-tree", "HEAD^{tree}", "-m", name) for name in ("one", "two"))
    assert [swap("", first), swap("", second), swap(first, second)] == [True, False, True]
    [claim] = author.read("git/matching-refs/chernabog/claims/")
    assert author.read(claim["object"]["url"])["message"] == "two"
    assert [swap(first, ""), swap(second, "")] == [False, True]
    assert author.read("git/matching-refs/chernabog/claims/") == []


def test_the_pusher_is_the_actor(server, clone, author, git):
    author.issue()
    git("push", server.push_url("reviewer"), "main")
    assert author.read("issues/1")["closed_by"]["login"] == "reviewer"


def test_a_pulls_head_can_be_fetched(clone, author, git):
    head = author.pull()["head"]["sha"]
    git("fetch", "origin", "refs/pull/1/head")
    assert git("rev-parse", "FETCH_HEAD") == head


def test_a_push_too_large_for_one_chunk_arrives(clone, author, git, tmp_path):
    (tmp_path / "large").write_bytes(random.Random(0).randbytes(2_000_000))
    git("add", "large")
    git("commit", "-m", "Large")
    git("push", "origin", "HEAD:large")
    assert author.tip("large") == git("rev-parse", "HEAD")


def test_a_push_needs_a_writers_live_token(server, clone, git):
    server.revoke("reviewer")
    for url in (server.clone_url, server.push_url("outsider"), server.push_url("reviewer")):
        assert git("push", url, "HEAD:topic", check=False).returncode
    assert git("ls-remote", server.clone_url, "topic") == ""


@pytest.mark.parametrize("options", [{"private": True}])
def test_a_private_repo_needs_a_token_to_fetch(server, git):
    assert git("ls-remote", server.clone_url, check=False).returncode
    assert "refs/heads/main" in git("ls-remote", server.push_url("outsider"))


@pytest.mark.parametrize("refspec", [":main", "HEAD:refs/pull/1/head"])
def test_git_cannot_delete_the_default_branch_or_write_a_pull_ref(clone, git, refspec):
    assert "remote rejected" in git("push", "origin", refspec, check=False).stderr


def test_a_protected_branch_takes_no_push(server, clone, git):
    server.protect(BranchRules(required_approvals=1))
    assert "GH013" in git("push", "origin", "main", check=False).stderr
    git("push", "origin", "HEAD:topic")


def test_a_force_push_that_leaves_nothing_to_merge_closes_the_pull(clone, author, git):
    author.pull()
    git("push", "--force", "origin", "origin/main:refs/heads/topic")
    pull = author.read("pulls/1")
    assert (pull["state"], pull["merged"]) == ("closed", False)


def test_a_push_can_be_stored_and_then_fail(server, clone, author, git):
    server.add_fault(Fault(method="POST", path="*/git-receive-pack", stored=True))
    assert git("push", "origin", "HEAD:topic", check=False).returncode
    assert author.tip("topic") == git("rev-parse", "HEAD")
