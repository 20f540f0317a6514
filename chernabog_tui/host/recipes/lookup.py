"""Finds recipes by name alone, so that no untrusted code is imported."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from chernabog_tui.bundles import discovery
from chernabog_tui.config import switch
from chernabog_tui.config.home import Home
from chernabog_tui.config.repo import FOLDER
from chernabog_tui.config.switch import MACHINE
from chernabog_tui.errors import UserError, suggest
from chernabog_tui.host.target_repo import Target, find_any_target
from chernabog_tui.packages import search_paths
from chernabog_tui.packages.package import built_in
from chernabog_tui.packages.repo_recipes import RepoRecipes


def flows_in_checkout(home: Home, environ: Mapping[str, str], target: Target) -> list[str]:
    """The flows in the target's working copy, going by their file names."""
    if target.checkout is None:
        return []
    return sorted(RepoRecipes(target.checkout / FOLDER, home, environ).names())


def find_switch(
    home: Home, environ: Mapping[str, str], name: str, repo: str | None, *, on: bool
) -> tuple[str, str]:
    """The owner (a repo, or `MACHINE`) and the recipe that `engage` or `disengage` was given."""
    engaged = switch.engaged(home)
    prefix, _, recipe = name.rpartition(":")
    if not on and prefix and name in engaged:  # its repo may be gone
        return prefix, recipe
    return _owner_of(home, environ, recipe, prefix or repo, engaged=() if on else engaged), recipe


def _owner_of(
    home: Home, environ: Mapping[str, str], recipe: str, repo: str | None, engaged: Collection[str]
) -> str:
    """The repo or `MACHINE` that has the recipe. The repo comes first.

    A recipe in `engaged` counts even if its file is gone.
    """
    target = find_any_target(home, repo)
    of_repo = _recipes_of(home, environ, target) if target and target.enrolment else set()
    of_machine = discovery.of_machine(home).keys() if repo in (None, MACHINE) else set()
    if target and (recipe in of_repo or switch.switch_name(target.name, recipe) in engaged):
        return target.name
    if recipe in of_machine or (recipe in engaged and repo in (None, MACHINE)):
        return MACHINE
    if target and (repo or recipe in _recipes_of(home, environ, target)):
        target.require_enrolment()
    if repo and recipe in discovery.of_machine(home):
        raise UserError(f"`{recipe}` belongs to this machine, not to a repo. Leave the repo out.")
    if recipe in _for_any_repo(home, environ) and not of_repo:
        raise UserError(
            f"`{recipe}` works on a repo. Run this in one that is enrolled, or pass `--repo`."
        )
    where = f" in {target.name} or" if target and of_repo else ""
    hint = suggest(recipe, {*of_repo, *of_machine})
    raise UserError(f"There is no recipe `{recipe}`{where} on this machine. {hint}")


def means_a_bundle(home: Home, environ: Mapping[str, str], recipe: str, repo: str | None) -> bool:
    """Whether the name means one of the machine's bundles, and not a recipe of the repo."""
    if repo not in (None, MACHINE) or recipe not in discovery.of_machine(home):
        return False
    target = find_any_target(home, repo)
    return target is None or recipe not in _recipes_of(home, environ, target)


def _recipes_of(home: Home, environ: Mapping[str, str], target: Target) -> set[str]:
    """The names of the target's recipes: those it is enrolled for and those in its checkout."""
    enrolment = target.enrolment
    names = enrolment.flows if enrolment else set()
    if enrolment and enrolment.builtin:
        return names | _for_any_repo(home, environ)
    with suppress(UserError):  # a broken working copy must not prevent disengaging
        names.update(flows_in_checkout(home, environ, target))
    return names


def _for_any_repo(home: Home, environ: Mapping[str, str]) -> set[str]:
    shared = (name for place in search_paths.of_machine(home, environ) for name in place.flows())
    return {*built_in().for_repos, *shared}
