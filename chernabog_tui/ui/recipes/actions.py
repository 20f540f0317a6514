"""The Recipes tab's part of the table of actions, and the next step that it offers."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from chernabog_tui.packages.recipe_state import RecipeState
from chernabog_tui.text import plural
from chernabog_tui.ui import common
from chernabog_tui.ui.action import GO_TO_A_REPO, Action, Obstacle, Place, Situation

if TYPE_CHECKING:  # the table of actions is read at launch, and this tab's code is not
    from chernabog_tui.packages.recipe_status import RecipeRow
    from chernabog_tui.ui.recipes.site import Site, Stock


class Tab(StrEnum):
    ABOUT = "About"
    EDITS = "Edits"
    UPDATE = "Update"
    REPORT = "Report"


@dataclass(frozen=True, kw_only=True)
class RecipesSituation(Situation):
    site: "Site | None" = None
    sites: int = 0
    stock: "Stock | None" = None
    """None until it has been read."""
    row: "RecipeRow | None" = None
    on_diff: bool = False
    busy: bool = False
    trusted: bool = False
    """Some version of the repo's recipes has been."""
    awaits_trust: bool = False
    """The engine holds the repo's work back for it."""

    @property
    def subject(self) -> Hashable:
        return self.site and self.site.name, self.row and self.row.full_name


def next_step(now: RecipesSituation) -> str | None:
    """What the repo needs before its recipes can run as they stand."""
    site, stock = now.site, now.stock
    if site is None or stock is None:
        return None
    if site.is_machine:
        return f"No repo is set up. {GO_TO_A_REPO}" if now.sites == 1 else None
    built_in = bool(site.enrolment and site.enrolment.builtin)
    if stock.conflicts:
        files = plural(len(stock.conflicts), "file")
        return f"An update left conflicts in {files}. Press {{resolve}} to resolve them."
    if now.awaits_trust:
        return "Nothing new starts until you trust the pushed recipes. Press {trust} to read them."
    if not site.shop or (stock.problems and not stock.rows):
        return None
    if not (stock.set_up or _has_recipes(now)):
        runs = "This repo runs the built-in recipes. " if built_in else ""
        return runs + "Press {init} to set up .chernabog/, with copies that you can edit."
    if all(row.state is RecipeState.AVAILABLE for row in stock.rows):
        return "Press {copy-recipe} to copy a recipe, or {import} to import it."
    if not now.trusted:
        return "Once the recipes are pushed to the default branch, press {trust} to trust them."
    if built_in or not site.enrolment:
        return "Press {enroll} to enroll the repo, so that this machine runs its recipes."
    return None


def _has_recipes(now: RecipesSituation) -> bool:
    """Those written by hand, or in `.cairn/`, run without `init`."""
    shop, rows = now.site and now.site.shop, now.stock.rows if now.stock else ()
    return any(
        row.state is not RecipeState.AVAILABLE and shop and row.source.is_relative_to(shop.root)
        for row in rows
    )


def _site(now: RecipesSituation) -> str | None:
    return None if now.site else f"There is no repo here. {GO_TO_A_REPO}"


def _sites(now: RecipesSituation) -> str | None:
    return None if now.sites > 1 else "No other repo is enrolled."


def _idle(now: RecipesSituation) -> str | None:
    return "Wait for what is under way to end." if now.busy else _site(now)


def _checkout(now: RecipesSituation) -> str | None:
    if now.site and now.site.is_machine:
        return "That is for a repo. These are this machine's own bundles."
    if now.site and not now.site.shop:
        return "This repo has no checkout here. Run `chernabog enroll` in one."
    return _idle(now) or (None if now.stock else "The recipes are still being read.")


def _set_up(now: RecipesSituation) -> str | None:
    return _checkout(now) or (None if now.stock and now.stock.set_up else "Press {init} first.")


def _not_set_up(now: RecipesSituation) -> str | None:
    return _checkout(now) or ("This repo is set up." if now.stock and now.stock.set_up else None)


def _row(now: RecipesSituation) -> str | None:
    return None if now.row else "Nothing is selected."


def _state(*states: RecipeState) -> Obstacle:
    reasons = {
        RecipeState.AVAILABLE: "Copy it first, with {copy-recipe}, or import it, with {import}.",
        RecipeState.COPIED: "This is a copy already.",
        RecipeState.OWN: "This is the repo's own recipe.",
        RecipeState.IMPORTED: "This is imported. {eject} turns it into a copy.",
    }
    return lambda now: _row(now) or (None if now.row.state in states else reasons[now.row.state])


def _copyable(now: RecipesSituation) -> str | None:
    if now.site and now.site.is_machine:
        return _idle(now) or _state(RecipeState.IMPORTED)(now)
    return _set_up(now) or _AVAILABLE(now)


