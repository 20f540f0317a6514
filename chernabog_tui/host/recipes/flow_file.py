"""Turns one file in `flows/` into flows."""

import hashlib
import sys
import traceback
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import NamedTuple, NoReturn

from chernabog_tui.bundles.bundle_file import check_bundle
from chernabog_tui.bundles.recipe import as_flow as bundle_flow
from chernabog_tui.config.files import read_text
from chernabog_tui.engine.flow import Flow
from chernabog_tui.errors import UserError, describe
from chernabog_tui.graphs.recipe import check_graph
from chernabog_tui.packages.package import BUNDLE_SUFFIX
from chernabog_tui.skills.definitions.chain import is_chain
from chernabog_tui.skills.recipe import SkillNodeError, check_chain, skill_nodes


class LoadedFlows(NamedTuple):
    flows: Sequence[Flow]
    warnings: Sequence[str] = ()
    faults: Sequence[str] = ()
    """Faults that keep this recipe from starting, and affect no other recipe."""


def flows_in_file(path: Path, shown: str, folders: Sequence[Path], name: str = "") -> LoadedFlows:
    """Load a recipe's file, looking for its agents and skills in `folders`.

    A recipe that is not Python is called `name`, or else after its file.
    """
    if path.suffix == ".py":
        return LoadedFlows(_run_module(path, shown))
    name = name or path.stem
    if path.suffix == BUNDLE_SUFFIX:
        bundle, warnings = check_bundle(path, name, shown)
        return LoadedFlows([bundle_flow(bundle)], warnings)
    if is_chain(read_text(path, shown)):
        flow, faults = check_chain(path, name, shown, folders)
        return LoadedFlows([flow], faults=faults)
    skills = partial(skill_nodes, shown, folders)
    try:
        flow, warnings = check_graph(path, name, shown, folders, skills)
    except SkillNodeError as error:
        return LoadedFlows([broken_flow(name, str(error))], faults=str(error).splitlines())
    return LoadedFlows([flow], warnings)


def broken_flow(name: str, why: str) -> Flow:
    """A stand-in for a recipe that failed to load. It raises `why` only when it is used."""

    def refuse(*_: object) -> NoReturn:
        raise UserError(why)

    return Flow(name, why, body=refuse, trigger=refuse, refusal=lambda _: why)


def _run_module(path: Path, shown: str) -> list[Flow]:
    source = read_text(path, shown)
    # The name is unique, so that two snapshots' versions of a file can be loaded at once.
    module = ModuleType(f"chernabog_flow_{hashlib.sha256(f'{path}{source}'.encode()).hexdigest()}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[module.__name__]
        raise UserError(_why_not(path, shown, error)) from None
    flows = [value for value in vars(module).values() if isinstance(value, Flow)]
    if not flows:
        raise UserError(f"{shown} defines no flow. Put `@flow()` on an `async def`.")
    return flows


def _why_not(path: Path, shown: str, error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        line, cause = error.lineno, f"{error.msg}. Fix the syntax."
    else:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        line = frames[-1].lineno if frames else None
        cause = str(error) if isinstance(error, UserError) else f"{describe(error)}."
        if isinstance(error, ImportError):
            cause += " A flow can import the standard library, pydantic and `chernabog_tui.sdk`."
    return f"{shown}:{line or 1} doesn't load: {cause}"
