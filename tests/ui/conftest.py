import asyncio
import time
from contextlib import ExitStack

import pytest

from chernabog_tui.engine.lock import engine_lock
from chernabog_tui.store import open_store
from tests.support.control_room import Seed


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    """The screen looks for news more often, so that tests wait less."""
    for module in ("core.polling", "screens.usage.view", "screens.recipes.view"):
        monkeypatch.setattr(f"chernabog_tui.ui.{module}.CLOCK_SECONDS", 0.5)
    monkeypatch.setattr("chernabog_tui.ui.core.polling.POLL_SECONDS", 0.08)


@pytest.fixture
def utc(home):
    """Local time is UTC, so that days begin at the same moments on every machine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def engine(home):
    """The engine's lock, held until the test closes this."""
    with ExitStack() as held:
        held.enter_context(engine_lock(home, timeout=0))
        yield held


@pytest.fixture
async def seed(home, engine, monkeypatch):
    # Only a snapshot needs the screen at rest after a key. The other tests wait for what they need.
    monkeypatch.setattr("textual.app.wait_for_idle", asyncio.sleep)
    async with open_store(home.store) as store:
        seed = Seed(home, store)
        await seed.repo()
        yield seed
