"""What a person trusts is what gets loaded."""

from chernabog_tui.git.clone import EMPTY_TREE, Clone, Remote
from chernabog_tui.git.identity import ENGINE
from chernabog_tui.git.recipe_snapshot import snapshot_of


async def test_a_snapshots_files_are_written_out_as_its_diff_shows_them(tmp_path):
    clone = Clone(tmp_path / "clone", Remote("", ""))
    with clone.exclusive():
        (folder := clone.path / ".chernabog/flows").mkdir(parents=True)
    (folder / "a.py").write_text("# é $Id$\n")
    clone.git("add", ".")
    (folder / ".gitattributes").write_text("a.py ident eol=crlf working-tree-encoding=UTF-16LE\n")
    clone.git("add", str(folder / ".gitattributes"))
    clone.git("commit", "-m", "Add a flow", env=ENGINE.env)

    snapshot = await snapshot_of(clone, "HEAD")
    await clone.export(snapshot, tmp_path / "out")
    assert "+# é $Id$" in await clone.compare(EMPTY_TREE, snapshot)
    assert (tmp_path / "out/.chernabog/flows/a.py").read_bytes() == "# é $Id$\n".encode()
