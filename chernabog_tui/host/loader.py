"""Loads a `.chernabog` folder: its config, its flows, and a first look at its prompts."""

import hashlib
import sys
import traceback
from pathlib import Path
from types import ModuleType

from chernabog_tui.config.files import read_text
from chernabog_tui.config.repo import FOLDER, RepoConfig, load_repo_config
from chernabog_tui.engine.flow import Flow, Recipes
from chernabog_tui.errors import UserError, describe, suggest
from chernabog_tui.packages.package import built_in
from chernabog_tui.sdk import templates


def load_recipes(folder: Path) -> Recipes:
    """This runs the folder's code: give it only what a person has trusted or named."""
    if not folder.is_dir():
        raise UserError(f"There is no {folder}. Run `chernabog init`.")
    return _load(folder, load_repo_config(folder), FOLDER)


def load_built_in(config_folder: Path) -> Recipes:
    """The built-in recipes as they ship, with a config that is kept outside the repo."""
    shown = str(config_folder)
    return _load(built_in().folder, load_repo_config(config_folder, shown), shown)


def _load(folder: Path, config: RepoConfig, config_shown_in: str) -> Recipes:
    flows: dict[str, Flow] = {}
    for path in sorted(folder.glob("flows/[!._]*.py")):
        for flow in _flows_in(path):
            if flows.setdefault(flow.name, flow) is not flow:
                raise UserError(f"{_shown(path)}: there is another flow `{flow.name}`. Rename one.")
    for name in config.flows.keys() - flows.keys():
        raise UserError(
            f"{config_shown_in}/config.yaml sets `flows.{name}`, and there is no such flow. "
            + suggest(name, flows)
        )
    templates.check(folder)
    return Recipes(config, flows, folders=(folder, built_in().folder))


def _shown(path: Path) -> str:
    return f"{FOLDER}/flows/{path.name}"


def _flows_in(path: Path) -> list[Flow]:
    source = read_text(path, _shown(path))
    # Under a name of its own, so that two snapshots' versions of one file can be loaded at once.
    module = ModuleType(f"chernabog_flow_{hashlib.sha256(f'{path}{source}'.encode()).hexdigest()}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[module.__name__]
        raise UserError(_why_not(path, error)) from None
    flows = [value for value in vars(module).values() if isinstance(value, Flow)]
    if not flows:
        raise UserError(f"{_shown(path)} defines no flow. Put `@flow()` on an `async def`.")
    return flows


def _why_not(path: Path, error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        line, cause = error.lineno, f"{error.msg}. Mend the syntax."
    else:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        line = frames[-1].lineno if frames else None
        cause = str(error) if isinstance(error, UserError) else f"{describe(error)}."
        if isinstance(error, ImportError):
            cause += " A flow can import the standard library, pydantic and `chernabog_tui.sdk`."
    return f"{_shown(path)}:{line or 1} doesn't load: {cause}"
