"""What is removed from the home, and what never is."""

import os
import time

from tests.support.world import open_world


async def test_a_scratch_folder_goes_only_when_it_is_both_old_and_empty():
    async with open_world(issues=[], recipes=["land"], start=False) as world:
        old, full, new = (world.home.scratch(world.repo, f"run-{n}") for n in (1, 2, 3))
        for folder in (old, full, new):
            folder.mkdir(parents=True)
        (full / "report.txt").touch()
        for folder in (old, full):
            os.utime(folder, (time.time() - 8 * 24 * 3600,) * 2)
        await world.start()
        await world.tick()

        assert set(old.parent.iterdir()) == {full, new}
