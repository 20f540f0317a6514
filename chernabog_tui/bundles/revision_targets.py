"""Finds the file of a failing prompt or skill on this machine, and where to write its revision."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from chernabog_tui.bundles import evals
from chernabog_tui.bundles.evals import EvalSummary
from chernabog_tui.bundles.notebook import Notebook
from chernabog_tui.config import files
from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import load_machine_config
from chernabog_tui.config.repo import FOLDER
from chernabog_tui.errors import UserError
from chernabog_tui.packages.package import check_path
from chernabog_tui.packages.repo_recipes import RepoRecipes
from chernabog_tui.store import Store
from chernabog_tui.threads import off_loop


@dataclass(frozen=True)
class RevisionTarget:
    standing: EvalSummary
    text: str
    target: Path
    """Where the revision goes. For a package's file, this is an override that doesn't exist yet."""


async def most_failing(
    home: Home, environ: Mapping[str, str], store: Store
) -> RevisionTarget | None:
    """The prompt or skill that fails most, among those that this machine can revise."""
    folders = {repo: root / FOLDER for repo, root in (await store.history.checkouts()).items()}
    for repo in load_machine_config(home).repos:
        if repo.builtin:
            folders[repo.name] = home.repo_config(repo.name)
        elif repo.checkout:
            folders[repo.name] = repo.checkout / FOLDER
    return await off_loop(_first_failing, home, environ, folders)


def _first_failing(
    home: Home, environ: Mapping[str, str], folders: Mapping[str, Path]
) -> RevisionTarget | None:
    for standing in (each for each in evals.aggregate(Notebook.of(home)) if each.failing):
        with suppress(UserError, ValueError):  # the path comes from another machine's file
            path = check_path(standing.path, ("prompts", "skills"))
            for source, target in _search_folders(home, environ, folders.get(standing.repo)):
                if (source / path).is_file():
                    return RevisionTarget(standing, files.read_text(source / path), target / path)
    return None


def _search_folders(
    home: Home, environ: Mapping[str, str], folder: Path | None
) -> Iterator[tuple[Path, Path]]:
    """Yield each folder that may have the file, with the folder that its revision would go to."""
    folder = folder if folder and folder.is_dir() else None
    for own in filter(None, (folder, home.config_dir)):
        yield own, own
    if folder:
        for package in RepoRecipes(folder, home, environ, to_run=True).packages.values():
            yield package.folder, folder
