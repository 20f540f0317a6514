"""The commands that list, create, publish and deprecate skills."""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chernabog_tui.cli.support.options import JsonOption, RepoOption
from chernabog_tui.cli.support.terminal import can_ask, in_store, say, say_json, say_table
from chernabog_tui.config.home import Home
from chernabog_tui.config.switch import MACHINE
from chernabog_tui.errors import UserError
from chernabog_tui.host.editor_and_shell import edit_file
from chernabog_tui.host.target_repo import find_any_target
from chernabog_tui.store import Store

if TYPE_CHECKING:
    from chernabog_tui.skills.library import Library, SkillRow

TITLE = "Skills"
app = typer.Typer(rich_markup_mode=None)
group = typer.Typer(rich_markup_mode=None)
app.add_typer(group, name="skills")


def library_for(repo: str | None) -> "Library":
    """The repo's skill library or, outside any repo, the machine's."""
    from chernabog_tui.skills.library import Library

    home = Home.locate()
    if (target := find_any_target(home, repo)) is None:
        return Library(home.config_dir, home, os.environ, MACHINE)
    return Library(target.require_checkout(), home, os.environ, target.name)


def _complete_skill() -> list[str]:
    with suppress(UserError):
        return list(library_for(None).every_skill().paths)
    return []


SkillArgument = Annotated[str, typer.Argument(metavar="NAME", autocompletion=_complete_skill)]


@group.callback(invoke_without_command=True)
def skills(context: typer.Context, repo: RepoOption = None, as_json: JsonOption = False) -> None:
    """List, write, publish and deprecate skills. With no command, it lists them."""
    if context.invoked_subcommand is None:
        list_skills(repo, as_json)


@group.command("list")
def list_skills(repo: RepoOption = None, as_json: JsonOption = False) -> None:
    """Show the skills of the repo, of this machine and of packages."""
    rows = [_as_json(row) for row in library_for(repo).skills()]
    if as_json:
        say_json(rows)
        return
    columns = ("name", "status", "version", "origin", "description")
    say_table(([row[column] for column in columns] for row in rows), "")


def _as_json(row: "SkillRow") -> dict[str, object]:
    about = row.skill and row.skill.spec
    return {
        "name": row.slug,
        "status": about.status if about else "broken",
        "description": about.description if about else row.faults[0],
        "version": about.version if about else "",
        "category": about.category if about else "",
        "tags": about.tags if about else (),
        "origin": row.origin,
        "path": str(row.path),
        "faults": row.faults,
    }


@group.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    ai: Annotated[
        str | None, typer.Option(metavar="DESCRIPTION", help="Have an agent draft it from this.")
    ] = None,
    repo: RepoOption = None,
) -> None:
    """Create a skill, as a draft."""
    library = library_for(repo)
    if ai is None:
        say(f"Wrote {_shown(library.new_skill(name))}")
    else:
        from chernabog_tui.skills.generator import draft_skill

        _draft_and_open(lambda store: draft_skill(library, store, name, ai))
    say(f"It is a draft. `chernabog skills publish {name}` lets chains and agents use it.")


def draft_a_chain(name: str, ai: str) -> None:
    """Have an agent draft a chain, for `recipes new --ai`."""
    from chernabog_tui.skills.generator import draft_chain

    library = library_for(None)
    _draft_and_open(lambda store: draft_chain(library, store, name, ai))
    where = " in a repo" if library.repo == MACHINE else ""
    option = " --from-checkout" if library.runs_from_checkout else ""
    say(f"Try it{where}: chernabog run {name} --symbol PATH:NAME{option}")


def _draft_and_open(draft: Callable[[Store], Awaitable[Path]]) -> None:
    say("An agent is drafting it…")
    say(f"Wrote {_shown(path := in_store(draft))}")
    if can_ask():
        try:
            edit_file(path)
        except UserError as error:  # the draft is saved even if the editor fails
            say(str(error))


@group.command()
def publish(name: SkillArgument, repo: RepoOption = None) -> None:
    """Make a skill active, so that chains and agents can use it."""
    _set_status(repo, name, "active")


@group.command()
def draft(name: SkillArgument, repo: RepoOption = None) -> None:
    """Make a skill a draft again."""
    _set_status(repo, name, "draft")


@group.command()
def deprecate(name: SkillArgument, repo: RepoOption = None) -> None:
    """Retire a skill. Its file is kept."""
    _set_status(repo, name, "deprecated")


def _set_status(repo: str | None, name: str, word: str) -> None:
    from chernabog_tui.skills.definitions.skill import SkillStatus
    from chernabog_tui.skills.library import users_of

    library, status = library_for(repo), SkillStatus(word)
    say(f"{_shown(library.set_status(name, status))} has `status: {status}`.")
    if status is not SkillStatus.ACTIVE and (chains := users_of(name, library.chains())):
        say(f"These chains use it, and can't start now: {', '.join(chains)}.")


def _shown(path: Path) -> str:
    return min(os.path.relpath(path), str(path), key=len)
