"""Finds recipes by name alone, so that no untrusted code is imported."""

from collections.abc import Mapping

from chernabog_tui.config.home import Home
from chernabog_tui.config.repo import FOLDER
from chernabog_tui.host.target import Target
from chernabog_tui.packages.repo_recipes import RepoRecipes


def flows_in_checkout(home: Home, environ: Mapping[str, str], target: Target) -> list[str]:
    """The flows in the target's working copy, going by their file names."""
    if target.checkout is None:
        return []
    return sorted(RepoRecipes(target.checkout / FOLDER, home, environ).names())
