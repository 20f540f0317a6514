"""Creates a new recipe or package from the templates in `scaffolds/`."""

import builtins
import keyword
from collections.abc import Mapping
from pathlib import Path
from string import Template

from packaging.version import Version

from chernabog_tui import sdk
from chernabog_tui.errors import UserError
from chernabog_tui.host.recipes.scaffold_kind import ScaffoldKind
from chernabog_tui.packages.package import (
    BUILT_IN,
    PROGRAM,
    check_new_name,
    name_of,
    program_version,
)
from chernabog_tui.packages.pending_changes import Draft

SCAFFOLDS = Path(__file__).with_name("scaffolds")
FIRST_RECIPE = "triage"


_FILES = {
    ScaffoldKind.FLOW: {
        "flows/$function.py": "flow.py.in",
        "prompts/$recipe.md": "prompt.md",
        "rehearsals/$recipe.yaml": "rehearsal.yaml",
    },
    ScaffoldKind.GRAPH: {
        "flows/$recipe.yaml": "graph.yaml",
        "rehearsals/$recipe.yaml": "rehearsal.yaml",
    },
    ScaffoldKind.CHAIN: {
        "flows/$recipe.yaml": "chain.yaml",
        "rehearsals/$recipe.yaml": "chain-rehearsal.yaml",
    },
    ScaffoldKind.BUNDLE: {
        "flows/$recipe.md": "bundle.md",
        "rehearsals/$recipe.yaml": "bundle-rehearsal.yaml",
    },
    ScaffoldKind.PACKAGE: {
        "pyproject.toml": "pyproject.toml.in",
        "$module/__init__.py": "__init__.py.in",
        "$module/recipes.yaml": "recipes.yaml",
        "$module/flows/$function.py": "flow.py.in",
        "$module/prompts/$recipe.md": "prompt.md",
        "rehearsals/$recipe.yaml": "rehearsal.yaml",
    },
}
"""For each kind, the files to write and their templates. The rehearsal comes last."""


def check_name(name: str) -> None:
    module = check_new_name(name).replace("-", "_")
    taken = {*vars(builtins), *sdk.__all__, "labelled", PROGRAM, BUILT_IN}
    if keyword.iskeyword(module) or {name, module} & taken:
        raise UserError(f"`{name}` already means something to Python or the SDK. Pick another.")


def graph_text(name: str) -> str:
    """The text of a new graph, for the graph editor to save later."""
    return _filled("graph.yaml", {"recipe": name})


def _filled(template: str, values: Mapping[str, str]) -> str:
    return Template((SCAFFOLDS / template).read_text(encoding="utf-8")).substitute(values)


def scaffold(kind: ScaffoldKind, name: str, folder: Path, *, rehearsed: bool = True) -> list[Path]:
    """Write the files and return their paths. `folder` is `.chernabog`, the home or a package."""
    check_name(name)
    recipe = FIRST_RECIPE if kind is ScaffoldKind.PACKAGE else name
    sdk_version = Version(program_version())
    values = {
        "package": name,
        "module": name.replace("-", "_"),
        "recipe": recipe,
        "function": recipe.replace("-", "_"),
        "sdk": f">={sdk_version.major}.{sdk_version.minor}",
        "asking": "size-up" if kind is ScaffoldKind.GRAPH else recipe,
        "last": "print" if kind is ScaffoldKind.GRAPH else "comment",
        "recipes": "" if kind is ScaffoldKind.PACKAGE else "  recipesFrom: ..\n",
    }
    draft = Draft(folder)
    files = list(_FILES[kind].items())[: None if rehearsed else -1]
    paths = {Template(path).substitute(values): each for path, each in files}
    for path in (*paths, *(each for each in draft.under("flows") if name_of(each) == name)):
        if draft.exists(path):
            raise UserError(f"{folder / path} is already there. Pick another name.")
    for path, template in paths.items():
        draft.edit(path, _filled(template, values))
    draft.commit()
    return [folder / path for path in paths]
