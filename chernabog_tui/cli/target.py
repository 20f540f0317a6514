"""Which repo a command acts on, and completing the names that commands take."""

import asyncio
import os
import re
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import Enrolment, MachineConfig, load_machine_config
from chernabog_tui.config.repo import FOLDER
from chernabog_tui.config.values import check_repo_name
from chernabog_tui.errors import UserError
from chernabog_tui.store import Store, open_store
from chernabog_tui.text import clean, one_line
from chernabog_tui.worktrees.checkout import find_checkout


@dataclass(frozen=True)
class Target:
    name: str
    checkout: Path | None
    enrolment: Enrolment | None
    on_github: bool = True

    def require_github(self) -> str:
        if not self.on_github:
            raise UserError(
                f"{self.checkout} has no `origin` on GitHub. Add that remote, or pass "
                "`--repo owner/name`."
            )
        return self.name

    def require_enrolment(self) -> Enrolment:
        if self.enrolment is None:
            raise UserError(f"{self.require_github()} is not enrolled. Run `chernabog enroll`.")
        return self.enrolment


def find_target(home: Home, repo: str | None) -> Target:
    """The repo that `--repo` names, by `owner/name` or by a clone's path; else the current one."""
    return _target_in(load_machine_config(home), repo)


def _target_in(config: MachineConfig, repo: str | None) -> Target:
    if repo is not None and not Path(repo, ".git").exists():
        try:
            enrolment = config.enrolment(check_repo_name(repo))
        except ValueError as error:
            raise typer.BadParameter(f"{error}.", param_hint="--repo") from None
        if enrolment:
            return Target(enrolment.name, enrolment.checkout, enrolment)
        return Target(repo, None, None)
    folder = Path(repo).resolve() if repo else Path.cwd()
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
    if root and (enrolment := next((e for e in config.repos if e.checkout == root), None)):
        return Target(enrolment.name, root, enrolment)  # without the time that loading git takes
    checkout = find_checkout(folder)
    if enrolment := config.enrolment(checkout.repo or ""):
        return Target(enrolment.name, checkout.root, enrolment)
    local = "local/" + re.sub(r"[^\w-]", "-", checkout.root.name)
    return Target(checkout.repo or local, checkout.root, None, on_github=bool(checkout.repo))


def scope_of(home: Home, repo: str | None, *, every: bool = False) -> str | None:
    """For commands that only read the store: the repo named or enrolled here, else None for all.

    They are how a person finds out what is going on, so a broken config doesn't stop them.
    """
    try:
        config = load_machine_config(home)
    except UserError as error:
        print(f"chernabog: {clean(str(error))}", file=sys.stderr)
        config = MachineConfig()
    if every:
        return None
    if repo is not None:
        return _target_in(config, repo).name
    with suppress(UserError):
        target = _target_in(config, None)
        return target.name if target.enrolment else None
    return None


def _complete_repo() -> list[str]:
    with suppress(UserError):
        return [each.name for each in load_machine_config(Home.locate()).repos]
    return []


def complete_recipe() -> list[str]:
    with suppress(UserError):
        target = find_target(Home.locate(), None)
        flows = target.enrolment.personas.values() if target.enrolment else ()
        return sorted({*(name for each in flows for name in each), *flows_in(target.checkout)})
    return []


def flows_in(checkout: Path | None) -> list[str]:
    """A working copy's flows, going by their files' names: untrusted code is not imported."""
    from chernabog_tui.packages.shelf import Shelf

    if checkout is None:
        return []
    return sorted(Shelf(checkout / FOLDER, Home.locate(), os.environ).names())


def _from_store(read: Callable[[Store], Awaitable[dict[int, str]]]) -> list[tuple[str, str]]:
    async def choices() -> list[tuple[str, str]]:
        async with open_store(Home.locate().store) as store:
            return [(str(n), one_line(about)) for n, about in (await read(store)).items()]

    with suppress(UserError):
        return asyncio.run(choices())
    return []


def _complete_run() -> list[tuple[str, str]]:
    async def read(store: Store) -> dict[int, str]:
        runs = [*await store.runs.unsettled(), *await store.runs.finished(limit=20)]
        return {run.id: f"{run.recipe} {run.key} {run.status}" for run in runs}

    return _from_store(read)


def _complete_entry() -> list[tuple[str, str]]:
    async def read(store: Store) -> dict[int, str]:
        return {entry.id: f"{entry.kind} #{entry.item}" for entry in await store.inbox.open()}

    return _from_store(read)


def check_number(number: int | None) -> int | None:
    """In place of typer's `min` and `max`, which would spell the range out in the help."""
    if number is not None and not 0 < number < 2**31:
        raise typer.BadParameter(f"nothing has the number {number}.")
    return number


RepoOption = Annotated[
    str | None,
    typer.Option(
        "--repo",
        metavar="OWNER/NAME",
        help="The repo, if not the current directory's.",
        autocompletion=_complete_repo,
    ),
]
RecipeArgument = Annotated[
    str, typer.Argument(metavar="RECIPE", help="A flow's name.", autocompletion=complete_recipe)
]
RunArgument = Annotated[
    int,
    typer.Argument(
        metavar="RUN",
        help="From `chernabog status`.",
        callback=check_number,
        autocompletion=_complete_run,
    ),
]
EntryArgument = Annotated[
    int,
    typer.Argument(
        metavar="ID",
        help="From `chernabog inbox`.",
        callback=check_number,
        autocompletion=_complete_entry,
    ),
]
