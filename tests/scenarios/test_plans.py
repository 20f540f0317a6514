"""A spec is planned, decided on, and filed."""

import pytest

from chernabog_tui.rehearsal.server import Fault
from chernabog_tui.store.commands import Decide, Retry
from tests.support.epics import entry_for, plans, task
from tests.support.world import issue, open_world

TWO = plans(task("store"), task("api", "store"))


def planning(agent, label="auto:plan", **given):
    """No persona runs `epic`, so it ends with the filing."""
    given = {"issues": [issue(label)], "personas": {"author": ["plan", "implement"]}} | given
    return open_world(agent=agent, **given)


def numbers(world, path):
    return [each["number"] for each in world.get(path)]


async def test_an_edit_is_checked_and_kept_and_filed_once_across_faults_and_a_restart():
    spec = issue() | {"labels": ["auto:plan", "auto:ship"]}
    lost_answers = [
        {"method": "POST", "path": f"*/{path}", "stored": True}
        for path in ("issues", "sub_issues", "blocked_by")
    ]
    async with planning({"draft-plan-1": [TWO]}, issues=[spec], faults=lost_answers) as world:
        entry = await entry_for(world, 1)
        drawing = await world.store.drawings.of(entry.run)
        assert [(edge.source, edge.target) for edge in drawing.edges] == [("store", "api")]

        edit = entry.editable + "- {key: keys, title: Get keys, kind: human, blockedBy: apy}\n"
        reply = await world.ask(Decide(entry=entry.id, decision="approve", edit=edit))
        assert (reply.ok, "Did you mean `api`?" in reply.message) == (False, True)
        assert [(each.id, each.text_to_edit) for each in await world.inbox()] == [(entry.id, edit)]

        edit = edit.replace("apy", "api")
        world.server.add_fault(Fault(path="*/issues/1/sub_issues", method="POST", times=None))
        assert (await world.ask(Decide(entry=entry.id, decision="approve", edit=edit))).ok
        await world.until(lambda: len(world.get("issues")) > 2)
        await world.stop()
        assert world.labels(1) == {"auto:in-progress"}
        assert not any(each["labels"] for each in world.get("issues") if each["number"] > 1)

        world.server.clear_faults()
        world.server.add_fault(Fault(**lost_answers[2]))
        await world.start()
        await world.rest()
        assert numbers(world, "issues?direction=asc")[1:] == [2, 3, 4]
        assert numbers(world, "issues/1/sub_issues") == [2, 3, 4]
        blockers = [numbers(world, f"issues/{n}/dependencies/blocked_by") for n in (2, 3, 4)]
        assert blockers == [[], [2], [3]]
        assert (world.labels(1), world.labels(4)) == (
            {"auto:epic", "auto:ship"},
            {"auto:needs-human"},
        )
        assert "Get keys" in world.comments(1)[-1]
        assert await world.endings() == [("plan", "done")]


async def test_only_a_writers_word_on_the_latest_plan_counts_on_github():
    spec = issue() | {"labels": ["auto:plan", "auto:plan-approved"]}
    async with planning({"draft-plan-*": [TWO]}, issues=[spec]) as world:
        first = await entry_for(world, 1)
        world.post("issues/1/comments", "outsider", body="Do it my way.")
        await world.rest()
        assert await world.inbox() == [first]

        world.post("issues/1/comments", body="Smaller, please.")
        await world.at_step("propose-plan-2", "waits for you")
        prompt = world.prompts(*await world.runs())[1]
        assert ("Smaller, please." in prompt, "my way" in prompt) == (True, False)

        world.label(1, "auto:plan-approved")
        await world.until(lambda: world.store.runs.finished(limit=1))
        assert world.labels(1) == {"auto:epic"}


async def test_a_plan_that_stays_invalid_goes_to_a_person_and_nothing_is_filed():
    circular = [plans(task("a", "b"), task("b", "a"))]
    async with planning({"*draft-plan-1*": circular}) as world:
        entry = await entry_for(world, 1)
        (run,) = await world.runs()
        assert (entry.kind, "cycle: a → b → a" in entry.title) == ("handed-over", True)
        assert (await world.steps(run))[-2:] == ["fix-draft-plan-1-1", "fix-draft-plan-1-2"]
        assert numbers(world, "issues") == [1]


async def test_a_server_without_sub_issues_is_named_before_any_agent_works():
    issues, personas = [issue("auto:plan"), issue("auto:epic")], {"author": ["plan", "epic"]}
    async with planning({}, issues=issues, personas=personas, subIssues=False) as world:
        assert "has no sub-issues" in (await entry_for(world, 1)).title
        await world.rest()
        assert await world.queue() == {2: "this GitHub server has no sub-issues"}
        assert world.prompts(*await world.runs()) == []


@pytest.mark.slow
@pytest.mark.parametrize("decision", ["skip", "reject"])
async def test_a_plan_that_is_turned_down_leaves_nothing_queued(decision):
    spec = issue() | {"labels": ["auto:plan", "auto:ship"]}
    async with planning({"draft-plan-1": [TWO]}, issues=[spec]) as world:
        await entry_for(world, 1)
        await world.decide(decision)
        await world.rest()
        assert await world.endings() == [("plan", "skipped")]
        assert (world.labels(1), numbers(world, "issues")) == (set(), [1])


@pytest.mark.slow
async def test_a_filing_that_github_refuses_queues_nothing_until_a_retry_files_the_rest():
    refusal = {"method": "POST", "path": "*/blocked_by", "status": 403}
    async with planning({"draft-plan-1": [TWO]}, faults=[refusal]) as world:
        proposal = await entry_for(world, 1)
        await world.decide("approve")
        await world.rest()
        assert "partly filed" in (await entry_for(world, 1)).title
        assert world.labels(1) == {"auto:needs-human"}

        assert (await world.ask(Retry(run=proposal.run))).ok
        await world.rest()
        assert numbers(world, "issues/3/dependencies/blocked_by") == [2]
        assert (world.labels(1), len(world.get("issues"))) == ({"auto:epic"}, 3)


async def test_the_label_approves_a_plan_whose_comment_was_deleted():
    async with planning({"draft-plan-*": [TWO]}) as world:
        await entry_for(world, 1)
        (plan,) = world.get("issues/1/comments")
        world.person.delete(f"issues/comments/{plan['id']}").raise_for_status()
        world.label(1, "auto:plan-approved")
        await world.tick()
        await world.rest()
        assert await world.endings() == [("plan", "done")]
