"""Who gets the next slot, and lending a slot while its agent waits for a person."""

import asyncio

import pytest

from chernabog_tui.engine.slots import Slots


@pytest.mark.parametrize("stopped", [False, True])
async def test_a_lent_slot_serves_another_and_is_counted_once_afterwards(stopped):
    slots, lent, answered, order = Slots(1), asyncio.Event(), asyncio.Event(), []

    async def asker():
        async with slots.hold((True, 1)):
            async with slots.lend((True, 1)):
                lent.set()
                await answered.wait()
            order.append(("asker", slots.full))

    asking = asyncio.create_task(asker())
    await lent.wait()
    async with slots.hold((True, 2)):
        answered.set()
        await asyncio.sleep(0)
        if stopped:
            asking.cancel()
        order.append(("other", slots.full))
    await asyncio.wait([asking])

    assert order == [("other", True), ("asker", True)][: 2 - stopped]
    assert not slots.full
    async with slots.hold((True, 3)):
        assert slots.full


async def test_the_next_slot_goes_to_the_lowest_rank_and_a_cancelled_waiter_takes_none():
    slots, order = Slots(0), []

    async def take(rank):
        async with slots.hold(rank):
            order.append(rank)

    tasks = [asyncio.create_task(take(r)) for r in [(True, 1), (False, 3), (False, 2), (False, 0)]]
    await asyncio.sleep(0)
    tasks[-1].cancel()
    await asyncio.sleep(0)
    await asyncio.sleep(0)
    slots.resize(1)
    await asyncio.gather(*tasks, return_exceptions=True)

    assert order == [(False, 2), (False, 3), (True, 1)]
    assert not slots.full
