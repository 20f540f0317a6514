"""Copies recipes into a repo's `.chernabog/`, and records where each file came from."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from os.path import lexists
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table

from chernabog_tui.config import files
from chernabog_tui.errors import UserError
from chernabog_tui.packages.package import Package, program_version

UPSTREAM = ".upstream"
"""Each copied file as its package shipped it: the base for comparing and merging."""

_NEW_PROJECT = """\
# Where this repo's recipes came from. Chernabog keeps it up to date.
[project]
name = "repo-recipes"
version = "0"
dependencies = []
"""


@dataclass
class Copied:
    written: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """Files that were already there, and are as they were."""


def copy_recipes(package: Package, names: Iterable[str], folder: Path) -> Copied:
    """Overwrites nothing. A recipe's file with no recorded origin counts as an edited copy."""
    wanted = [file for n in package.with_requirements(names) for file in package.recipes[n].files]
    present = [f for r in package.recipes.values() for f in r.files if lexists(folder / f)]
    path = folder / "pyproject.toml"
    before = files.read_text(path) if path.exists() else ""
    document, origins = _origins(before or _NEW_PROJECT, path)
    copied = Copied()
    for file in dict.fromkeys((*wanted, *present)):
        if file not in origins or file not in present:
            _copy(package.folder / file, folder / UPSTREAM / file)
            origin = tomlkit.inline_table()
            origin.update(package=package.name, version=package.version)
            origins[file] = origin
        if file in present:
            copied.kept.append(file)
        else:
            _copy(package.folder / file, folder / file)
            copied.written.append(file)
    if (after := tomlkit.dumps(document)) != before:
        files.replace_text(path, after, files.newline_of(path))
    return copied


def _origins(text: str, path: Path) -> tuple[tomlkit.TOMLDocument, Any]:
    try:
        document = tomlkit.parse(text)
    except TOMLKitError as error:
        raise UserError(f"{path} is not valid TOML: {error}. Mend it, then try again.") from None
    tool = _table(document, "tool", path, tomlkit.table(is_super_table=True))
    ours = _table(tool, "chernabog", path, tomlkit.table())
    ours.setdefault("sdk", program_version())
    return document, _table(ours, "copied", path, tomlkit.table())


def _table(parent: Any, key: str, path: Path, empty: Table) -> Any:
    if not isinstance(table := parent.setdefault(key, empty), dict):
        raise UserError(f"In {path}, `{key}` must be a table. Remove it, then try again.")
    return table


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
