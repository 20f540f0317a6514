import asyncio

import pytest

from chernabog_tui.engine.repo_runtime import RepoRuntime


async def test_a_wait_for_the_next_tick_is_cancelled_even_as_it_is_woken():
    runtime = RepoRuntime("acme/app", shared=None)
    waiting = asyncio.create_task(runtime.until_next_tick(60))
    await asyncio.sleep(0.01)
    runtime.wake()
    waiting.cancel()
    with pytest.raises(asyncio.CancelledError):
        await waiting
