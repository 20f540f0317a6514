"""A recipe package in source form: a folder with a `pyproject.toml`."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pydantic import AfterValidator, AliasPath, BaseModel, Field, ValidationError

from chernabog_tui.config.files import read_text
from chernabog_tui.errors import UserError
from chernabog_tui.packages.package import Package, module_parts
from chernabog_tui.packages.project import PROJECT, Release, fault_in
from chernabog_tui.packages.wheel import ENTRY_POINTS, write_wheel


class _About(BaseModel):
    name: Annotated[str, AfterValidator(lambda name: canonicalize_name(name, validate=True))]
    version: Release = "0"
    dependencies: list[Annotated[str, AfterValidator(lambda text: str(Requirement(text)))]] = []
    modules: dict[str, str] = Field(
        min_length=1, validation_alias=AliasPath("entry-points", ENTRY_POINTS)
    )


class _Pyproject(BaseModel):
    project: _About


@dataclass(frozen=True)
class Unpublished:
    package: Package
    module: str
    requires: list[str]

    @classmethod
    def read(cls, root: Path) -> Self:
        path = root / PROJECT
        try:
            about = _Pyproject.model_validate(tomllib.loads(read_text(path))).project
        except tomllib.TOMLDecodeError as error:
            raise UserError(f"{path} is not valid TOML: {error}. Fix the file.") from None
        except ValidationError as error:
            raise fault_in(str(path), error) from None
        module = next(iter(about.modules.values()))
        parts = module_parts(module, about.name)
        folder = root.joinpath("src", *parts) if (root / "src").is_dir() else root.joinpath(*parts)
        package = Package.read(about.name, about.version, folder, about.dependencies)
        return cls(package, module, about.dependencies)

    def write_wheel(self, into: Path) -> Path:
        """Write a wheel of everything in the module's folder, ignoring any build settings."""
        package = self.package
        files = {
            path.relative_to(package.folder).as_posix(): path.read_bytes()
            for path in package.folder.rglob("*")
            if path.is_file() and "__pycache__" not in path.parts
        }
        return write_wheel(
            into,
            package.name,
            package.version,
            requires=self.requires,
            module=self.module,
            files=files,
        )
