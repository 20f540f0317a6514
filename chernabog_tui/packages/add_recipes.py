"""Bringing recipes into a repo: installing a package, and copying, importing and ejecting."""

import keyword
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from chernabog_tui.config.repo import FOLDER
from chernabog_tui.errors import UserError, suggest
from chernabog_tui.packages.package import BUILT_IN, Package, RecipeName, name_of
from chernabog_tui.packages.project import check_requirement, check_url, package_of
from chernabog_tui.packages.repo_recipes import Copy, RepoRecipes
from chernabog_tui.packages.resolver import credential_variables
from chernabog_tui.packages.wheel import ENTRY_POINTS


def install(shelf: RepoRecipes, spec: str, index: str | None, find_links: Path | None) -> None:
    """The other packages stay at their versions."""
    spec = re.sub(r"^@([\w.-]+)/", r"\1-", spec.strip())
    try:
        name = package_of(check_requirement(spec))
    except ValueError as error:
        raise UserError(f"Can't install that: {error}.") from None
    if index:
        _set_index(shelf, name, index)
    elif find_links:
        if not (folder := find_links.resolve()).is_dir():
            raise UserError(f"{find_links} is not a folder. Give the one that holds the wheels.")
        ours = shelf.draft.folder.resolve()  # wheels kept in there go wherever the repo does
        where = folder.relative_to(ours) if folder.is_relative_to(ours) else folder
        shelf.project.set_source(name, str(where), flat=True)
    imported = any(source.package == name for source in shelf.imports().values())
    shelf.project.require(spec, to_run=shelf.project.needed_to_run(name) or imported)
    shelf.relock(upgrade=[name])
    if not (package := shelf.packages.get(name)):
        raise UserError(f"{name} is not a recipe package: it has no `{ENTRY_POINTS}` entry point.")
    check_imports(shelf)
    shelf.report.lines.append(f"Installed {package}, with {', '.join(package.recipes)}.")


def _set_index(shelf: RepoRecipes, package: str, url: str) -> None:
    """A login in the URL serves for this once, and is written nowhere."""
    try:
        parts = urlsplit(check_url(url))
    except ValueError as error:
        raise UserError(f"The index {error}.") from None
    if parts.scheme not in ("http", "https", "file") or parts.query or parts.fragment:
        raise UserError("Give the index as https://HOST/PATH, or a folder with `--find-links`.")
    bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    user, password = credential_variables(shelf.project.set_source(package, bare, flat=False))
    if parts.username is not None:
        shelf.environ |= {user: unquote(parts.username), password: unquote(parts.password or "")}
        shelf.report.warnings.append(
            f"The login was not kept. From now on, set {user} and {password}."
        )


def check_imports(shelf: RepoRecipes) -> None:
    for name, source in shelf.imports().items():
        if (package := shelf.packages.get(source.package)) and source.recipe not in package.recipes:
            raise UserError(
                f"`flows.{name}` imports {source}, which {package} doesn't have. Nothing was "
                f"changed. Eject it, remove it, or keep {package.name} at an older version."
            )


def add(shelf: RepoRecipes, names: Iterable[str], *, importing: bool = False) -> None:
    sources = list(dict.fromkeys(map(RecipeName.parse, names)))
    for source in sources:
        (_import if importing else _copy)(shelf, source)
    for source in sources:
        import_requirements(shelf, source)


def adopt(shelf: RepoRecipes) -> None:
    """Take a recipe's file with no recorded origin for an edited copy of what is installed."""
    for copy in shelf.copies(shelf.packages).values():
        for path, file in copy.files.items():
            if shelf.draft.exists(path) and not shelf.base(path):
                shelf.record(path, copy.package, file)
                shelf.report.lines.append(f"Kept {FOLDER}/{path}, as a copy from {copy.package}")


def eject(shelf: RepoRecipes, name: str) -> None:
    imports = shelf.imports()
    if name not in imports:  # it may be named as its package does
        name = next((n for n, s in imports.items() if s == RecipeName.parse(name)), name)
    if name not in imports:
        raise UserError(f"`{name}` is not one of this repo's imports. {suggest(name, imports)}")
    source = imports.pop(name)
    package, _ = shelf.find(source)
    copy = Copy.named(name, package, source.recipe)
    path, function = copy.flow, name.replace("-", "_")
    is_function = function.isidentifier() and not keyword.iskeyword(function) and "_" not in name
    if path.endswith(".py") and not is_function:
        raise UserError(f"A Python flow can't be named `{name}`. Rename `flows.{name}` first.")
    if clash := shelf.flows().get(name) or (path if shelf.draft.exists(path) else None):
        raise UserError(f"{FOLDER}/{clash} is in the way. Remove it, or `flows.{name}.from`.")
    shelf.set_import(name, None)
    if package.name != BUILT_IN and all(each.package != package.name for each in imports.values()):
        shelf.project.require(shelf.project.requirement(package.name), to_run=False)
    _copy_files(shelf, copy)
    shelf.report.lines.append(f"Ejected `{name}`: it is now a copy from {package}.")


