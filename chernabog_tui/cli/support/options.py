"""The arguments and options that commands share, with their shell completion."""

import os
import sys
from contextlib import suppress
from typing import Annotated

import typer

from chernabog_tui.cli.support.terminal import in_store
from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import MachineConfig, load_machine_config
from chernabog_tui.config.values import check_repo_name
from chernabog_tui.errors import UserError
from chernabog_tui.host.target_repo import find_target, is_clone, target_in
from chernabog_tui.text import clean, one_line


def _complete_repo() -> list[str]:
    with suppress(UserError):
        return [each.name for each in load_machine_config(Home.locate()).repos]
    return []


def complete_recipe() -> list[str]:
    from chernabog_tui.host.recipes.lookup import flows_in_checkout

    with suppress(UserError):
        target = find_target(Home.locate(), None)
        enrolled = target.enrolment.flows if target.enrolment else ()
        return sorted({*enrolled, *flows_in_checkout(Home.locate(), os.environ, target)})
    return []


def _complete_run() -> list[tuple[str, str]]:
    with suppress(UserError):
        runs = in_store(lambda store: store.runs.unsettled())
        runs += in_store(lambda store: store.runs.finished(limit=20))
        choices = {str(run.id): one_line(f"{run.recipe} {run.key} {run.status}") for run in runs}
        return list(choices.items())
    return []


def _complete_entry() -> list[tuple[str, str]]:
    with suppress(UserError):
        entries = in_store(lambda store: store.inbox.open())
        return [(str(entry.id), f"{entry.kind} #{entry.item}") for entry in entries]
    return []


def _check_repo(repo: str | None) -> str | None:
    try:
        return repo if repo is None or is_clone(repo) else check_repo_name(repo)
    except ValueError as error:
        raise typer.BadParameter(f"{error}.", param_hint="--repo") from None


def check_number(number: int | None) -> int | None:
    """Replaces typer's `min` and `max`, which would print the range in the help."""
    if number is not None and not 0 < number < 2**31:
        raise typer.BadParameter(f"nothing has the number {number}.")
    return number


JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
RepoOption = Annotated[
    str | None,
    typer.Option(
        "--repo",
        metavar="OWNER/NAME",
        help="The repo, if not the current directory's.",
        callback=_check_repo,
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


def scope_of(home: Home, repo: str | None, *, every: bool = False) -> str | None:
    """The repo that a read-only command shows: the one named or enrolled here, or None for all.

    A broken config only gets a warning, since a person needs these commands to see what is wrong.
    """
    try:
        config = load_machine_config(home)
    except UserError as error:
        print(f"chernabog: {clean(str(error))}", file=sys.stderr)
        config = MachineConfig()
    if every:
        return None
    if repo is not None:
        return target_in(config, repo).name
    with suppress(UserError):
        target = target_in(config, None)
        return target.name if target.enrolment else None
    return None
