"""Finds a person's own checkout, and which repo it is a clone of. The engine never works there."""

import re
from dataclasses import dataclass
from pathlib import Path

from chernabog_tui.errors import UserError
from chernabog_tui.git.runner import Git

_OWNER_AND_NAME = re.compile(r"(?:://[^/]+/(?:.*/)?|^[^/]+:/?)([\w.-]+/[\w.-]+?)(?:\.git)?/?$")


@dataclass(frozen=True)
class Checkout:
    root: Path
    repo: str | None
    """`owner/name`, if `origin` is on a server."""


def find_checkout(folder: Path) -> Checkout:
    """Return the checkout that contains a folder. Raises `UserError` if there is none."""
    found = Git(folder).attempt("rev-parse", "--show-toplevel", env={"GIT_CEILING_DIRECTORIES": ""})
    if found.code and "not a git repository" in found.errors:
        raise UserError(f"{folder} is not in a git repository. Change to a clone of your repo.")
    if found.code:
        raise UserError(f"git can't work in {folder}: {found.errors}")
    root = Path(found.output)
    origin = Git(root).ask("config", "remote.origin.url") or ""
    match = _OWNER_AND_NAME.search(origin)
    return Checkout(root, match[1] if match else None)
