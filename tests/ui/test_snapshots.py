"""How it looks. After a deliberate change, run with --snapshot-update and look at the result."""

import asyncio

import pytest

from chernabog_tui.store import open_store
from chernabog_tui.ui.app import ControlRoom
from tests.support.control_room import NOW, Seed, Visit, busy_day

SMALL, LARGE = (80, 24), (200, 50)
SCENES = {
    "session-small-dark": (SMALL, "dark", "j j", "✓ 1.2s"),
    "session-large-light": (LARGE, "light", "j j enter k space", "time.sleep(0)"),
    "question-small-light": (SMALL, "light", "", "How stale"),
    "diff-large-dark": (LARGE, "dark", "j j d", "2 files"),
    "diff-small-light": (SMALL, "light", "j j d +", "2 files"),
    "checks-small-dark": (SMALL, "dark", "j j ] ]", "41 passed"),
    "steps-small-dark": (SMALL, "dark", "j j [ [", "claim/admit"),
    "answer-small-dark": (SMALL, "dark", "i", "our answer"),
    "new-issue-small-light": (SMALL, "light", "n", "Ship"),
    "palette-small-dark": (SMALL, "dark", ":", "Answer the question"),
    "help-small-dark": (SMALL, "dark", "?", "Answer the question"),
}


@pytest.mark.parametrize("scene", SCENES)
def test_scene(snap_compare, home, engine, scene):
    size, theme, keys, last_to_appear = SCENES[scene]
    home.config.write_text(f"{home.config.read_text()}theme: {theme}\n")

    async def fill():
        async with open_store(home.store) as store:
            await busy_day(Seed(home, store))

    async def play(pilot):
        person = Visit(pilot.app, pilot)
        await person.sees("help")
        await person.press(*keys.split())
        await person.sees(last_to_appear)

    asyncio.run(fill())
    app = ControlRoom(home, banner="REHEARSAL", clock=lambda: NOW)
    assert snap_compare(app, terminal_size=size, run_before=play)
