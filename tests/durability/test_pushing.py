"""A push whose answer is lost."""

from chernabog_tui.rehearsal.server import Fault
from tests.support.world import DONE, GO, open_world, writes


async def test_a_push_that_is_stored_and_then_cut_off_counts_as_made():
    async with open_world(agent={"implement": [GO, *writes(), DONE]}) as world:
        await world.at_step("implement")
        world.server.add_fault(Fault(path="*/git-receive-pack", stored=True, drop=True))
        world.go()
        await world.rest()

        assert await world.endings() == [("implement", "done"), ("review", "done")]
