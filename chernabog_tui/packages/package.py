"""A recipe package and its manifest. Reading one imports nothing of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import metadata, util
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import AfterValidator

from chernabog_tui.config import yamlfile
from chernabog_tui.config.values import OneOrMany, Words
from chernabog_tui.config.yamlfile import Section
from chernabog_tui.errors import UserError, suggest

BUILT_IN = "chernabog-recipes"


def _inside(path: str) -> str:
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
        raise ValueError(f"`{path}` lies outside the package")
    return path


File = Annotated[str, AfterValidator(_inside)]


class Recipe(Section):
    description: str
    flow: File
    prompts: Annotated[tuple[File, ...], OneOrMany] = ()
    stages: Annotated[tuple[File, ...], OneOrMany] = ()
    docs: str = ""
    requires: Words = ()

    @property
    def files(self) -> tuple[str, ...]:
        return (self.flow, *self.prompts, *self.stages)


class Manifest(Section):
    recipes: dict[str, Recipe]


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    folder: Path
    recipes: dict[str, Recipe]

    def with_requirements(self, names: Iterable[str]) -> list[str]:
        """These recipes and all that they require."""
        chosen = list(dict.fromkeys(name.removeprefix(f"{self.name}/") for name in names))
        for name in chosen:  # it grows as it is walked
            if name not in self.recipes:
                raise UserError(
                    f"{self.name} has no recipe `{name}`. {suggest(name, self.recipes)}"
                )
            chosen += [each for each in self.recipes[name].requires if each not in chosen]
        return chosen


def program_version() -> str:
    return metadata.version("chernabog-tui")


@cache
def built_in() -> Package:
    """It ships in the program's own wheel, and has the program's version."""
    spec = util.find_spec("chernabog_recipes")
    if spec is None or spec.origin is None:
        raise UserError("The built-in recipes are missing. Install Chernabog again.")
    folder = Path(spec.origin).parent
    manifest = yamlfile.load(folder / "recipes.yaml", Manifest)
    return Package(BUILT_IN, program_version(), folder, manifest.recipes)
