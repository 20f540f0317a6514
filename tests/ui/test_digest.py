"""The digest after time away, and the history of a machine with no repo."""

import pytest

from chernabog_tui.bundles import goals
from chernabog_tui.bundles.notebook import Notebook
from chernabog_tui.store.runs import Status
from chernabog_tui.ui.shell.digest import READER
from tests.support.control_room import NOW, visit


@pytest.mark.parametrize(("away", "greeted"), [(2 * 3600, True), (600, False)])
async def test_the_control_room_opens_with_the_digest_only_after_time_away(seed, away, greeted):
    history = seed.store.history
    await history.mark_read(READER, NOW - away)
    goals.log_tick(Notebook.of(seed.home), "laptop", NOW - 60, "goals/a.md: done. [b]Met[/b].")
    async with visit(seed) as person:
        while await history.last_read_at(READER) != NOW:
            await person.pilot.pause()
        assert (len(person.app.screen_stack) > 1) == greeted
        if greeted:
            await person.sees("goals/a.md: done. [b]Met[/b].")


async def test_firings_can_be_filtered_with_no_repo(seed):
    for name in ("standup", "pid-loop"):
        about = {"repo": "machine", "recipe": name, "key": "Stop", "claim": None}
        await seed.run(None, f"{name} at Stop", Status.DONE, **about)
    async with visit(seed) as person:
        await person.sees("standup at Stop", "pid-loop at Stop")
        await person.press("/", *"standup")
        await person.no_longer_sees("pid-loop")
