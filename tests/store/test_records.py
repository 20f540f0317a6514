"""Runs, steps, spend, the inbox, commands and the board."""

import pytest

from chernabog_tui.errors import UserError
from chernabog_tui.store import open_store
from chernabog_tui.store.commands import Cancel, Reply, Tick
from chernabog_tui.store.inbox import Decision, EntryKind, NewEntry
from chernabog_tui.store.runs import NewRun, Status
from chernabog_tui.store.steps import StepKind
from chernabog_tui.store.views.snapshots import RepoView

RUN = NewRun(repo="acme/app", recipe="implement", key="issue-1", title="100% 'done'", item=1)
ENTRY = NewEntry(repo="acme/app", key="gate", kind=EntryKind.APPROVAL, title="Go on?")


@pytest.fixture
async def store(home):
    async with open_store(home.store) as store:
        yield store


async def test_attempts_at_one_key_are_numbered(store):
    runs = [RUN, RUN, RUN.model_copy(update={"key": "issue-2"})]
    assert [(await store.runs.add(run, 0)).attempt for run in runs] == [1, 2, 1]
    with pytest.raises(UserError, match="There is no run 4"):
        await store.runs.get(4)


@pytest.mark.parametrize(
    ("search", "found"), [("", 1), ("#1 DONE", 1), ("100% 'done'", 1), ("1_0", 0), ("#1 land", 0)]
)
async def test_finished_runs_are_searched_by_plain_words(store, search, found):
    run = await store.runs.add(RUN, 0)
    await store.runs.add(RUN, 0)
    await store.runs.update(run.id, status=Status.DONE, settled=True)
    assert len(await store.runs.finished(limit=5, search=search)) == found


async def test_each_run_pays_for_the_growth_of_a_conversations_total(store):
    first, second = await store.runs.add(RUN, 0), await store.runs.add(RUN, 0)
    for run, total, now in [(first, 1, 10), (first, 1.5, 20), (second, 1.5, 30), (second, 2, 40)]:
        await store.sessions.charge(run.id, "talk", total, now)
    assert [run.cost for run in await store.runs.unsettled()] == [1.5, 0.5]
    assert await store.sessions.spent_since(20) == 1


async def test_a_total_that_fell_was_counted_afresh(store):
    run = await store.runs.add(RUN, 0)
    for total in (2, 0.25, 0.5):
        await store.sessions.charge(run.id, "talk", total, 0)
    assert (await store.runs.get(run.id)).cost == 2.5


async def test_spending_that_a_killed_agent_forgot_is_charged_once(store):
    run = await store.runs.add(RUN, 0)
    await store.sessions.charge(run.id, "talk", 3, 0)
    await store.sessions.rewind_total("talk", 2)
    await store.sessions.charge(run.id, "talk", 2.5, 0)
    assert (await store.runs.get(run.id)).cost == 3.5


async def test_forgetting_a_block_can_keep_its_writes(store):
    run = await store.runs.add(RUN, 0)
    for name, kind, block in [("a", "plain", "x"), ("b", "write", "x"), ("c", "plain", "y")]:
        await store.steps.start(run.id, name, StepKind(kind), 0, block=block)
    await store.steps.forget(run.id, "x", keep_writes=True)
    assert [step.name for step in await store.steps.of(run.id)] == ["b", "c"]


async def test_the_first_decision_stands_and_the_entry_is_not_opened_again(store):
    entry = await store.inbox.add(ENTRY, 0)
    assert await store.inbox.close(entry.id, Decision.APPROVE, "", 1)
    assert not await store.inbox.close(entry.id, Decision.REJECT, "", 2)
    assert (await store.inbox.add(ENTRY, 3)).decision is Decision.APPROVE


async def test_a_withdrawn_entry_may_come_back(store):
    entry = await store.inbox.add(ENTRY, 0)
    await store.inbox.close(entry.id, Decision.WITHDRAWN, "", 1)
    assert [await store.inbox.add(ENTRY, 2)] == await store.inbox.open("acme/app")


async def test_a_command_is_pending_until_it_is_answered(store):
    first, second = await store.commands.append(Tick()), await store.commands.append(Cancel(run=1))
    await store.commands.answer(first, Reply(message="Polled."))
    assert await store.commands.pending() == {second: Cancel(run=1)}
    assert (await store.commands.reply_to(first)).message == "Polled."


async def test_publishing_the_same_view_wakes_no_viewer(home, store):
    async with open_store(home.store) as viewer:
        revisions = []
        for problem in ("", "", "No token."):
            await store.snapshots.publish_repo(RepoView(name="acme/app", problem=problem))
            revisions.append(viewer.revision())
    assert revisions[0] == revisions[1] != revisions[2]
