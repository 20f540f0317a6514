"""Sums over the runs."""

import pytest

from chernabog_tui.store import open_store
from chernabog_tui.store.inbox import EntryKind
from chernabog_tui.store.views.usage import Outcomes
from tests.support.control_room import DAY, NOW, REPO, Seed

SINCE = NOW - 7 * DAY


@pytest.fixture
async def seed(home):
    async with open_store(home.store) as store:
        yield Seed(home, store)


async def test_an_empty_store_sums_to_nothing(seed):
    usage = seed.store.usage
    assert await usage.by_day([SINCE, NOW]) == [0, 0]
    assert await usage.by_repo(SINCE, NOW) == await usage.by_recipe(SINCE) == []
    assert await usage.by_item(SINCE, 5) == []
    assert await usage.outcomes(SINCE) == Outcomes(merged=0, merged_cost=0, handed_over=0)


async def test_spend_counts_when_it_was_charged_and_a_run_costs_all_of_it(seed):
    long = await seed.spent(1, "Long", 4, days_ago=9)
    await seed.store.sessions.charge(long.id, "later", 1, NOW - DAY)
    await seed.spent(2, "Today", 2, repo="acme/web")
    await seed.spent(3, "Review", 0.5, recipe="review")
    await seed.spent(4, "Free", 0, recipe="land")
    usage = seed.store.usage
    assert await usage.by_day([NOW - 2 * DAY, NOW - DAY, NOW]) == [0, 1, 2.5]
    repos = [(each.repo, each.cost, each.today) for each in await usage.by_repo(SINCE, NOW)]
    assert repos == [("acme/web", 2, 2), (REPO, 1.5, 0.5)]
    recipes = [(each.recipe, each.cost, each.max_run_cost) for each in await usage.by_recipe(SINCE)]
    assert recipes == [("implement", 3, 5), ("review", 0.5, 0.5)]


async def test_an_item_costs_all_the_runs_on_its_claim(seed):
    await seed.spent(1, "The issue", 4, days_ago=9)
    await seed.spent(9, "Its pull request", 1, claim="issue-1", recipe="review")
    await seed.spent(1, "Another repo's", 3, repo="acme/web")
    await seed.spent(2, "Long ago", 8, days_ago=9)
    for cost in (2, 1.5, 0.1):
        await seed.spent(None, "By hand", cost, claim=None)
    items = [
        (each.item, each.title, each.cost) for each in await seed.store.usage.by_item(SINCE, 4)
    ]
    assert items == [
        (1, "The issue", 5),
        (1, "Another repo's", 3),
        (None, "By hand", 2),
        (None, "By hand", 1.5),
    ]


async def test_outcomes_count_each_merge_and_each_item_handed_over_once(seed):
    async def pull(number, issue, state):
        await seed.item(number, "A change", is_pull=True, state=state, claim=f"issue-{issue}")

    first = await seed.spent(1, "Merged twice", 4, days_ago=9)
    review = await seed.spent(11, "Its review", 1, claim="issue-1", recipe="review")
    await seed.spent(2, "Closed", 2)
    await seed.spent(3, "Merged long ago", 8, days_ago=9)
    await seed.spent(1, "Another repo's", 16, repo="acme/web")
    for each in ((11, 1, "merged"), (12, 1, "merged"), (13, 2, "closed"), (14, 3, "merged")):
        await pull(*each)
    await seed.entry(EntryKind.HANDED_OVER, 1, "The issue", run=first)
    await seed.entry(EntryKind.HANDED_OVER, 11, "Its pull request", run=review)
    await seed.entry(EntryKind.HANDED_OVER, 3, "Long ago", age=9 * DAY)
    await seed.entry(EntryKind.QUESTION, 2, "Which?")
    outcomes = await seed.store.usage.outcomes(SINCE)
    assert outcomes == Outcomes(merged=2, merged_cost=5, handed_over=1)