def copy_file(shelf: RepoRecipes, copy: Copy, path: str) -> None:
    file = copy.files[path]
    shelf.draft.write(path, copy.package.file(file))
    shelf.record(path, copy.package, file)
    if path != file and path.endswith(".py"):  # a flow is named after its function
        old, new = copy.recipe.replace("-", "_"), Path(path).stem
        text = shelf.draft.text(path)
        shelf.draft.edit(path, re.sub(rf"^async def {old}\b", f"async def {new}", text, flags=re.M))


def import_requirements(shelf: RepoRecipes, source: RecipeName) -> None:
    for required in shelf.find(source)[0].requirements(source.recipe):
        imports = shelf.imports()
        if required.recipe not in {*shelf.flows(), *imports} and required not in imports.values():
            _import(shelf, required, because=f", which `{source.recipe}` requires")
            import_requirements(shelf, required)


def keep_libraries(shelf: RepoRecipes, package: Package) -> None:
    """A copied stage may need what its package depends on, so that package must be installed."""
    origins = shelf.project.contents.copied.items()
    if package.has_libraries and any(
        path.startswith("stages/") and origin.package == package.name for path, origin in origins
    ):
        shelf.project.require(shelf.project.requirement(package.name), to_run=True)


def _import(shelf: RepoRecipes, source: RecipeName, because: str = "") -> None:
    package, recipe = shelf.find(source)
    name = source.recipe
    if (taken := shelf.imports().get(name)) == source:
        shelf.report.lines.append(f"{source} is already imported")
        return
    if taken or name in shelf.flows():
        raise _clash(
            source, f"imported from {taken}" if taken else f"in {FOLDER}/{shelf.flows()[name]}"
        )
    shelf.set_import(name, source)
    if package.name != BUILT_IN:
        shelf.project.require(shelf.project.requirement(package.name), to_run=True)
    shelf.report.lines.append(f"Imported {source}{because}")
    for path in filter(shelf.draft.exists, recipe.files):
        shelf.report.warnings.append(f"{FOLDER}/{path} overrides the one that {source} comes with.")


def _copy(shelf: RepoRecipes, source: RecipeName) -> None:
    package, _ = shelf.find(source)
    name = source.recipe
    if (taken := shelf.imports().get(name)) == source:
        shelf.report.lines.append(
            f"`{name}` is imported. `chernabog recipes eject {name}` copies it"
        )
        return
    if taken:
        raise _clash(source, f"imported from {taken}")
    copy = Copy.named(name, package, name)
    there = shelf.flows().get(name) or shelf.flows().get(name_of(copy.flow))
    origin = shelf.project.contents.copied.get(there or "")
    if there and (there != copy.flow or (origin and origin.package != package.name)):
        raise _clash(
            source, f"in {FOLDER}/{there}" + (f", from {origin.package}" if origin else "")
        )
    _copy_files(shelf, copy)
    if shelf.is_held(package):
        shelf.report.warnings.append(
            f"{source} is written for SDK {package.version}, and this repo pins "
            f"{shelf.project.sdk}. Run `chernabog recipes upgrade`."
        )


def _copy_files(shelf: RepoRecipes, copy: Copy) -> None:
    package, report = copy.package, shelf.report
    for path, file in copy.files.items():
        origin = shelf.project.contents.copied.get(path)
        if not shelf.draft.exists(path):
            copy_file(shelf, copy, path)
            report.lines.append(f"Copied {FOLDER}/{path}")
        elif origin and origin.package != package.name:
            report.warnings.append(
                f"Kept {FOLDER}/{path}, which is from {origin.package}. "
                f"`{copy.recipe}` will use it in place of its own."
            )
        elif f"Copied {FOLDER}/{path}" not in report.lines:  # for another recipe that shares it
            if not shelf.base(path):
                shelf.record(path, package, file)
            report.lines.append(f"Kept {FOLDER}/{path}, which was there")
    keep_libraries(shelf, package)


def _clash(source: RecipeName, where: str) -> UserError:
    return UserError(
        f"This repo already has a `{source.recipe}`, {where}. Nothing was changed. To have "
        f"{source} too, import it under another name: set `flows.NAME.from` in config.yaml."
    )
