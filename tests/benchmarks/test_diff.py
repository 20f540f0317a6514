"""How fast the diff pane opens and scrolls. See docs/performance.md."""

import argparse
import gc
import time
from functools import partial
from itertools import cycle, islice
from math import ceil
from pathlib import Path
from statistics import median, quantiles

import pytest
from textual.app import App

from chernabog_tui.ui.core.themes import DARK
from chernabog_tui.ui.widgets.diff.pane import DiffPane
from chernabog_tui.ui.widgets.diff.patch import parse_patch

pytestmark = pytest.mark.benchmark

LINES = 5000
SIZES = {"unified": (120, 50), "side by side": (200, 50)}


def edited_python(files):
    """Real code, in hunks of three changed lines between three and three that are the same."""
    source, patch = cycle(Path(argparse.__file__).read_text().splitlines()), []
    for number in range(files):
        patch.append(f"diff --git a/{number}.py b/{number}.py")
        for hunk in range(ceil(LINES / files / 12)):
            above, changed, below = ([*islice(source, 3)] for _ in range(3))
            patch += [f"@@ -{9 * hunk + 1},9 +{9 * hunk + 1},9 @@", *(f" {x}" for x in above)]
            patch += [*(f"-{x}" for x in changed), *(f"+{x}  # ok" for x in changed)]
            patch += [f" {x}" for x in below]
    return "\n".join(patch) + "\n"


def rewritten_python():
    """One hunk, in which every line changed."""
    lines = Path(argparse.__file__).read_text().splitlines()[: LINES // 2]
    old, new = ("".join(form.format(x) for x in lines) for form in ("-{}\n", "+{}  # ok\n"))
    return f"diff --git a/a.py b/a.py\n@@ -1 +1 @@\n{old}{new}"


PATCHES = {"50 files": partial(edited_python, 50), "one hunk": rewritten_python}


class Reader(App):
    def compose(self):
        self.register_theme(DARK)
        self.theme = DARK.name
        yield DiffPane()

    def paint(self):
        """What a terminal would be sent for the whole screen."""
        return self.screen._compositor.render_full_update().render_segments(self.console)


@pytest.mark.parametrize("layout", SIZES)
@pytest.mark.parametrize("shape", PATCHES)
async def test_a_long_diff_opens_at_once_and_scrolls_without_lag(figure, layout, shape):
    patch, app = PATCHES[shape](), Reader()
    assert patch.count("\n") >= LINES
    async with app.run_test(size=SIZES[layout]) as pilot:
        pane = app.query_one(DiffPane)

        async def timed(act):
            start = time.process_time()
            act()
            await pilot.pause(0)
            app.paint()
            return (time.process_time() - start) * 1000

        gc.collect()  # what collecting the tests left behind
        opening = await timed(lambda: pane.show_files(parse_patch(patch)))
        assert "arg" in app.paint()
        rows = [await timed(lambda: pane.scroll_rows(1)) for _ in range(100)]
        pages = []
        while pane.scroll_y < pane.max_scroll_y:
            pages.append(await timed(lambda: pane.scroll_pages(1)))
        assert pane.side_by_side == (layout == "side by side")
    name = f"Diff, {layout}, {shape}"
    figure(f"{name}: open", opening, "ms", under=500)
    figure(f"{name}: a row, median", median(rows), "ms", under=33)
    figure(f"{name}: a page, 95th percentile", quantiles(pages, n=20)[-1], "ms", under=100)
