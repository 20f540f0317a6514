"""What `init` and the `recipes` commands share."""

import os

import typer

from chernabog_tui.cli.support.recipe_lookup import find_any_target
from chernabog_tui.cli.support.terminal import can_ask, say, say_table, warn
from chernabog_tui.config.home import Home
from chernabog_tui.errors import UserError
from chernabog_tui.host.recipes.recipe_service import RecipeService
from chernabog_tui.host.target import find_target
from chernabog_tui.packages.package import BUILT_IN
from chernabog_tui.packages.recipe_status import RecipeRow
from chernabog_tui.packages.repo_recipes import ChangeReport


def workshop_for(repo: str | None) -> RecipeService:
    home = Home.locate()
    target = find_target(home, repo)
    if target.checkout is None:
        raise UserError(f"No clone of {target.name} is known here. Run this in one.")
    return RecipeService(target.checkout, home, os.environ, target.name)


def is_outside(repo: str | None) -> bool:
    """Outside any repo, the recipes are the machine's bundles."""
    return find_any_target(Home.locate(), repo) is None


def shown_as(row: RecipeRow) -> str:
    """The shortest name that `add` takes."""
    return row.recipe if row.package == BUILT_IN else row.full_name


def tell(report: ChangeReport) -> None:
    for line in report.lines:
        say(line)
    warn(report.warnings)


def choose_recipes(shop: RecipeService, default: str | None = None) -> list[str]:
    """List them, and ask if there is someone to ask."""
    say("Recipes:")
    rows = (row for row in shop.survey().rows if row.package and not row.is_bundle)
    say_table((row.state.mark, shown_as(row), row.description, row.docs) for row in rows)
    while can_ask():
        try:
            return shop.recipes_named(typer.prompt("Which (a,b)", default=default))
        except UserError as error:
            say(str(error))
    return []
