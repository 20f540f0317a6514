"""One spec, all the way to the default branch."""

import subprocess

import pytest

from chernabog_tui.git.runner import Git
from tests.support.epics import AGENT, GIVEN, TESTS, see_it_through
from tests.support.world import open_world


@pytest.mark.slow
@pytest.mark.timeout(600)
async def test_a_spec_is_planned_stacked_revised_and_squashed_in_order(tmp_path):
    async with open_world(agent=AGENT, **GIVEN) as world:
        await see_it_through(world)

        git = Git(world.server.bare)
        assert git("log", "--format=%s", "--reverse", "main").splitlines()[1:] == [
            f"Change {number} (#{number + 5})" for number in range(2, 7)
        ]
        assert not git("rev-list", "--merges", "main")
        assert [pull["base"]["ref"] for pull in world.pulls()] == ["main"] * 5
        assert world.refs("refs/heads") == ["refs/heads/main"]
        Git(tmp_path)("clone", "--quiet", str(world.server.bare), "final")
        assert len(list(tmp_path.glob("final/*.test"))) == 6
        assert subprocess.run(TESTS, shell=True, cwd=tmp_path / "final").returncode == 0  # noqa: ASYNC221

        (plan,), (epic,) = await world.runs("plan"), await world.runs("epic")
        assert "Add docs and logs." in world.prompts(plan)[1]
        assert [task.parent for task in await world.runs("implement")] == [epic.id] * 5
        assert not await world.runs("resolve-conflicts")
        assert not any(world.prompts(run) for run in await world.runs("land"))
        first, second, status = world.comments(1)
        assert ("Plan of 3 tasks" in first, "```mermaid" in second) == (True, True)
        assert "5 of 5 tasks done" in status
        closings = [world.get(f"issues/{n}/events")[-1] for n in range(1, 7)]
        assert max(closings, key=lambda event: event["id"]) == closings[0]
        assert (epic.status, await world.inbox()) == ("done", [])
