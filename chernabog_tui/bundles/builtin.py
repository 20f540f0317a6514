"""Lists the machine's bundles as recipe rows, and copies a built-in one into the home."""

from collections.abc import Iterable
from dataclasses import replace

from chernabog_tui.bundles import discovery
from chernabog_tui.bundles.bundle_file import read_bundle
from chernabog_tui.config import files, switch
from chernabog_tui.config.home import Home
from chernabog_tui.errors import UserError, suggest
from chernabog_tui.packages.package import BUILT_IN, RecipeName, built_in
from chernabog_tui.packages.pending_changes import File, patch
from chernabog_tui.packages.recipe_state import RecipeState
from chernabog_tui.packages.recipe_status import RecipeRow, RecipeStatus, shipped_row


def status(home: Home) -> RecipeStatus:
    """The status of the machine's bundles. A built-in one counts as imported until it is copied."""
    package, shipped = built_in(), discovery.shipped()
    rows, problems, engaged = [], [], frozenset[str]()
    try:
        engaged = switch.engaged(home)
    except UserError as error:
        problems.append(str(error))
    for name, path in discovery.of_machine(home).items():
        row = RecipeRow(name, RecipeState.OWN, path, files=())
        if name in shipped:
            state = RecipeState.IMPORTED if path == shipped[name] else RecipeState.COPIED
            row = replace(shipped_row(name, state, package, name), source=path)
        try:
            row = replace(row, edits=_edits(home, row.files))
            title = read_bundle(path, name).title
            row = replace(row, description=row.description or title)
        except UserError as error:
            problems.append(str(error))
        rows.append(replace(row, engaged=name in engaged, of_machine=True))
    return RecipeStatus(tuple(rows), tuple(problems), package.version)


def _edits(home: Home, paths: Iterable[str]) -> str:
    copies = {path: home.config_dir / path for path in paths}
    return "".join(
        patch(path, built_in().file(path), File.read(copy, str(copy)))
        for path, copy in copies.items()
        if copy.exists()
    )


def copy(home: Home, name: str) -> list[str]:
    """Copy a built-in bundle into the home, overwriting nothing. Returns a line for each file."""
    package, source, shipped = built_in(), RecipeName.parse(name), discovery.shipped()
    if source.package != BUILT_IN or source.recipe not in shipped:
        raise UserError(
            f"`{name}` is not a built-in bundle, and only those are copied outside a repo. "
            + suggest(source.recipe, shipped)
        )
    lines = []
    for path in package.recipes[source.recipe].files:
        if (target := home.config_dir / path).exists():
            lines.append(f"Kept {target}, which was there")
        else:
            files.replace_text(target, package.file(path).text)
            lines.append(f"Copied {target}")
    return lines
