"""A person changes the worktree of a pull request that waits for them."""

from pathlib import Path

import pytest

from chernabog_tui.store.commands import Decide
from chernabog_tui.store.inbox import Decision, EntryKind
from tests.support.control_room import commit
from tests.support.world import DONE, FIXED, issue, open_world, writes

ELIGIBLE = [issue("auto:eligible")]


async def folder_at_rest(world):
    await world.rest()
    return Path((await world.runs("implement"))[0].worktree)


@pytest.mark.slow
async def test_edits_hold_the_merge_until_they_are_pushed_and_reviewed():
    async with open_world(issues=ELIGIBLE, config={"localGate": "true"}) as world:
        commit(folder := await folder_at_rest(world), {"mine.txt": "mine"})
        (folder / "loose [1].txt").write_text("loose")
        (folder / "file-1.txt").unlink()
        await world.restart()
        await world.at_step("offer-edits-1", "waits for you")
        await world.restart()
        await world.rest()
        (offer,) = await world.inbox()
        assert "A change" in offer.body
        assert not world.is_merged(2)

        await world.decide(Decision.APPROVE)
        await world.rest()
        assert [entry.kind for entry in await world.inbox()] == [EntryKind.MERGE]
        assert len(await world.runs("re-review")) == 1
        await world.decide(Decision.APPROVE)
        await world.until(lambda: world.is_merged(2))
        names = ("mine.txt", "loose [1].txt", "file-1.txt")
        assert [world.file(name) for name in names] == ["mine", "loose", None]


@pytest.mark.slow
async def test_edits_that_are_left_out_are_asked_about_once_and_saved():
    litter = {"write": {"path": "litter.log", "text": ""}}
    agent = {"implement": [*writes(), litter, DONE], "commit-work": [FIXED]}
    personas = {"maintainer": ["implement", "land"]}
    async with open_world(issues=ELIGIBLE, agent=agent, personas=personas) as world:
        (await folder_at_rest(world) / "mine.txt").write_text("mine")
        (review,) = await world.inbox()
        reply = await world.ask(Decide(entry=review.id, decision=Decision.APPROVE))
        assert (review.kind, "not pushed" in reply.message) == (EntryKind.REVIEW, True)
        await world.rest()
        body = (await world.inbox())[0].body
        assert ("uncommitted: mine.txt" in body, "litter" in body) == (True, False)

        await world.decide(Decision.REJECT)
        await world.rest()
        await world.decide(Decision.APPROVE)
        await world.rest()
        assert (world.is_merged(2), world.file("mine.txt")) == (True, None)
        assert (await world.runs("implement"))[0].saved_ref


@pytest.mark.slow
async def test_the_agent_goes_on_from_the_edits_of_whoever_requests_changes():
    agent = {
        "consider-review-*": [{"answer": {"status": "address", "reasons": "Right."}}],
        "address-review-*": [*writes("rest.txt"), DONE],
    }
    async with open_world(issues=ELIGIBLE, agent=agent) as world:
        commit(await folder_at_rest(world), {"mine.txt": "mine"})
        await world.stop()
        (merge,) = await world.inbox()
        await world.store.inbox.close(merge.id, Decision.REJECT, "Finish it.", world.clock())
        await world.start()
        await world.rest()
        assert [world.file(name, "auto/issue-1") for name in ("mine.txt", "rest.txt")] == [
            "mine",
            "changed",
        ]


@pytest.mark.slow
async def test_an_edit_of_a_human_only_path_is_pushed_once_the_person_confirms_that_too():
    async with open_world(issues=ELIGIBLE, config={"humanOnlyPaths": ["mine.txt"]}) as world:
        (await folder_at_rest(world) / "mine.txt").write_text("mine")
        for title in ("Merge", "Push your edits", "Push a change that only a person may make"):
            assert (await world.inbox())[0].title.startswith(title)
            await world.decide(Decision.APPROVE)
            await world.rest()
        assert world.file("mine.txt", "auto/issue-1") == "mine"
