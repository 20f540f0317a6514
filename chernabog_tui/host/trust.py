"""Trusting a repo's `.chernabog/`, as it is on the default branch."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from chernabog_tui.config.home import Home
from chernabog_tui.config.repo import FOLDER
from chernabog_tui.engine.flow import Recipes
from chernabog_tui.errors import UserError
from chernabog_tui.git import snapshot
from chernabog_tui.git.clone import EMPTY_TREE, Clone
from chernabog_tui.github.model import Project
from chernabog_tui.host.recipes.loader import load_recipes
from chernabog_tui.store import Store


@dataclass(frozen=True)
class Offer:
    """What a person is asked to trust."""

    repo: str
    digest: str
    diff: str
    """Against what they trusted last. Empty if this is that."""


async def fetch_offer(home: Home, store: Store, clone: Clone, project: Project) -> Offer:
    """Nothing of the snapshot is imported or run here."""
    tip = await clone.fetch_branch(project.default_branch)
    digest = await snapshot.snapshot_of(clone, tip)
    if not digest:
        raise UserError(
            f"{project.name} has no {FOLDER}/ on {project.default_branch}. "
            "Run `chernabog init`, then commit and push what it wrote."
        )
    await clone.export(digest, home.snapshot(digest).parent)
    await snapshot.keep(clone, digest)
    trusted = await store.settings.trusted(project.name)
    before = trusted and await clone.resolve(f"{trusted}^{{tree}}")
    return Offer(project.name, digest, await clone.compare(before or EMPTY_TREE, digest))


async def accept(home: Home, store: Store, offer: Offer, environ: Mapping[str, str]) -> Recipes:
    """A snapshot that doesn't install or load is refused, and the last one stays in force."""
    recipes = await asyncio.to_thread(load_recipes, home.snapshot(offer.digest), home, environ)
    await store.settings.trust(offer.repo, offer.digest)
    return recipes
