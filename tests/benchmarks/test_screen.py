"""The control room on a pseudo-terminal, hosting its engine, beside bare Textual apps."""

import asyncio
import random
import sys
import time
from statistics import median, quantiles

import psutil
import pytest

from chernabog_tui.config.machine import AgentConfig
from chernabog_tui.store.agents.transcript import Output, Prose, Transcript
from chernabog_tui.ui.core.text_renderer import renderer_for
from chernabog_tui.ui.core.themes import DARK
from chernabog_tui.ui.screens.work.detail.transcript import TranscriptWindow
from tests.benchmarks import bare
from tests.benchmarks.large import large_world, until_waiting
from tests.support.terminal import command, on_a_terminal
from tests.support.world import issue, open_world

pytestmark = [pytest.mark.benchmark, pytest.mark.timeout(900)]

LAUNCHES = 9
FOOTER = b" help"
"""The footer is the last row of the screen to be written."""
SETTLE_SECONDS, IDLE_SECONDS = 65, 60
SESSIONS, KEYS, KEY_ROUNDS = 20, 114, 3


async def time_to(text, program, world, bytecode):
    """Both apps cache their bytecode, as installed programs do, whatever this shell has set."""
    env = {
        **world.stage.environ,
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(bytecode),
    }
    began = time.perf_counter()
    async with on_a_terminal(program, world.stage.checkout, **env) as terminal:
        await terminal.shows(text)
        took = time.perf_counter() - began
        terminal.process.terminate()
        await terminal.process.wait()
    return took * 1000


async def test_launch_and_idle(figure, tmp_path):
    async with large_world() as world:
        apps = {FOOTER: command(), b"Hello": bare.HELLO}
        _, *rounds = [  # the first round fills the cache
            [await time_to(*app, world, tmp_path) for app in apps.items()]
            for _ in range(1 + LAUNCHES)
        ]
        ours, theirs = map(median, zip(*rounds, strict=True))
        figure("Launch to the whole screen", ours, "ms")
        figure("A bare app's launch", theirs, "ms")
        ratios = [whole / hello for whole, hello in rounds]  # by round, as a machine's speed varies
        figure("Launch against a bare app's", median(ratios), "times", under=4)

        async with on_a_terminal(command(), world.stage.checkout, **world.stage.environ) as shown:
            await asyncio.sleep(SETTLE_SECONDS)
            await until_waiting(world, 20)
            process = psutil.Process(shown.process.pid)
            before = sum(process.cpu_times()[:4])  # with its children's
            await asyncio.sleep(IDLE_SECONDS)
            spent = sum(process.cpu_times()[:4]) - before
            figure("Idle", 100 * spent / IDLE_SECONDS, "% of a core", under=3)
            figure("Idle, resident", process.memory_info().rss / 1e6, "MB", under=200)


async def key_to_paint(terminal):
    """Time keys that move down the sessions and up again, at a quick typist's uneven pace."""
    await terminal.shows(b"PASSED")
    await asyncio.sleep(2)
    pace, at, times = random.Random(0), 1, []
    for press in range(KEYS):
        key, step = (b"k", -1) if press // (SESSIONS - 1) % 2 else (b"j", 1)
        at += step
        began = time.perf_counter()
        await terminal.then_shows(key, b"#%d Stream" % at)
        times.append((time.perf_counter() - began) * 1000)
        await asyncio.sleep(pace.uniform(0.1, 0.2))
    return median(times), quantiles(times, n=20)[-1]


async def bare_keys():
    async with on_a_terminal(bare.streams(SESSIONS)) as terminal:
        return await key_to_paint(terminal)


async def our_keys(before=""):
    """`before` is code that the screen's process runs first."""
    agent = AgentConfig(kind="command", command=(sys.executable, "-c", bare.STREAMER))
    issues = [issue(title="Stream")] * SESSIONS
    config = {"limits": {"openPullRequests": SESSIONS}}
    async with open_world(start=False, real_agent=agent, issues=issues, config=config) as world:
        world.configure(concurrency=SESSIONS, tick="30s")

        async def all_stream():
            transcripts = [world.home.transcript(run.id) for run in await world.runs()]
            return sum(p.exists() and b"PASSED" in p.read_bytes() for p in transcripts) == SESSIONS

        program = before + command()
        async with on_a_terminal(program, world.stage.checkout, **world.stage.environ) as shown:
            await world.until(all_stream)
            shown.type(b"g")
            return await key_to_paint(shown)


async def test_key_to_paint(figure):
    """Both apps run at Textual's default frame rate."""
    rounds = [(*await bare_keys(), *await our_keys()) for _ in range(KEY_ROUNDS)]
    their_usual, theirs, usual, ours = map(median, zip(*rounds, strict=True))
    figure("A bare widget's key to paint, median", their_usual, "ms")
    figure("A bare widget's key to paint, p95", theirs, "ms")
    figure("Key to paint, median", usual, "ms")
    figure("Key to paint, p95", ours, "ms")
    ratios = [ours / theirs for _, theirs, _, ours in rounds]
    figure("Key to paint against a bare widget's, p95", median(ratios), "times", under=2)
    figure("The same, in the worst round", max(ratios), "times")


def test_opening_a_transcript(figure, tmp_path):
    def transcript_of(turns):
        transcript = Transcript(tmp_path / f"{turns}.jsonl")
        for turn in range(turns):
            transcript.append(Prose(text=f"Trying **page {turn}** again."))
            transcript.append(Output(text="tests/test_export.py PASSED\n" * 20))
        return transcript

    def time_to_open(transcript):
        began = time.process_time()
        for block in TranscriptWindow(transcript.path).document(50).values():
            block.draw(renderer_for(DARK.name), 100)
        return (time.process_time() - began) * 1000

    transcripts = transcript_of(2700), transcript_of(27_000)
    rounds = [[time_to_open(each) for each in transcripts] for _ in range(101)]
    for each, times in zip(transcripts, zip(*rounds, strict=True), strict=True):
        figure(f"Opening a transcript of {each.size / 1e6:.1f} MB", median(times), "ms")
    ratios = [long / short for short, long in rounds]
    figure("Opening ten times the transcript", median(ratios), "times", under=1.25)
