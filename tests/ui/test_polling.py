"""How often the screen checks for changes."""

from unittest.mock import AsyncMock

from chernabog_tui.ui.core import polling


async def test_it_polls_slowly_only_with_nobody_at_the_keys_and_no_run_at_work(monkeypatch):
    sleep, screen = AsyncMock(), polling.PollTimer()
    later = polling.monotonic() + polling.IDLE_AFTER_SECONDS + 1
    monkeypatch.setattr(polling.asyncio, "sleep", sleep)

    async def is_slow():
        await screen.next_poll()
        return sleep.await_args.args == (polling.IDLE_POLL_SECONDS,)

    assert not await is_slow()
    monkeypatch.setattr(polling, "monotonic", lambda: later)
    assert await is_slow()
    screen.is_watched = True
    assert not await is_slow()
    screen.is_watched = False
    screen.note_key()
    assert not await is_slow()
