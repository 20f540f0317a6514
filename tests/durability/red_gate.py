"""A plot for the crash sweep: a gate fails because its base is red, until a person mends that."""

from chernabog_tui.policy.red_base import WAIT_STEP
from tests.support.red_base import CI, settle
from tests.support.world import APPROVE, DONE, PAIR, writes

GIVEN = {"personas": PAIR, "files": {"bad": "x"}, "config": {"localGate": CI}, "ci": CI}
AGENT = {"implement": [*writes(), DONE], "review-1": [APPROVE]}


async def see_it_through(world):
    async def is_waiting():
        runs = await world.store.runs.unsettled()
        return any(WAIT_STEP in run.step and "which is red" in run.detail for run in runs)

    await world.until(is_waiting)
    await world.until(world.inbox)
    world.server.commit("maintainer", "main", {"bad": None})
    await world.until(lambda: world.file("file-1.txt"))
    await settle(world)
