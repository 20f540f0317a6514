"""How a graph's cost grows with its size. See docs/performance.md."""

import asyncio
import os
import time

import pytest

from chernabog_tui.graphs import reading
from chernabog_tui.store.commands import Start
from tests.support.graphs import command, graph, graphs, trigger
from tests.support.world import open_world

pytestmark = [pytest.mark.benchmark, pytest.mark.timeout(900)]

SHAPES = {"in a line": lambda n: n - 1, "side by side": lambda _: 0}


def of_size(size, parent):
    edges = (f"n{parent(n)} {sign} n{n}" for n in range(1, size) for sign in ">~")
    return graph(*edges, n0=trigger(), **{f"n{n}": command("true") for n in range(1, size)})


def cpu():
    """Of this process and its children."""
    return time.process_time() + sum(os.times()[2:4])


async def cost(world, name, text):
    """Reading and checking the file, and a run of it."""
    before = cpu()
    assert reading.read(text, ()).runnable
    run = (await world.ask(Start(repo=world.repo, recipe=name))).run
    while not (record := await world.store.runs.get(run)).settled:  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    assert record.status == "done", record.reason
    return cpu() - before


@pytest.mark.parametrize("shape", SHAPES)
async def test_ten_times_the_nodes_cost_at_most_fifteen_times_as_much(figure, shape):
    texts = {f"g{size}": of_size(size, SHAPES[shape]) for size in (2, 100, 1000)}
    async with open_world(files=graphs(**texts), issues=[]) as world:
        _warm_up, small, large = [await cost(world, name, text) for name, text in texts.items()]
    figure(f"100 graph nodes {shape}", small, "s of CPU")
    figure(f"1,000 graph nodes {shape}", large, "s of CPU")
    figure(f"1,000 against 100 {shape}", large / small, "times", under=15)
