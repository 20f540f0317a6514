"""A sample of the crash sweep. `scripts/crash-sweep` runs all of it."""

import random

import pytest

from tests.durability.sweep import by_recipe, clean_run, play

SEED = 1


@pytest.mark.timeout(300)
async def test_a_kill_in_each_recipe_changes_nothing():
    clean, points = await clean_run()
    dice = random.Random(SEED)
    steps = [point for point in points if ": began " in point or ": journaled " in point]
    writes = [point for point in points if point not in steps]

    for kind in (steps, writes):
        fatal = [dice.choice(of_recipe) for of_recipe in by_recipe(kind)]
        outcome, _ = await play(*fatal)
        assert outcome.differences(clean) == [], fatal
