"""How the drawing and the editor look."""

import asyncio

import pytest

from chernabog_tui.store import open_store
from chernabog_tui.ui.app import ControlRoom
from tests.support.control_room import NOW, REPO, Seed, Visit, configure
from tests.support.drawings import graph_run, open_editor, proposed_plan, running_epic, triage_in

SMALL, LARGE = (80, 24), (160, 48)
EDITOR = Seed.repo
SCENES = {
    "plan-small-dark": (SMALL, "dark", proposed_plan, "", "Write rows"),
    "epic-large-dark": (LARGE, "dark", running_epic, "enter k j", "Write rows as CSV, with"),
    "run-large-light": (LARGE, "light", graph_run, "enter", "After Issue"),
    "editor-large-dark": (LARGE, "dark", EDITOR, "G A enter", "never runs"),
    "editor-small-light": (SMALL, "light", EDITOR, "j", "defaultPort"),
    "form-small-dark": (SMALL, "dark", EDITOR, "j j enter", "The name of the node's step"),
}


@pytest.mark.parametrize("scene", SCENES)
def test_scene(snap_compare, home, engine, tmp_path, scene):
    size, theme, history, keys, last_to_appear = SCENES[scene]

    async def fill():
        async with open_store(home.store) as store:
            await history(Seed(home, store))

    async def play(pilot):
        person = Visit(pilot.app, pilot)
        await person.sees("help")
        if history is EDITOR:
            await open_editor(person, triage_in(tmp_path))
        await person.press(*keys.split())
        await person.sees(last_to_appear)

    configure(home, f"theme: {theme}")
    asyncio.run(fill())
    app = ControlRoom(home, clock=lambda: NOW, repo=REPO)
    assert snap_compare(app, terminal_size=size, run_before=play)
