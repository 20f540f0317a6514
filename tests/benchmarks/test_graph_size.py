"""How a graph's cost grows with its size. See docs/performance.md."""

import asyncio
import os
import time

import pytest

from chernabog_tui.engine.runs.journal import Journal
from chernabog_tui.git.runner import Git
from chernabog_tui.graphs import parser
from chernabog_tui.graphs.traversal import NodeResult, walk
from chernabog_tui.host.engine_host import hosted
from chernabog_tui.store import open_store
from chernabog_tui.store.commands import Start
from chernabog_tui.store.runs import NewRun
from tests.support.graphs import command, graph, trigger

pytestmark = [pytest.mark.benchmark, pytest.mark.timeout(900)]

SHAPES = {"in a line": lambda n: n - 1, "side by side": lambda _: 0}
SIZES = (2, 100, 1000)  # the first only warms up


def of_size(size, parent):
    edges = (f"n{parent(n)} {sign} n{n}" for n in range(1, size) for sign in ">~")
    return graph(*edges, n0=trigger(), **{f"n{n}": command("true") for n in range(1, size)})


def cpu():
    """Of this process and its children."""
    return time.process_time() + sum(os.times()[2:4])


def report(figure, what, costs):
    _, small, large = costs
    figure(f"100 graph nodes, {what}", small * 1000, "ms of CPU")
    figure(f"1,000 graph nodes, {what}", large * 1000, "ms of CPU")
    figure(f"1,000 against 100, {what}", large / small, "times", under=15)


async def test_a_run_of_ten_times_the_commands(figure, home, tmp_path):
    Git(tmp_path)("init", "--quiet")
    (tmp_path / ".chernabog/flows").mkdir(parents=True)
    start, costs = Start(repo="acme/app", recipe="g", checkout=str(tmp_path)), []
    async with hosted(home, os.environ, on_request=True), open_store(home.store) as store:
        for size in SIZES:
            (tmp_path / ".chernabog/flows/g.yaml").write_text(of_size(size, SHAPES["in a line"]))
            before = cpu()
            run = (await store.commands.ask(start)).run
            while not (record := await store.runs.get(run)).settled:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
            costs.append(cpu() - before)
            assert record.status == "done", record.reason
    report(figure, "each running `true`", costs)


@pytest.mark.parametrize("shape", SHAPES)
async def test_reading_and_journaling_ten_times_the_nodes(figure, home, shape):
    """Starting a process costs so much more that it would hide any growth in these."""

    async def nothing(*_):
        return NodeResult(("control-out",))

    costs = []
    async with open_store(home.store) as store:
        for size in SIZES:
            text = of_size(size, SHAPES[shape])
            run = await store.runs.add(NewRun(repo="a/b", recipe="g", key="k", title=""), 0)
            journal, before = Journal(store.steps, run.id, [], time.time, nothing), cpu()
            await walk(parser.read(text, ()).graph, journal, nothing)
            costs.append(cpu() - before)
            assert len(await store.steps.of(run.id)) == size
    report(figure, f"{shape}, with no process", costs)
