"""Listing the symbols of a repo of 100,000 lines."""

import asyncio
import time
from itertools import count
from pathlib import Path
from statistics import median

import pytest

import chernabog_tui
from chernabog_tui.git.runner import Git
from chernabog_tui.skills.symbols.symbol_index import symbols_of
from tests.support.terminal import command, on_a_terminal

pytestmark = pytest.mark.benchmark

LINES = 100_000


@pytest.fixture
def repo(tmp_path):
    """This project's own source, copied until it is large enough."""
    source, lines = Path(chernabog_tui.__file__).parent, 0
    files = ((copy, path) for copy in count() for path in sorted(source.rglob("*.py")))
    while lines < LINES:
        copy, path = next(files)
        (file := tmp_path / str(copy) / path.relative_to(source)).parent.mkdir(
            parents=True, exist_ok=True
        )
        file.write_text(text := path.read_text())
        lines += text.count("\n")
    Git(tmp_path)("init")
    return tmp_path


def test_listing_the_symbols_of_a_large_repo(repo, figure):
    began = time.perf_counter()
    found = sum(map(len, symbols_of(repo)))
    what = f"Listing {found:,} symbols in {LINES:,} lines"
    figure(what, 1000 * (time.perf_counter() - began), "ms", under=5000)


async def test_the_picker_answers_while_it_lists_and_after(repo, figure):
    async def filtering(times):
        """Each key changes the filter between one that finds many and one that finds none."""
        waits = []
        for key, shown in [(b"~", b" 0 of "), (b"\x7f", b"[ ]")] * times:
            began = time.perf_counter()
            await terminal.then_shows(key, shown)
            waits.append(1000 * (time.perf_counter() - began))
            await asyncio.sleep(0.1)
        return waits

    async with on_a_terminal(command(), repo) as terminal:
        await terminal.shows(b"help")
        await terminal.then_shows(b"3", b"document-symbols")
        await terminal.then_shows(b"s", b"Target")
        await terminal.then_shows(b"\r", b"[ ]")
        await terminal.then_shows(b"/", b"ctrl+u")
        figure(
            "Filtering while they are listed, median", median(await filtering(3)), "ms", under=200
        )
        await asyncio.sleep(10)
        figure("Filtering them all, median", median(await filtering(15)), "ms", under=100)
