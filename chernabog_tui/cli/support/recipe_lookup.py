"""Which recipe a name means to `engage`, `disengage` and `run`: a repo's, or the machine's."""

import os
from collections.abc import Collection
from contextlib import suppress

from chernabog_tui.bundles import discovery
from chernabog_tui.cli.support.terminal import in_store, say
from chernabog_tui.config import switch
from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import load_machine_config
from chernabog_tui.config.switch import MACHINE
from chernabog_tui.errors import UserError, suggest
from chernabog_tui.host.recipes.engagement import Switchboard
from chernabog_tui.host.recipes.lookup import flows_in_checkout
from chernabog_tui.host.target import Target, find_target
from chernabog_tui.packages import search_paths
from chernabog_tui.packages.package import built_in


def throw(name: str, repo: str | None, *, on: bool) -> None:
    home = Home.locate()
    engaged = switch.engaged(home)
    prefix, _, recipe = name.rpartition(":")
    if not on and prefix and name in engaged:  # its repo may be gone
        owner = prefix
    else:
        owner = _owner_of(home, recipe, prefix or repo, engaged=() if on else engaged)

    said = in_store(lambda store: Switchboard(home, os.environ, store, owner).throw(recipe, on=on))
    say("\n".join(said))


def _owner_of(home: Home, recipe: str, repo: str | None, engaged: Collection[str]) -> str:
    """The repo's wins. What is `engaged` counts as there, though its file may be gone."""
    target = find_any_target(home, repo)
    of_repo = _recipes_of(home, target) if target and target.enrolment else set()
    of_machine = discovery.of_machine(home).keys() if repo in (None, MACHINE) else set()
    if target and (recipe in of_repo or switch.switch_name(target.name, recipe) in engaged):
        return target.name
    if recipe in of_machine or (recipe in engaged and repo in (None, MACHINE)):
        return MACHINE
    if target and (repo or recipe in _recipes_of(home, target)):
        target.require_enrolment()
    if repo and recipe in discovery.of_machine(home):
        raise UserError(f"`{recipe}` is this machine's, and no repo's. Name it without a repo.")
    if recipe in _for_any_repo(home) and not of_repo:
        raise UserError(
            f"`{recipe}` works on a repo. Run this in one that is enrolled, or pass `--repo`."
        )
    where = f" in {target.name} or" if target and of_repo else ""
    hint = suggest(recipe, {*of_repo, *of_machine})
    raise UserError(f"There is no recipe `{recipe}`{where} on this machine. {hint}")


def means_a_bundle(home: Home, recipe: str, repo: str | None) -> bool:
    if repo not in (None, MACHINE) or recipe not in discovery.of_machine(home):
        return False
    target = find_any_target(home, repo)
    return target is None or recipe not in _recipes_of(home, target)


def find_any_target(home: Home, repo: str | None) -> Target | None:
    """None outside a repo, and for `MACHINE`."""
    if repo is not None:
        return None if repo == MACHINE else find_target(home, repo)
    load_machine_config(home)  # a fault in it is not to pass for being outside a repo
    with suppress(UserError):
        return find_target(home, None)
    return None


def _recipes_of(home: Home, target: Target) -> set[str]:
    """Going by names alone, so that nothing untrusted is imported."""
    enrolment = target.enrolment
    names = (
        {name for flows in enrolment.personas.values() for name in flows} if enrolment else set()
    )
    if enrolment and enrolment.builtin:
        return names | _for_any_repo(home)
    with suppress(UserError):  # a fault in the working copy is not to keep a recipe engaged
        names.update(flows_in_checkout(home, os.environ, target))
    return names


def _for_any_repo(home: Home) -> set[str]:
    shared = (name for place in search_paths.of_machine(home, os.environ) for name in place.flows())
    return {*built_in().for_repos, *shared}
