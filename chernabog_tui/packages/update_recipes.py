"""Moving a repo's packages to their newest versions, and its copies with them."""

from contextlib import suppress

from packaging.version import Version

from chernabog_tui.config.repo import FOLDER
from chernabog_tui.errors import UserError
from chernabog_tui.packages import add_recipes, conflicts
from chernabog_tui.packages.conflicts import ConflictSide
from chernabog_tui.packages.package import (
    BUILT_IN,
    Package,
    RecipeName,
    name_of,
    program_version,
)
from chernabog_tui.packages.pending_changes import File
from chernabog_tui.packages.project import LOCK, PackageOrigin
from chernabog_tui.packages.repo_recipes import Copy, FlowChange, FlowText, RepoRecipes
from chernabog_tui.packages.resolver import locked_versions
from chernabog_tui.packages.search_paths import is_flow
from chernabog_tui.packages.text_merge import merge


def update(shelf: RepoRecipes, before: RepoRecipes, *, upgrade: bool = False) -> None:
    """`before` is another shelf on the same folder, which stays as things were."""
    report, origins = shelf.report, shelf.project.contents.copied
    for path in origins:
        conflicts.refuse_markers(shelf.draft.text(path), f"{FOLDER}/{path}")
    if upgrade and shelf.project.sdk != Version(program_version()):
        report.lines.append(f"SDK {shelf.project.sdk} → {program_version()}")
        shelf.project.pin(program_version())
    shelf.relock()
    old, new = (locked_versions(each.draft.text(LOCK)) for each in (before, shelf))
    moved = {name for name in new if old.get(name) != new[name]}
    report.lines += (f"{name} {old.get(name, 'new')} → {new[name]}" for name in sorted(moved))
    add_recipes.check_imports(shelf)
    _note_imports(shelf, before, moved)
    moved |= {
        origin.package
        for origin in origins.values()
        if (package := shelf.packages.get(origin.package)) and package.version != origin.version
    }
    copies = shelf.copies(shelf.packages)  # while a flow that has moved upstream is still here
    for name in sorted({origin.package for origin in origins.values()} - shelf.packages.keys()):
        report.warnings.append(f"{name} is no longer installed, so its copies were left alone.")
    flows = {copy.flow: copy.files[copy.flow] for copy in copies.values()}
    for path, origin in origins.items():
        if (package := shelf.packages.get(origin.package)) and not shelf.is_held(package):
            _update_file(shelf, path, origin, package, flows.get(path) or origin.file or path)
    for name, copy in copies.items():
        if not shelf.is_held(copy.package):
            _add_new_files(shelf, copy)
            report.flows.append(FlowChange(name, _flow_text(before, name), _flow_text(shelf, name)))
    add_recipes.adopt(shelf)
    sources = [RecipeName(copy.package.name, copy.recipe) for copy in copies.values()]
    for source in (*sources, *shelf.imports().values()):
        if source.package in moved and not shelf.is_held(shelf.packages[source.package]):
            add_recipes.import_requirements(shelf, source)
    if shelf.is_held(shelf.packages[BUILT_IN]):
        report.warnings.append(
            f"This repo pins SDK {shelf.project.sdk}. `chernabog recipes upgrade` moves it to "
            f"{program_version()}, and the built-in recipes with it."
        )


def _note_imports(shelf: RepoRecipes, before: RepoRecipes, moved: set[str]) -> None:
    for name, source in shelf.imports().items():
        if source.package in moved:
            with suppress(UserError):  # the old version may be neither here nor on the index
                found = before.find(source), shelf.find(source)
                old, new = (FlowText(r.flow, package.file(r.flow).text) for package, r in found)
                shelf.report.flows.append(FlowChange(name, old, new))


def _flow_text(shelf: RepoRecipes, name: str) -> FlowText:
    """With each conflict going upstream's way."""
    path = shelf.flows().get(name, "")
    pieces = conflicts.split(shelf.draft.text(path) if path else "")
    return FlowText(
        path, conflicts.join(pieces, dict.fromkeys(range(len(pieces)), ConflictSide.UPSTREAM))
    )


def _update_file(
    shelf: RepoRecipes, path: str, origin: PackageOrigin, package: Package, file: str
) -> None:
    yours, base = shelf.draft.read(path), shelf.base(path)
    if file not in package.files:
        _drop(shelf, path, yours, base, package)
        return
    upstream = package.file(file)
    changed = base is not None and base.text != upstream.text
    if yours is None:
        if changed or origin.version != package.version:
            shelf.report.lines.append(f"Left {FOLDER}/{path} deleted")
    elif base is None:
        shelf.report.lines.append(f"Kept {FOLDER}/{path}, whose base was missing")
    elif changed:
        labels = f"{origin.package} {origin.version}", str(package)
        merged = merge(yours.text, base.text, upstream.text, *labels)
        shelf.draft.edit(path, merged)
        _note_merge(shelf, path, merged, edited=yours.text != base.text)
    shelf.record(path, package, file)


def _note_merge(shelf: RepoRecipes, path: str, merged: str, *, edited: bool) -> None:
    report = shelf.report
    if line := conflicts.first_marker(merged):
        report.conflicts.append(path)
        report.lines.append(f"Conflict in {FOLDER}/{path}:{line}")
    else:
        report.lines.append(f"{'Merged' if edited else 'Updated'} {FOLDER}/{path}")


def _drop(
    shelf: RepoRecipes, path: str, yours: File | None, base: File | None, package: Package
) -> None:
    if yours and base and yours.text == base.text:
        shelf.draft.write(path, None)
        shelf.report.lines.append(f"Removed {FOLDER}/{path}, which {package} no longer has")
    elif yours:
        shelf.report.warnings.append(
            f"Kept {FOLDER}/{path}, which you edited and {package} no longer has. It is yours now."
        )
    shelf.forget(path)


def _add_new_files(shelf: RepoRecipes, copy: Copy) -> None:
    package = copy.package
    for path in copy.files:
        origin = shelf.project.contents.copied.get(path)
        if origin is None and is_flow(path) and shelf.flows().get(name_of(path), path) != path:
            shelf.report.warnings.append(f"Left out {path} of {package}: you kept its old file.")
        elif origin is None and not shelf.draft.exists(path):
            add_recipes.copy_file(shelf, copy, path)
            shelf.report.lines.append(f"Added {FOLDER}/{path}")
        elif origin and origin.package != package.name:
            shelf.report.warnings.append(
                f"Kept {FOLDER}/{path}, which is from {origin.package}. {package} has one too."
            )
    add_recipes.keep_libraries(shelf, package)
