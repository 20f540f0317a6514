"""A run that has claimed an item, and runs another flow on that same item."""

import pytest

from chernabog_tui.store.commands import Cancel
from tests.support.world import flows, issue, open_world

pytestmark = pytest.mark.slow

FLOWS = """
    @flow()
    async def part(run):
        await claim(run)
        await run.gate("ok", "Child")

    def queued(repo):
        return [Work("it", each) for each in repo.issues(labelled=["auto:ship"])]

    @flow(trigger=queued)
    async def whole(run):
        await claim(run)
        outcome = await run.child(part, Work("part", run.subject))
        await run.gate("ok", f"Parent, after {outcome.status} {outcome.reason}".strip())
"""


def family():
    return open_world(issues=[issue()], files=flows(FLOWS), personas={"author": ["whole"]})


async def asked(world):
    return [entry.title for entry in await world.until(world.inbox)]


@pytest.mark.parametrize("restart", [False, True])
async def test_the_child_has_the_claim_and_then_the_parent_has_it_again(restart):
    async with family() as world:
        assert await asked(world) == ["Child"]
        if restart:
            await world.restart()
            await world.rest()
        await world.decide("approve")

        assert await asked(world) == ["Parent, after done ok: approve"]
        assert world.labels(1) == {"auto:in-progress"}
        assert world.refs("refs/chernabog") == ["refs/chernabog/claims/issue-1"]
        await world.decide("approve")
        await world.rest()
        assert await world.endings() == [("whole", "done"), ("part", "done")]
        assert (world.labels(1), world.refs("refs/chernabog")) == (set(), [])


async def test_cancelling_the_parent_leaves_no_claim_or_label():
    async with family() as world:
        assert await asked(world) == ["Child"]
        await world.ask(Cancel(run=1))
        await world.rest()

        assert await world.endings() == [("whole", "cancelled"), ("part", "superseded")]
        assert (world.labels(1), world.refs("refs/chernabog")) == (set(), [])
