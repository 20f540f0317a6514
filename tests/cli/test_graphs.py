"""A graph by hand, with no token and no remote."""

from pathlib import Path

from chernabog_tui.git.runner import Git
from tests.support.graphs import command, graph, trigger


def test_a_graph_runs_on_a_copy_of_the_checkout_and_the_repos_wins(chernabog, local, home):
    folders = [local / ".chernabog/flows", local / ".cairn/recipes"]
    folders += [home.config_dir / "flows", Path.home() / ".cairn/recipes"]
    for number, folder in enumerate(folders):
        folder.mkdir(parents=True, exist_ok=True)
        line = f"touch litter; echo $(cat word) {number}"
        (folder / "g.yml").write_text(graph("a > b", a=trigger(), b=command(line)))
    (local / "word").write_text("from")
    Git(local)("add", "word")
    Git(local)("commit", "-m", "Add a word")

    for number, folder in enumerate(folders):
        assert f"from {number}" in chernabog("run", "g", "--from-checkout")
        (folder / "g.yml").unlink()
    assert not [*local.rglob("litter"), *home.state_dir.rglob("litter")]
