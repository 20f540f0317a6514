"""Every recipe that a repo has or could have: its state, its edits, and what an update brings."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version

from chernabog_tui.errors import UserError
from chernabog_tui.packages import conflicts
from chernabog_tui.packages.package import (
    BUILT_IN,
    BUNDLE_SUFFIX,
    Package,
    RecipeName,
    built_in,
    program_version,
)
from chernabog_tui.packages.pending_changes import patch
from chernabog_tui.packages.recipe_state import RecipeState
from chernabog_tui.packages.repo_recipes import Copy, RepoRecipes


@dataclass(frozen=True)
class RecipeRow:
    """One line of the list of recipes."""

    name: str
    """The recipe's name in the repo."""
    state: RecipeState
    source: Path
    """The flow's file, in the repo or in its package."""
    files: tuple[str, ...]
    package: str | None = None
    recipe: str = ""
    """The recipe's name in its package."""
    version: str = ""
    description: str = ""
    docs: str = ""
    engaged: bool = False
    of_machine: bool = False
    """Whether this is a bundle that belongs to no repo."""
    update: str = ""
    """The version that an update would move the recipe to."""
    conflicts: tuple[str, ...] = ()
    edits: str = ""
    """A patch from the original files to the repo's edited files."""
    upstream: str = ""
    """A patch from the original files to the files that an update would bring."""

    @property
    def full_name(self) -> str:
        return f"{self.package}/{self.recipe}" if self.package else self.name

    @property
    def is_bundle(self) -> bool:
        return self.source.suffix == BUNDLE_SUFFIX

    @property
    def edited(self) -> bool:
        return bool(self.edits)


@dataclass(frozen=True)
class RecipeStatus:
    """The list of recipes, the problems met while reading it, and the SDK pin."""

    rows: tuple[RecipeRow, ...]
    problems: tuple[str, ...]
    sdk: str

    @property
    def can_upgrade(self) -> bool:
        return Version(self.sdk) < Version(program_version())


def survey(repo: RepoRecipes, ahead: RepoRecipes | None, engaged: Collection[str]) -> RecipeStatus:
    """List the recipes. `ahead` is a second view of the folder, used to look for new versions."""
    reader = _StatusReader(repo, ahead)
    rows = [
        replace(row, engaged=row.state is not RecipeState.AVAILABLE and row.name in engaged)
        for row in reader.rows()
    ]
    return RecipeStatus(tuple(rows), tuple(dict.fromkeys(reader.problems)), str(repo.project.sdk))


