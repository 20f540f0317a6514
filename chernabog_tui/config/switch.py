"""`<home>/engaged.json`: which recipes may start runs."""

import json
from collections.abc import Iterable

from pydantic import TypeAdapter, ValidationError

from chernabog_tui.config import files
from chernabog_tui.config.home import Home
from chernabog_tui.errors import UserError

MACHINE = "machine"
"""The repo name of recipes that belong to no repo. It has no slash, so no real name matches it."""

_NAMES = TypeAdapter(frozenset[str])


def switch_name(repo: str, recipe: str) -> str:
    return recipe if repo == MACHINE else f"{repo}:{recipe}"


def engaged(home: Home) -> frozenset[str]:
    if not home.switch.exists():
        return frozenset()
    try:
        return _NAMES.validate_json(files.read_text(home.switch))
    except ValidationError:
        raise UserError(
            f"{home.switch} is not a JSON array of recipe names, so nothing is engaged. "
            "Fix it, or delete it and engage the recipes again."
        ) from None


def set_engaged(home: Home, names: Iterable[str], on: bool) -> None:
    with files.editing(home.switch):
        now = engaged(home).union(names) if on else engaged(home).difference(names)
        files.replace_text(home.switch, json.dumps(sorted(now), indent=2) + "\n")