def _edits(now: RecipesSituation) -> str | None:
    return None if now.row and (now.row.edits or now.row.upstream) else "This has no edits."


def _files(now: RecipesSituation) -> str | None:
    """An import's overrides are files of the repo."""
    if now.row and now.row.of_machine and now.row.state is RecipeState.IMPORTED:
        return "Copy it first, with {copy-recipe}."
    return None if now.row and now.row.edits else _state(RecipeState.COPIED, RecipeState.OWN)(now)


def _link(now: RecipesSituation) -> str | None:
    if not (now.row and now.row.docs):
        return "It names no docs."
    if now.row.docs.startswith(("https://", "http://")):
        return None
    return "Its docs are not on the web, but in its package's source. The About tab has the path."


def _conflicts(now: RecipesSituation) -> str | None:
    return None if now.stock and now.stock.conflicts else "No file has conflicts."


def _no_conflicts(now: RecipesSituation) -> str | None:
    return None if _conflicts(now) else "Resolve the last update's conflicts first, with {resolve}."


def _older_pin(now: RecipesSituation) -> str | None:
    return None if now.stock and now.stock.can_upgrade else "The repo is on this program's SDK."


def _on_github(now: RecipesSituation) -> str | None:
    return None if now.site and "/" in now.site.name else "That is for a repo on GitHub."


def _enrolled(now: RecipesSituation) -> str | None:
    runs = now.site and (now.site.enrolment or now.site.is_machine)
    return None if runs else "Enroll the repo first, with {enroll}."


def _enrollable(now: RecipesSituation) -> str | None:
    if now.site and now.site.enrolment and not now.site.enrolment.builtin:
        return "This repo is enrolled."
    return None if now.trusted else "Trust its recipes first, with {trust}."


def _diff(now: RecipesSituation) -> str | None:
    return None if now.on_diff else "Open a diff first, with {recipe-diff}."


_AVAILABLE, _IN_USE = (
    _state(RecipeState.AVAILABLE),
    _state(RecipeState.COPIED, RecipeState.IMPORTED, RecipeState.OWN),
)

# fmt: off
RECIPES = Place("Recipes", tab="recipes", groups={
    "Next step": (
        Action("resolve", ("m",), "merge", "Resolve an update's conflicts in the merge pane",
               (_idle, _conflicts), footer=True),
        Action("init", ("I",), "init", "Set up .chernabog/ in the checkout. Overwrites nothing",
               (_not_set_up,), footer=True),
        Action("enroll", ("R",), "enroll", "Have this machine run the repo's own recipes",
               (_checkout, _enrollable), footer=True),
    ),
    "Diff": tuple(action.given(_diff) for action in common.IN_A_DIFF),
    "Recipe": (
        Action("copy-recipe", ("c",), "copy", "Copy the recipe, to edit it",
               (_copyable,), footer=True),
        Action("import", ("i",), "import", "Use the recipe as its package ships it",
               (_set_up, _AVAILABLE), footer=True),
        Action("eject", ("x",), "eject", "Turn the import into a copy. Asks first",
               (_set_up, _state(RecipeState.IMPORTED)), footer=True),
        Action("recipe-diff", ("d",), "diff", "Show your edits, then what an update would bring",
               (_row, _edits), footer=True),
        Action("update", ("u",), "update", "Update the packages and copies. Shows the change first",
               (_set_up, _no_conflicts), footer=True),
        Action("edit-recipe", ("e",), "edit", "Edit its files, or a graph in the graph editor",
               (_idle, _files), footer=True),
        common.ENGAGE.given(_idle, _IN_USE, _enrolled),
        Action("docs", ("o",), "docs", "Open the recipe's docs in the browser", (_row, _link)),
    ),
    "Repo": (
        Action("upgrade", ("U",), "upgrade", "Move to this program's SDK, and update",
               (_set_up, _older_pin, _no_conflicts), footer=True),
        Action("trust", ("v",), "trust", "Read what changed on the default branch, and trust it",
               (_idle, _on_github), footer=True),
        Action("install", ("a",), "add package", "Install a package of recipes",
               (_set_up,), footer=True),
        Action("new-graph", ("N",), "new graph", "Start a graph in the graph editor",
               (_checkout,), footer=True),
        Action("next-repo", ("r",), "next repo", "Show the next repo, or the machine's bundles",
               (_sites, _idle), footer=True),
    ),
    "Move": (
        *common.STEPS, *common.PAGES, *common.SCROLLS,
        common.NEXT_TAB, common.PREVIOUS_TAB, common.NEXT_PANE, common.PREVIOUS_PANE,
        common.ENTER, common.BACK, common.RIGHT, common.LEFT, common.ZOOM,
    ),
})
# fmt: on
