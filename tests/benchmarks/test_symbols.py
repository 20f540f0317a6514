"""Listing the symbols of a repo of 100,000 lines."""

import time
from itertools import count
from pathlib import Path

import pytest

import chernabog_tui
from chernabog_tui.skills.symbols import symbols_of
from chernabog_tui.worktrees.git import Git

pytestmark = pytest.mark.benchmark

LINES = 100_000


def test_listing_the_symbols_of_a_large_repo(tmp_path, figure):
    """The repo is this project's own source, copied until it is large enough."""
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

    began = time.perf_counter()
    found = sum(map(len, symbols_of(tmp_path)))
    what = f"Listing {found:,} symbols in {lines:,} lines"
    figure(what, 1000 * (time.perf_counter() - began), "ms", under=5000)
