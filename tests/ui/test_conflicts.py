"""Resolving an update's conflicts from the keyboard."""

import asyncio
import re
import subprocess

import pytest

from chernabog_tui.packages.conflicts import ConflictSide
from chernabog_tui.ui.screens.conflicts.resolution import FileResolution
from tests.support.control_room import visit
from tests.support.recipes import conflicted, enrolled_checkout

PREAMBLE = "far above\n" * 40
BETWEEN = "\n\nTitle\n=======\n\n"


def two_conflicts(second="B"):
    return conflicted(f"a1{BETWEEN}b1\n", f"a{BETWEEN}b\n", f"A{BETWEEN}{second}\n")


def test_a_pick_leads_to_the_next_conflict_and_undo_leads_back():
    file = FileResolution("prompts/x.md", two_conflicts())
    first, second = file.state.conflicts
    file.step(1)
    file.pick(ConflictSide.BOTH)
    assert file.at == first
    file.pick(ConflictSide.BASE)
    assert file.state.result == f"a{BETWEEN}b1\nB\n"
    file.undo()
    file.undo()
    assert (file.at, file.unsaved) == (second, False)


def test_picks_outlive_an_outside_edit_or_can_be_brought_back():
    file = FileResolution("prompts/x.md", two_conflicts())
    file.pick(ConflictSide.YOURS)
    file.pick(ConflictSide.UPSTREAM)
    assert not file.changed_on_disk("new\n" + two_conflicts())
    assert (file.state.result, file.history) == (f"new\na1{BETWEEN}B\n", [])
    assert file.changed_on_disk(two_conflicts("other"))
    assert len(file.state.unpicked) == 1
    file.undo()
    assert file.state.result == f"new\na1{BETWEEN}B\n"


@pytest.fixture
def files(home, tmp_path):
    """A flow whose upstream side doesn't parse, and a prompt saved on Windows."""
    service = enrolled_checkout(home, tmp_path / "app")
    service.init(["review"])
    flow, prompt = service.folder / "flows/review.py", service.folder / "prompts/review.md"
    flow.write_text(conflicted("x = '[/]'\n", "x = 0\n", "x = (\n"))
    prompt.write_text(PREAMBLE + two_conflicts(), newline="\r\n")
    return flow, prompt


async def open_merge_pane(person):
    await person.press("2")
    await person.sees("conflicts in 2 files")
    await person.press("m")
    await person.sees("flows/review.py", "file 1/2 · conflict 1/1 · 1 to pick", "x = '[/]'")


async def test_two_files_are_resolved_and_only_what_parses_is_saved(seed, files):
    flow, prompt = files
    async with visit(seed, (80, 24)) as person:
        await open_merge_pane(person)
        view = person.app.screen.view
        assert view.handlers().keys() == view.scope.actions.keys() - {"close"}
        await person.press("k", "space", "w")
        await person.sees("flows/review.py:1: '(' was never closed", "✓ upstream")
        assert "<<<<<<<" in flow.read_text()
        await person.press("z", "j", "space", "w")
        await person.sees("file 2/2 · conflict 1/2", "▶ conflict 1: no pick yet")
        await person.press("b", "w")
        await person.sees("Saved, with markers for 1 conflict.")
        await person.press("space", "w")
        await person.sees("Resolved prompts/review.md", "About")
        await person.no_longer_sees("left conflicts")
    assert flow.read_text() == "x = '[/]'\n"
    assert prompt.read_bytes() == f"{PREAMBLE}a1\nA{BETWEEN}b1\n".replace("\n", "\r\n").encode()


async def test_neither_picks_nor_an_outside_edit_are_lost_unasked(seed, files, monkeypatch):
    flow, _ = files

    async def edit(app, argv, folder):
        await asyncio.to_thread(subprocess.run, argv, check=True)

    monkeypatch.setenv("EDITOR", "sh -c 'echo y = 2 >> \"$0\"'")
    monkeypatch.setattr("chernabog_tui.ui.core.external_programs.run_in_terminal", edit)
    monkeypatch.setattr("chernabog_tui.ui.screens.conflicts.view.CLOCK_SECONDS", 1000)
    async with visit(seed, (160, 40)) as person:
        await open_merge_pane(person)
        await person.press("space")
        for key in ("escape", "1", "q"):
            await person.press(key)
            await person.sees("Discard?", "flows/review.py")
            await person.press("n")
        flow.write_text("# mine\n" + flow.read_text())
        await person.press("w")
        await person.sees("Not saved.", "Your picks are kept.", "# mine")
        await person.press("e")
        await person.sees("y = 2", "ready to save")
        await person.press("w", "space", "escape", "y")
        await person.sees("conflicts in 1 file")
    assert flow.read_text() == "# mine\nx = '[/]'\ny = 2\n"


async def test_a_long_conflict_is_settled_in_three_columns(seed, files):
    flow, _ = files
    yours, base, upstream = ("".join(f"{name}{n} = {n}\n" for n in range(12)) for name in "ybu")
    flow.write_text(conflicted(yours, base, upstream))
    async with visit(seed, (200, 50)) as person:
        await person.press("2")
        await person.sees("conflicts in 2 files")
        await person.press("m")
        await person.until(lambda: re.search("y11 = 11 .* b11 = 11 .* u11 = 11", person.text))
        await person.press("space", "w")
        await person.until(lambda: flow.read_text() == yours)
