"""Updates a repo's packages to their newest versions, and merges the changes into its copies."""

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


def update(repo: RepoRecipes, before: RepoRecipes, *, upgrade: bool = False) -> None:
    """Update packages and copies. With `upgrade`, move the SDK pin to this version first.

    `before` is a second view of the same folder, which keeps the old state for comparison.
    """
    report, origins = repo.report, repo.project.contents.copied
    for path in origins:
        conflicts.refuse_markers(repo.draft.text(path), f"{FOLDER}/{path}")
    if upgrade and repo.project.sdk != Version(program_version()):
        report.lines.append(f"SDK {repo.project.sdk} → {program_version()}")
        repo.project.pin(program_version())
    repo.relock()
    old, new = (locked_versions(each.draft.text(LOCK)) for each in (before, repo))
    moved = {name for name in new if old.get(name) != new[name]}
    report.lines += (f"{name} {old.get(name, 'new')} → {new[name]}" for name in sorted(moved))
    add_recipes.check_imports(repo)
    _note_imports(repo, before, moved)
    moved |= {
        origin.package
        for origin in origins.values()
        if (package := repo.packages.get(origin.package)) and package.version != origin.version
    }
    copies = repo.copies(repo.packages)  # read before a flow that moved upstream is removed
    for name in sorted({origin.package for origin in origins.values()} - repo.packages.keys()):
        report.warnings.append(f"{name} is no longer installed, so its copies were left alone.")
    flows = {copy.flow: copy.files[copy.flow] for copy in copies.values()}
    for path, origin in origins.items():
        if (package := repo.packages.get(origin.package)) and not repo.is_held(package):
            _update_file(repo, path, origin, package, flows.get(path) or origin.file or path)
    for name, copy in copies.items():
        if not repo.is_held(copy.package):
            _add_new_files(repo, copy)
            report.flows.append(FlowChange(name, _flow_text(before, name), _flow_text(repo, name)))
    add_recipes.adopt(repo)
    sources = [RecipeName(copy.package.name, copy.recipe) for copy in copies.values()]
    for source in (*sources, *repo.imports().values()):
        if source.package in moved and not repo.is_held(repo.packages[source.package]):
            add_recipes.import_requirements(repo, source)
    if repo.is_held(repo.packages[BUILT_IN]):
        report.warnings.append(
            f"This repo pins SDK {repo.project.sdk}. `chernabog recipes upgrade` moves it to "
            f"{program_version()}, and the built-in recipes with it."
        )


def _note_imports(repo: RepoRecipes, before: RepoRecipes, moved: set[str]) -> None:
    for name, source in repo.imports().items():
        if source.package in moved:
            with suppress(UserError):  # the old version may be neither here nor on the index
                found = before.find(source), repo.find(source)
                old, new = (FlowText(r.flow, package.file(r.flow).text) for package, r in found)
                repo.report.flows.append(FlowChange(name, old, new))


def _flow_text(repo: RepoRecipes, name: str) -> FlowText:
    """Return a flow's text, with each conflict resolved to the upstream side."""
    path = repo.flows().get(name, "")
    pieces = conflicts.split(repo.draft.text(path) if path else "")
    picks = dict.fromkeys(range(len(pieces)), ConflictSide.UPSTREAM)
    return FlowText(path, conflicts.join(pieces, picks))


def _update_file(
    repo: RepoRecipes, path: str, origin: PackageOrigin, package: Package, file: str
) -> None:
    yours, base = repo.draft.read(path), repo.base(path)
    if file not in package.files:
        _drop(repo, path, yours, base, package)
        return
    upstream = package.file(file)
    changed = base is not None and base.text != upstream.text
    if yours is None:
        if changed or origin.version != package.version:
            repo.report.lines.append(f"Left {FOLDER}/{path} deleted")
    elif base is None:
        repo.report.lines.append(f"Kept {FOLDER}/{path}, whose base was missing")
    elif changed:
        labels = f"{origin.package} {origin.version}", str(package)
        merged = merge(yours.text, base.text, upstream.text, *labels)
        repo.draft.edit(path, merged)
        _note_merge(repo, path, merged, edited=yours.text != base.text)
    repo.record(path, package, file)


def _note_merge(repo: RepoRecipes, path: str, merged: str, *, edited: bool) -> None:
    report = repo.report
    if line := conflicts.first_marker(merged):
        report.conflicts.append(path)
        report.lines.append(f"Conflict in {FOLDER}/{path}:{line}")
    else:
        report.lines.append(f"{'Merged' if edited else 'Updated'} {FOLDER}/{path}")


def _drop(
    repo: RepoRecipes, path: str, yours: File | None, base: File | None, package: Package
) -> None:
    if yours and base and yours.text == base.text:
        repo.draft.write(path, None)
        repo.report.lines.append(f"Removed {FOLDER}/{path}, which {package} no longer has")
    elif yours:
        repo.report.warnings.append(
            f"Kept {FOLDER}/{path}, which you edited and {package} no longer has. It is yours now."
        )
    repo.forget(path)


def _add_new_files(repo: RepoRecipes, copy: Copy) -> None:
    package = copy.package
    for path in copy.files:
        origin = repo.project.contents.copied.get(path)
        if origin is None and is_flow(path) and repo.flows().get(name_of(path), path) != path:
            repo.report.warnings.append(f"Left out {path} of {package}: you kept its old file.")
        elif origin is None and not repo.draft.exists(path):
            add_recipes.copy_file(repo, copy, path)
            repo.report.lines.append(f"Added {FOLDER}/{path}")
        elif origin and origin.package != package.name:
            repo.report.warnings.append(
                f"Kept {FOLDER}/{path}, which is from {origin.package}. {package} has one too."
            )
    add_recipes.keep_libraries(repo, package)
