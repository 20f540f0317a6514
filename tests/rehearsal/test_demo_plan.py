import os

import pytest

from chernabog_tui.rehearsal.playing import play
from chernabog_tui.rehearsal.scenario import DEMO, Expect, Response, load_scenario
from chernabog_tui.rehearsal.scenario_setup import set_stage


@pytest.mark.slow
@pytest.mark.timeout(400)
async def test_the_demos_plan_plays_to_its_end_once_it_is_approved():
    demo = load_scenario(DEMO)
    person = (
        Response(to="approval", do="reject", message="Smaller.", once=True),
        Response(to="approval", do="approve"),
        *demo.person,
    )
    expect = Expect(
        issues={7: "closed"},
        steps={7: ["draft-plan-2", "close-issue"]},
        files={"shelf/sync.py": "def sync", "docs/sync.md": "never deletes"},
        passes="python3 -m unittest",
    )
    scenario = demo.model_copy(update={"person": person, "expect": expect, "timeout": 380})
    with set_stage(scenario, os.environ) as stage:
        assert [result.text for result in await play(stage, print) if not result.holds] == []
