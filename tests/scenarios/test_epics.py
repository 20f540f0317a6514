"""An epic's tasks, and its stacks, when things don't go in order."""

import pytest

from chernabog_tui.github.poller import SWEEP_SECONDS
from chernabog_tui.store.commands import Cancel, Decide
from tests.support.epics import AGENT, PERSONAS, entry_for, files_of, pull_for, refuse_force_pushes
from tests.support.world import DONE, GO, issue, open_world, writes

BOTTOM, UPPER = AGENT["implement"][:2]
WRITING = {"author": ["epic", "implement"]}
"""With no `land` and no reviewer, a pull request rests once it is open."""


def epic_of(*tasks, labels=("auto:epic",)):
    spec = issue(title="The whole") | {"labels": labels}
    return [spec, *({"title": "A task", "parent": 1} | each for each in tasks)]


STACK = epic_of({}, {"blockedBy": 2})


async def notes(world):
    (run,) = await world.runs("epic")
    return {node.item: node.note for node in (await world.store.drawings.of(run.id)).nodes}


def squash_and_delete(world, number):
    """As a person does with `gh pr merge --squash --delete-branch`."""
    merge = f"pulls/{pull_for(world, number)['number']}/merge"
    world.person.put(merge, json={"merge_method": "squash"}).raise_for_status()
    world.person.delete(f"git/refs/heads/auto/issue-{number}").raise_for_status()


@pytest.mark.slow
async def test_a_stuck_task_stops_only_what_is_above_it_and_the_parked_epic_costs_nothing():
    tasks = epic_of({}, {"blockedBy": 2}, {"labels": "auto:eligible"}, {"labels": "hybrid"})
    failing = {"issue": 2, "once": True, "do": [{"crash": "Out of ideas."}]}
    agent = {"implement": [failing, {"do": [*writes(), DONE]}]}
    async with open_world(issues=tasks, personas=WRITING, agent=agent) as world:
        await entry_for(world, 2)
        await world.rest()
        (epic,) = await world.runs("epic")
        assert await notes(world) == {
            2: "needs a person",
            3: "blocked by #2",
            4: "PR #6 · waits for your review",
            5: "for a person with an agent: chernabog start 5",
        }
        assert [run.parent for run in await world.runs("implement")] == [epic.id] * 2
        assert "The whole" in world.prompts((await world.runs("implement"))[1])[0]

        # The first sweep after a change reads its pages anew, as it does with no epic.
        for _ in range(2):
            steps, requests = await world.store.steps.of(epic.id), len(world.server.requests)
            world.clock.skipped += 3 * SWEEP_SECONDS
            for _ in range(3):
                await world.tick()
        assert await world.store.steps.of(epic.id) == steps
        assert [each for each in world.server.requests[requests:] if each.counted] == []
        assert world.refs("refs/chernabog") == []

        world.unlabel(2, "auto:needs-human")
        await world.tick()
        await world.rest()
        assert pull_for(world, 3)["base"]["ref"] == "auto/issue-2"
        (status,) = world.comments(1)
        assert "| #3 A task | #8, stacked on #7 | in progress |" in status


@pytest.mark.slow
async def test_an_approved_layer_waits_and_outlives_the_deletion_of_the_branch_below():
    tasks = epic_of(
        {"labels": "auto:eligible"}, {"blockedBy": 2}, labels=["auto:epic", "auto:ship"]
    )
    async with open_world(issues=tasks, personas=PERSONAS, agent=AGENT) as world:
        refuse_force_pushes(world)
        await entry_for(world, 4)
        await world.rest()
        assert [review["state"] for review in world.get("pulls/5/reviews")] == ["APPROVED"]
        assert (world.labels(5), (await world.queue())[5]) == (
            {"auto:ship"},
            "waits for #4 to merge",
        )

        await world.stop()
        squash_and_delete(world, 2)
        assert world.get("pulls/5")["state"] == "closed"
        await world.start()
        await world.until(lambda: world.store.runs.finished(limit=1, search="epic"))

        assert (world.is_merged(5), pull_for(world, 3)["base"]["ref"]) == (True, "main")
        assert files_of(world, 3) == {"calls", "stub", "api.test"}
        assert (world.file("calls"), world.file("stub")) == ("store api", None)
        assert (world.refs("refs/heads"), await world.inbox()) == (["refs/heads/main"], [])


@pytest.mark.slow
async def test_a_layer_whose_base_is_squashed_mid_task_shows_only_its_own_change():
    agent = {"implement": [BOTTOM, UPPER | {"do": [GO, *UPPER["do"]]}]}
    personas = {"author": ["epic", "implement", "land"]}
    async with open_world(issues=STACK, personas=personas, agent=agent) as world:
        await world.until(lambda: world.refs("refs/chernabog/claims/issue-3"))
        await world.at_step("implement")
        squash_and_delete(world, 2)
        await world.restart()
        world.go()
        await entry_for(world, 5)
        await world.rest()

        upper = pull_for(world, 3)
        assert (upper["state"], upper["base"]["ref"]) == ("open", "main")
        assert files_of(world, 3) == {"calls", "stub", "api.test"}
        assert world.file("stub", "auto/issue-3") is None


