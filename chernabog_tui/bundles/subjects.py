"""Where on this machine a failing prompt or skill can be read, and its revision written."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from chernabog_tui.bundles import evals
from chernabog_tui.bundles.evals import Standing
from chernabog_tui.bundles.notebook import Notebook
from chernabog_tui.config import files
from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import Enrolment, load_machine_config
from chernabog_tui.config.repo import FOLDER
from chernabog_tui.errors import UserError
from chernabog_tui.packages.package import check_path
from chernabog_tui.packages.shelf import Shelf


@dataclass(frozen=True)
class Subject:
    standing: Standing
    text: str
    target: Path
    """For a package's file, this is an override that isn't there yet."""


def due(home: Home, environ: Mapping[str, str]) -> Subject | None:
    """The one that fails most, of those that this machine could revise."""
    config = load_machine_config(home)
    for standing in evals.aggregate(Notebook.of(home)):
        if not standing.failing:
            break
        with suppress(UserError, ValueError):  # the path comes from another machine's file
            path = check_path(standing.path, ("prompts", "skills"))
            for source, target in _places(home, environ, config.enrolment(standing.repo), path):
                if source.is_file():
                    return Subject(standing, files.read_text(source), target)
    return None


def _places(
    home: Home, environ: Mapping[str, str], repo: Enrolment | None, path: str
) -> Iterator[tuple[Path, Path]]:
    """Each place where the file may be, with the one that a revision of it would go to."""
    folder = None
    if repo:
        folder = home.repo_config(repo.name) if repo.builtin else None
        folder = folder or (repo.checkout and repo.checkout / FOLDER)
    for own in filter(None, (folder, home.config_dir)):
        yield own / path, own / path
    if folder:
        for package in Shelf(folder, home, environ, to_run=True).packages.values():
            yield package.folder / path, folder / path
