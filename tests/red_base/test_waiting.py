"""What a red base holds up, and how the work goes on."""

import pytest

from chernabog_tui.store.commands import FixBase
from tests.support.red_base import CI, MENDS, UNLABELLED, entry_of, report, settle, tip
from tests.support.world import DONE, FIXED, issue, open_world, writes


@pytest.mark.slow
async def test_an_item_that_fails_with_its_base_costs_no_fix_and_goes_on_when_that_is_green():
    async with open_world(ci=CI, files={"bad": "x"}) as world:
        await settle(world)
        (run,) = await world.runs()
        assert (run.status, len(world.prompts(run))) == ("done", 1)
        assert await world.queue() == {2: "waits for main, which is red: ci failed there too"}
        assert [entry.title for entry in await world.inbox()] == ["main is red: ci failed"]

        world.server.commit("maintainer", "main", {"bad": None})
        await world.until(lambda: world.is_merged(2))
        await settle(world)
        assert await world.inbox() == []
        assert sum(len(world.prompts(run)) for run in await world.runs()) == 2  # and the review


@pytest.mark.slow
async def test_a_green_item_waits_until_the_same_commit_of_its_base_is_green():
    async with open_world(issues=[issue()], ci="true", start=False) as world:
        report(world, tip(world), "ci", "failure")
        await world.start()
        await settle(world)
        assert await world.queue() == {2: "waits for main, which is red: ci failed"}

        report(world, tip(world), "ci", "success")
        await world.until(lambda: world.is_merged(2))


@pytest.mark.slow
async def test_a_merge_that_turns_the_base_red_gives_one_entry_and_its_fix_is_merged_by_hand():
    async with open_world(ci=CI, issues=[], agent={"implement": MENDS}) as world:
        await settle(world)
        green = tip(world)
        world.merge("breaks", {"bad": "x"})
        await settle(world)
        first = await entry_of(world, "red-base")
        world.merge("harmless")
        await world.restart()
        await settle(world)
        (entry,) = await world.inbox()
        assert entry.id == first.id
        assert [each.number for each in entry.red_base.merges] == [2, 1]
        assert green[:10] in entry.body
        assert "E   bad is there" in entry.body

        world.server.requests.clear()
        await world.rest()
        assert [each.path for each in world.server.requests if each.counted] == []

        assert (await world.ask(FixBase(entry=entry.id))).message.startswith("Queued #3 ")
        assert "#3 is already filed" in (await world.ask(FixBase(entry=entry.id))).message
        assert "E   bad is there" in world.get("issues/3")["body"]
        await world.decide_entry(await world.until(lambda: _merge_card(world)), "approve")
        await world.until(lambda: world.is_merged(4))
        await settle(world)
        assert await world.inbox() == []


async def _merge_card(world):
    return next((each for each in await world.inbox() if each.kind == "merge"), None)


@pytest.mark.slow
async def test_a_fix_for_the_base_that_still_fails_is_the_agents_to_mend():
    agent = {"implement": [*writes(), DONE], "fix-ci-1": [*MENDS[:-1], FIXED]}
    async with open_world(ci=CI, issues=[], agent=agent) as world:
        world.merge("breaks", {"bad": "x"})
        await settle(world)
        await world.ask(FixBase(entry=(await entry_of(world, "red-base")).id))
        await world.until(lambda: _merge_card(world))
        assert world.file("bad", "auto/issue-2") is None


@pytest.mark.slow
async def test_another_base_is_followed_after_an_items_merge():
    async with open_world(issues=[UNLABELLED], start=False) as world:
        world.server.commit("maintainer", "stable", {"old": "x"})
        world.label(1, "base:stable")
        world.label(1, "auto:ship")
        await world.start()
        await world.rest()
        assert world.is_merged(2)

        report(world, tip(world, "stable"), "test", "failure")
        await world.rest()
        (entry,) = await world.inbox()
        assert entry.title == "stable is red: test failed"
        await world.ask(FixBase(entry=entry.id))
        assert "base:stable" in world.labels(3)


GATED = {"ci": CI, "files": {"bad": "x"}, "config": {"localGate": CI}}


async def steps_of(world, run):
    return [step.name for step in await world.store.steps.of(run.id)]


@pytest.mark.slow
async def test_a_gate_that_fails_with_its_base_costs_no_fix_and_goes_on_when_that_is_green():
    async with open_world(**GATED) as world:
        run = await world.at_step("wait-for-base-local-gate-1", "main, which is red: ci failed")
        await settle(world)
        assert [entry.title for entry in await world.inbox()] == ["main is red: ci failed"]
        world.server.requests.clear()
        await world.rest()
        assert [each.path for each in world.server.requests if each.counted] == []

        await world.restart()
        await world.at_step("wait-for-base-local-gate-2", "which is red")
        world.server.commit("maintainer", "main", {"bad": None})
        await world.until(lambda: world.file("file-1.txt"))
        assert len(world.prompts(run)) == 1


async def test_a_gate_that_fails_only_with_the_change_is_the_agents_to_fix():
    gate = {"localGate": "test ! -f mine"}
    mend = [{"run": "git mv mine ours"}, {"commit": "Rename it"}, FIXED]
    agent = {"implement": [*writes("mine"), DONE], "fix-local-gate-1": mend}
    async with open_world(**GATED | {"config": gate}, agent=agent) as world:
        await world.until(lambda: world.get("pulls"))
        assert "wait-for-base-local-gate-1" not in await steps_of(world, (await world.runs())[0])


async def test_a_mended_base_that_conflicts_with_the_waiting_branch_is_handed_over():
    async with open_world(**GATED, agent={"implement": [*writes("both"), DONE]}) as world:
        await world.at_step("wait-for-base-local-gate-1")
        world.server.commit("maintainer", "main", {"bad": None, "both": "theirs"})
        await world.until(lambda: "auto:needs-human" in world.labels(1))
        assert "conflicts with this branch in both" in (await world.runs())[0].reason


@pytest.mark.slow
async def test_the_fix_for_a_base_starts_although_waiting_work_fills_the_limit():
    config = {"localGate": CI, "limits": {"openPullRequests": 1}}
    agent = {"fix-local-gate-1": [*MENDS[:-1], FIXED]}
    async with open_world(**GATED | {"config": config}, agent=agent) as world:
        await world.at_step("wait-for-base-local-gate-1", "which is red")
        await settle(world)
        await world.ask(FixBase(entry=(await entry_of(world, "red-base")).id))
        await world.decide_entry(await world.until(lambda: _merge_card(world)), "approve")
        await world.until(lambda: world.file("file-1.txt"))


@pytest.mark.slow
async def test_a_pull_request_that_takes_in_a_base_just_before_it_turns_red_costs_no_fix():
    given = {"ci": "true", "config": {"localGate": CI}, "rules": {"upToDate": True}}
    async with open_world(issues=[issue("auto:eligible")], **given) as world:
        await world.until(lambda: _merge_card(world))
        await world.stop()
        world.merge("breaks", {"bad": "x"})
        report(world, red := tip(world), "ci", "pending")
        world.label(2, "auto:ship")
        await world.start()
        await world.at_step("push", "waits for main, whose checks are running")
        report(world, red, "ci", "failure")
        await world.at_step("push", "waits for main, which is red: ci failed")

        world.merge("mends", {"bad": None})
        report(world, tip(world), "ci", "success")
        await world.until(lambda: world.is_merged(2))
        steps = [name for run in await world.runs() for name in await steps_of(world, run)]
        assert not [name for name in steps if "fix-" in name]