@pytest.mark.slow
async def test_a_conflict_with_a_changed_layer_below_goes_to_an_agent():
    resolved = {"answer": {"status": "resolved", "summary": "Both kept."}}
    agent = AGENT | {"restack": [*writes("calls", "shop api\n"), resolved]}
    personas = {"author": ["epic", "implement", "land"]}
    async with open_world(issues=STACK, personas=personas, agent=agent) as world:
        await entry_for(world, 5)
        world.server.commit("maintainer", "auto/issue-2", {"calls": "shop\n"})
        await world.until(lambda: world.comments(5))
        assert world.file("calls", "auto/issue-3") == "shop api"
        assert "`calls`" in world.comments(5)[0]


@pytest.mark.slow
async def test_a_task_that_is_answered_from_the_inbox_gets_a_fresh_attempt_on_its_layer():
    failing = {"issue": 3, "once": True, "do": [{"crash": "Out of ideas."}]}
    agent = {"implement": [failing, BOTTOM, UPPER]}
    async with open_world(
        issues=STACK, personas={"author": ["epic", "implement", "land"]}, agent=agent
    ) as world:
        entry = await entry_for(world, 3)
        await world.rest()
        await world.ask(Decide(entry=entry.id, decision="answer", message="Try again."))
        await entry_for(world, 5)
        assert pull_for(world, 3)["base"]["ref"] == "auto/issue-2"
        assert [run.item for run in await world.runs("implement")] == [2, 3, 3]


@pytest.mark.slow
async def test_a_task_that_is_answered_after_the_layer_below_has_landed_sees_what_landed_since():
    failing = {"issue": 3, "once": True, "do": [{"crash": "It needs a schema."}]}
    agent = {
        "implement": [failing, BOTTOM, UPPER | {"do": [{"run": "cp schema seen"}, *UPPER["do"]]}]
    }
    async with open_world(issues=STACK, personas=WRITING, agent=agent) as world:
        entry = await entry_for(world, 3)
        squash_and_delete(world, 2)
        world.server.commit("maintainer", "main", {"schema": "here\n"})
        await world.ask(Decide(entry=entry.id, decision="answer", message="It is there now."))
        await world.until(lambda: len(world.pulls()) == 2)
        assert files_of(world, 3) == {"calls", "stub", "api.test", "seen"}
        assert "Stacked on" not in pull_for(world, 3)["body"]


@pytest.mark.slow
async def test_a_layer_that_was_deleted_along_with_its_base_costs_no_quota():
    async with open_world(issues=STACK, personas=WRITING, agent=AGENT) as world:
        await world.until(lambda: len(world.pulls()) == 2)
        await world.rest()
        await world.stop()
        squash_and_delete(world, 2)
        world.person.delete("git/refs/heads/auto/issue-3").raise_for_status()
        await world.start()
        await world.rest()
        assert (await notes(world))[3] == "PR #5 · its pull request was closed"

        requests = len(world.server.requests)
        await world.tick()
        assert [each for each in world.server.requests[requests:] if each.counted] == []


@pytest.mark.slow
async def test_a_cycle_is_named_until_a_person_breaks_it_and_a_cancelled_task_waits_to_be_queued():
    tasks = epic_of({"blockedBy": 4, "labels": "auto:eligible"}, {"blockedBy": 2}, {"blockedBy": 3})
    async with open_world(issues=tasks, personas=WRITING, agent={"implement": [GO]}) as world:
        await world.until(lambda: world.comments(1))
        await world.rest()
        assert "in a cycle, #2 → #3 → #4 → #2" in world.comments(1)[0]
        assert await world.runs("implement") == []

        link = f"issues/2/dependencies/blocked_by/{world.get('issues/4')['id']}"
        world.person.delete(link).raise_for_status()
        await world.ask(Cancel(run=(await world.at_step("implement")).id))
        await world.rest()
        assert (await notes(world))[2] == "its run ended cancelled"
        assert len(await world.runs("implement")) == 1

        world.label(2, "auto:ship")
        assert (await world.at_step("implement")).attempt == 2


async def test_a_persons_copy_of_a_deleted_status_comment_is_left_alone():
    tasks = epic_of({"labels": "hybrid"}, {"labels": "hybrid"})
    async with open_world(issues=tasks, personas={"maintainer": ["epic", "implement"]}) as world:
        await world.until(lambda: world.comments(1))
        await world.rest()
        (status,) = world.get("issues/1/comments")
        notes = world.post("issues/1/comments", body=f"My notes\n\n{status['body']}")["body"]
        world.person.delete(f"issues/comments/{status['id']}").raise_for_status()
        world.person.patch("issues/2", json={"state": "closed"})
        await world.tick()
        await world.rest()
        theirs, ours = world.comments(1)
        assert theirs == notes and ours != status["body"]
