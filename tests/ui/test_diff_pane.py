"""Reading and drawing a patch."""

from hypothesis import given
from hypothesis import strategies as st

from chernabog_tui.ui.diff.code import Code
from chernabog_tui.ui.diff.patch import changed_words, counterparts, parse_hunks, parse_patch
from chernabog_tui.ui.ink import ink_for
from chernabog_tui.ui.themes import Tone
from chernabog_tui.worktrees.diff import read_change
from tests.support.control_room import REPO, commit, git, visit


def test_every_kind_of_change_is_named(tmp_path):
    files = {"gone": "x\n", "old name": "same\n" * 9, "run.sh": "", "a b/ü.sql": "-- one\nend"}
    base = commit(tmp_path, files)
    (tmp_path / "gone").unlink()
    git(tmp_path, "mv", "old name", "new name")
    (tmp_path / "run.sh").chmod(0o755)
    (tmp_path / "a b/ü.sql").write_text("++ two\ndiff --git a/x b/x")
    (tmp_path / "logo.png").write_bytes(b"\0\1")
    files = parse_patch(read_change(tmp_path, tmp_path, base, None).patch)
    assert {file.path: file.note for file in files} == {
        "a b/ü.sql": "",
        "gone": "deleted",
        "logo.png": "new, binary or large",
        "new name": "was old name",
        "run.sh": "mode 100755",
    }
    assert [(x.text, x.old, x.new) for x in files[0].hunks[0].lines if x.old or x.new] == [
        ("-- one", 1, None),
        ("end", 2, None),
        ("++ two", None, 1),
        ("diff --git a/x b/x", None, 2),
    ]


def test_changed_words_are_marked_only_between_lines_that_are_alike():
    [hunk] = parse_hunks("@@ -1 +1,2 @@\n-limit = low\n+# why\n+limit = high\n")
    assert counterparts(hunk.lines) == {0: 2, 2: 0}
    assert changed_words("  limit = high", "limit = low") == [(10, 14)]
    assert changed_words("import os", "return [1, 2]") == []


def test_code_is_coloured_across_lines():
    ink = ink_for("dark")
    [hunk] = parse_hunks('@@ -0,0 +1,3 @@\n+"""One\n+if two"""\n+if three: pass\n')
    _, string, code = Code("a.py", hunk).draw(ink, 40)
    assert {s.text: s.style.color for s in code}["if"] == ink.styles[Tone.SPECIAL].color
    assert next(s for s in string if "if" in s.text).style.color == ink.styles[Tone.GOOD].color


@given(st.text("ab =(日🎉é\"'", max_size=60), st.text("ab =(日", max_size=60), st.integers(6, 40))
def test_wrapping_loses_nothing(old, new, width):
    [hunk] = parse_hunks(f"@@ -1 +1 @@\n-{old}\n+{new}\n")
    rows = list(Code("a.py", hunk).draw(ink_for("dark"), width))
    assert {row.cell_length for row in rows} == {width}
    assert "".join(row.text[2:] for row in rows).replace(" ", "") == (old + new).replace(" ", "")


async def test_a_long_diff_has_jumps_and_keeps_up_with_the_agent(seed):
    tree = seed.home.worktree(REPO, "issue-1")
    lines = [f"value_{n} = {n}\n" for n in range(5000)]
    base = commit(tree, {"a.py": "".join(lines)})
    (tree / "a.py").write_text("".join(["first = 0\n"] * 40 + lines[:-1] + ["last = 0\n"]))
    (tree / "b.py").write_text("".join(lines))
    await seed.run(1, "Add search", worktree=str(tree), base_sha=base)
    async with visit(seed, (80, 24)) as person:
        await person.press("d")
        await person.sees("2 files  +5,041 −1")
        await person.press(".", ".")
        await person.sees("5040 + last = 0")
        await person.press(">")
        await person.no_longer_sees("last = 0")
        (tree / "a.py").write_text("".join(["first = 0\n"] * 90 + lines))
        pane = person.app.screen.work.detail.change
        top = pane.scroll_y
        await person.until(lambda: pane.scroll_y != top)
        await person.sees("b.py  new", "1 + value_0 = 0")
        await person.press("<")
        await person.sees("+90 −0")
