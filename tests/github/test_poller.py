"""Keeping a repo's facts current."""

import pytest

from chernabog_tui.github.connection import GitHubError
from chernabog_tui.github.poller import CLAIMS, SWEEP_SECONDS, Poller
from chernabog_tui.github.repository import Repository
from chernabog_tui.rehearsal.server import Fault
from chernabog_tui.worktrees.git import Git


@pytest.fixture
def poll(github, clock):
    poller = Poller(clock)

    def later(watched=(), detailed=(), after=30):
        clock.now += after
        return poller.poll(github, watched, detailed)

    return later


@pytest.fixture
def pull(server, post):
    server.commit("maintainer", "topic", {"a": "a"})
    return post("pulls", title="A change", head="topic", base="main")


async def test_an_idle_poll_is_free(server, pull, post, poll):
    post("issues", title="A task", labels=["bug"])
    for _ in range(2):  # the first read of a pull request only starts working out its mergeability
        before = await poll([1], [1, 2], after=SWEEP_SECONDS)
    server.requests.clear()
    after = await poll([1], [1, 2], after=SWEEP_SECONDS)
    assert (after.items, after.details) == (before.items, before.details)
    assert {request.status for request in server.requests} == {304}


async def test_a_label_is_seen_with_who_applied_it(post, poll):
    post("issues", title="A task")
    await poll(detailed=[1])
    post("issues/1/labels", labels=["Bug"])
    event = (await poll(detailed=[1])).details[1].last("labeled", "bug")
    assert (event.author, event.by_writer) == ("maintainer", True)


async def test_more_changes_than_a_page_holds_are_all_seen(post, poll):
    await poll()
    for _ in range(35):
        post("issues", title="A task")
    assert len((await poll()).items) == 35


async def test_ci_is_followed_though_it_changes_no_item(pull, post, poll):
    await poll(detailed=[1])
    post("check-runs", name="test", head_sha=pull["head"]["sha"], conclusion="failure")
    assert (await poll(detailed=[1])).details[1].checks.results[0].state == "failed"


async def test_a_closed_item_stays_known_only_while_it_is_watched(github, post, poll):
    for _ in range(2):
        post("issues", title="A task")
    await poll()
    for number in (1, 2):
        await github.close_issue(number)
    facts = await poll(watched=[1])
    assert (list(facts.items), facts.is_closed(1), facts.gone) == ([1], True, frozenset())


async def test_a_watched_item_that_does_not_exist_is_gone(poll):
    assert (await poll(watched=[7])).is_closed(7)


async def test_the_sweep_notices_a_deletion(server, github, post, clock):
    post("issues", title="A task")
    poller = Poller(clock)
    await poller.poll(github, [1], ())
    # The server can't delete an issue, so the same poller is shown a repo that never had it.
    server.add_repo("acme/bare")
    emptied = Repository(github.connection, "acme/bare")
    assert not (await poller.poll(emptied, [1], ())).is_closed(1)
    clock.now += SWEEP_SECONDS
    facts = await poller.poll(emptied, [1], ())
    assert (facts.items, facts.gone) == ({}, {1})


async def test_a_poll_that_fails_half_way_loses_no_change(server, post, poll):
    await poll()
    post("issues", title="A task")
    server.add_fault(Fault(path="*/events", status=404))
    with pytest.raises(GitHubError, match="404"):
        await poll(detailed=[1])
    assert list((await poll(detailed=[1])).details) == [1]


async def test_a_closing_does_not_have_every_open_issue_read_again(server, github, post, poll):
    for _ in range(2):
        post("issues", title="A task")
    await poll()
    await github.close_issue(1)
    server.requests.clear()
    assert list((await poll(after=SWEEP_SECONDS)).items) == [2]
    assert not any("state=open" in request.query for request in server.requests)


async def test_the_sweep_notices_a_new_blocker(post, poll):
    _, blocker = (post("issues", title="A task") for _ in range(2))
    for _ in range(35):  # so that the list of changes no longer shows the first
        post("issues", title="Another")
    for _ in range(2):
        await poll(detailed=[1], after=SWEEP_SECONDS)
    post("issues/1/dependencies/blocked_by", issue_id=blocker["id"])
    assert (await poll(detailed=[1], after=SWEEP_SECONDS)).details[1].blockers == (2,)


async def test_our_own_claims_are_not_read_until_an_item_changes(server, github, post, clock):
    def push(name, message):
        git = Git(server.bare)
        sha = git("commit-tree", "-m", message, "HEAD^{tree}")
        git("push", server.push_url("maintainer"), f"+{sha}:refs/{CLAIMS}{name}")

    poller = Poller(clock)
    push("issue-1", "ours")
    await poller.poll(github, (), (), ["issue-1"])
    push("issue-1", "renewed")
    server.requests.clear()
    await poller.poll(github, (), (), ["issue-1"])
    assert not any(request.counted for request in server.requests)
    push("issue-2", "theirs")
    post("issues", title="A task")
    facts = await poller.poll(github, (), (), ["issue-1"])
    assert facts.claims == {"issue-1": "", "issue-2": "theirs"}


async def test_a_conflict_shows_even_if_nobody_asked_while_the_base_moved(server, pull, poll):
    for _ in range(2):
        await poll(detailed=[1], after=SWEEP_SECONDS)
    server.commit("maintainer", "main", {"a": "other"})
    await poll()
    for _ in range(2):
        facts = await poll(detailed=[1])
    assert facts.items[1].conflicts