class _StatusReader:
    def __init__(self, repo: RepoRecipes, ahead: RepoRecipes | None) -> None:
        self.repo = repo
        self.problems: list[str] = []
        self.installed = self.newest = {BUILT_IN: built_in()}
        try:
            self.installed = self.newest = repo.packages
        except UserError as error:
            self.problems.append(str(error))
        try:
            if ahead:
                ahead.relock()
                self.newest = ahead.packages
        except UserError as error:
            self.problems.append(str(error))

    def rows(self) -> Iterator[RecipeRow]:
        repo, known = self.repo, self.newest | self.installed
        copies, imports = repo.copies(known), repo.imports()
        for package in known.values():
            for recipe in package.recipes:
                source = RecipeName(package.name, recipe)
                rows = [
                    self._copied(name, copy)
                    for name, copy in copies.items()
                    if (copy.package, copy.recipe) == (package, recipe)
                ]
                names = (name for name, imported in imports.items() if imported == source)
                rows += (self._imported(name, package, recipe) for name in names)
                yield from rows or [shipped_row(recipe, RecipeState.AVAILABLE, package, recipe)]
        for name, source in imports.items():
            if source.package not in known or source.recipe not in known[source.package].recipes:
                self.problems.append(f"`flows.{name}` imports {source}, which is not installed.")
        for name, path in repo.flows().items():
            if name not in copies:
                yield self._unlisted(name, path)
        root = repo.draft.folder.parent
        for name, file in repo.flows_elsewhere().items():
            where = file.relative_to(root) if file.is_relative_to(root) else file
            yield RecipeRow(name, RecipeState.OWN, file, files=(), description=f"In {where.parent}")

    def _copied(self, name: str, copy: Copy) -> RecipeRow:
        repo, package = self.repo, copy.package
        origins = repo.project.contents.copied
        files = {
            p: f
            for p, f in copy.files.items()
            if p not in origins or origins[p].package == package.name
        }
        origin = origins.get(copy.flow)
        row = replace(
            shipped_row(name, RecipeState.COPIED, package, copy.recipe),
            source=repo.draft.folder / repo.flows()[name],
            files=tuple(copy.files),
            version=origin.version if origin else package.version,
            conflicts=self._conflicts(files),
            edits=self._edits(package, files),
        )
        newest = self.newest.get(package.name, package)
        if repo.is_held(newest):
            return row
        if copy.recipe in newest.recipes:
            files |= Copy(newest, copy.recipe, copy.flow).files

        def change(path: str) -> str:
            if (base := repo.base(path)) and origins[path].package == package.name:
                return patch(
                    path, base, newest.file(files[path]) if files[path] in newest.files else None
                )
            is_new = not repo.draft.exists(path) and files[path] in newest.files
            return patch(path, None, newest.file(files[path])) if is_new else ""

        upstream = self._patches(files, change)
        return replace(row, upstream=upstream, update=newest.version if upstream else "")

    def _imported(self, name: str, package: Package, recipe: str) -> RecipeRow:
        row = shipped_row(name, RecipeState.IMPORTED, package, recipe)
        newest = self.newest.get(package.name, package)
        coming = newest.recipes[recipe].files if recipe in newest.recipes else ()

        def change(path: str) -> str:
            old = package.file(path) if path in row.files else None
            return patch(path, old, newest.file(path) if path in coming else None)

        overrides = {path: path for path in row.files[1:] if self.repo.draft.exists(path)}
        return replace(
            row,
            conflicts=self._conflicts(overrides),
            edits=self._edits(package, overrides),
            upstream=self._patches(dict.fromkeys((*row.files, *coming)), change),
            update="" if newest.version == package.version else newest.version,
        )

    def _unlisted(self, name: str, path: str) -> RecipeRow:
        """Make the row for the repo's own flow, or for a copy whose package can't be read."""
        repo = self.repo
        row = RecipeRow(
            name,
            RecipeState.OWN,
            repo.draft.folder / path,
            (path,),
            conflicts=self._conflicts([path]),
        )
        if not (origin := repo.project.contents.copied.get(path)):
            return row
        edits = self._patches(
            [path], lambda path: patch(path, repo.base(path), repo.draft.read(path))
        )
        row = replace(row, package=origin.package, recipe=name, version=origin.version)
        return replace(row, state=RecipeState.COPIED, edits=edits)

    def _edits(self, package: Package, files: Mapping[str, str]) -> str:
        def change(path: str) -> str:
            yours, base = self.repo.draft.read(path), self.repo.base(path)
            return patch(path, base or (yours and package.file(files[path])), yours)

        return self._patches(files, change)

    def _conflicts(self, paths: Collection[str]) -> tuple[str, ...]:
        def marked(path: str) -> str:
            return path if conflicts.first_marker(self.repo.draft.text(path)) else ""

        return tuple(path for path in paths if self._patches([path], marked))

    def _patches(self, paths: Collection[str], change: Callable[[str], str]) -> str:
        """Join the paths' patches. An unreadable file is noted as a problem and skipped."""
        found = []
        for path in paths:
            try:
                found.append(change(path))
            except UserError as error:
                self.problems.append(str(error))
        return "".join(found)


def shipped_row(name: str, state: RecipeState, package: Package, recipe: str) -> RecipeRow:
    """Make the row for a recipe as its package ships it."""
    parts = package.recipes[recipe]
    return RecipeRow(
        name,
        state,
        package.folder / parts.flow,
        parts.files,
        package=package.name,
        recipe=recipe,
        version=package.version,
        description=parts.description,
        docs=parts.docs,
    )
