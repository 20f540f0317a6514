from datetime import datetime

import pytest

from chernabog_tui.config.machine import MachineConfig
from chernabog_tui.engine.budget import why_resting
from chernabog_tui.store.commands import Retry
from chernabog_tui.store.settings import ProviderAllowance
from tests.support.world import DONE, FIXED, issue, open_world, writes

HOUR = 3600
ALONE = {"maintainer": ["implement"]}


@pytest.mark.parametrize(
    ("hours", "hour", "quiet"),
    [
        ("23:00-07:00", 23, True),
        ("23:00-07:00", 3, True),
        ("23:00-07:00", 7, False),
        ("9:00 - 17:30", 12, True),
        ("9:00 - 17:30", 20, False),
    ],
)
def test_quiet_hours_are_local_and_may_span_midnight(hours, hour, quiet):
    config, now = MachineConfig(quietHours=hours), datetime(2030, 1, 5, hour).timestamp()
    assert why_resting(config, ProviderAllowance(), 0, now).startswith("quiet hours until") == quiet


@pytest.mark.slow
async def test_a_usage_limit_rests_the_agent_until_it_resets_and_costs_no_attempt():
    refused = {"once": True, "do": [{"window": {"used": 1, "resetsIn": "3h"}}]}
    agent = {"implement": [refused, {"do": [*writes(), DONE]}]}
    async with open_world(agent=agent, personas=ALONE, issues=[issue(), issue(None)]) as world:
        await world.at_step("implement", "usage limit until")
        await world.restart()
        world.label(2, "auto:ship")
        assert (await world.until(world.queue))[2].startswith("usage limit until")
        assert (await world.store.snapshots.engine()).agents["default"].resting

        world.clock.skipped = 3 * HOUR + 5
        await world.rest()
        assert await world.endings() == [("implement", "done")] * 2


async def test_the_reserve_of_a_subscription_is_left_for_the_person():
    agent = {"implement": [{"window": {"used": 0.75, "resetsIn": "2h"}}, *writes(), DONE]}
    async with open_world(agent=agent, start=False) as world:
        world.configure(reserve=0.3)
        await world.start()
        await world.rest()
        assert (await world.queue())[2].startswith("keeping the reserve until")

        world.clock.skipped = 2 * HOUR + 5
        await world.rest()
        assert world.is_merged(2)


async def test_a_spent_day_parks_a_run_and_a_resumed_session_is_charged_only_what_it_adds():
    agent = {
        "implement": [{"cost": 2, "do": [*writes(), DONE]}],
        "fix-local-gate-1": [{"cost": 0.5, "do": [*writes("ok"), FIXED]}],
    }
    config = {"localGate": "test -f ok"}
    async with open_world(agent=agent, config=config, personas=ALONE, start=False) as world:
        world.configure(budget={"perDay": 2})
        await world.start()
        run = await world.at_step("fix-local-gate-1", "over today's budget of $2")
        assert await world.inbox() == []

        world.clock.skipped = 25 * HOUR
        await world.rest()
        run = await world.store.runs.get(run.id)
        assert (run.status, run.cost) == ("done", 2.5)


@pytest.mark.parametrize("key", ["perRun", "perItem"])
async def test_a_spent_budget_hands_over_and_raising_it_lets_a_retry_go_on(key):
    agent = {
        "implement": [{"cost": 1, "do": [*writes(), DONE]}],
        "fix-local-gate-1": [*writes("ok"), FIXED],
    }
    config = {"localGate": "test -f ok"}
    async with open_world(agent=agent, config=config, personas=ALONE, start=False) as world:
        world.configure(budget={key: 1})
        await world.start()
        await world.rest()
        assert f"`budget.{key}` is $1" in (await world.inbox())[0].title

        world.configure(budget={key: 2})
        await world.ask(Retry(run=1))
        await world.rest()
        assert await world.endings() == [("implement", "done")]
