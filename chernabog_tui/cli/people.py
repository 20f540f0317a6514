"""What needs a person, and their decisions."""

from textwrap import indent
from typing import Annotated

import typer

from chernabog_tui.cli import listing
from chernabog_tui.cli.sending import send
from chernabog_tui.cli.target import EntryArgument, RepoOption, scope_of
from chernabog_tui.cli.terminal import JsonOption, run_async, say, say_json, say_table
from chernabog_tui.config.home import Home
from chernabog_tui.store import open_store
from chernabog_tui.store.commands import Decide
from chernabog_tui.store.inbox import Decision, Entry

TITLE = "People"
app = typer.Typer(rich_markup_mode=None)


@app.command()
def inbox(
    repo: RepoOption = None,
    every: Annotated[bool, typer.Option("--all", help="Show every repo.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List everything that waits for a person."""
    home = Home.locate()
    scope = None if every else scope_of(home, repo)

    async def read() -> list[Entry]:
        async with open_store(home.store) as store:
            return await store.inbox.open()

    entries = run_async(read())
    shown = [entry for entry in entries if scope in (None, entry.repo)]
    if as_json:
        say_json([listing.entry_json(entry) for entry in shown])
        return
    for entry in shown:
        say_table([listing.entry_row(entry, with_repo=scope is None)], indent="")
        say(indent(f"{entry.body}\n\n→ {listing.entry_hint(entry)}\n".lstrip(), "    "))
    if elsewhere := len(entries) - len(shown):
        say(f"{elsewhere} in other repos: `chernabog inbox --all`.")
    elif not shown:
        say("Nothing needs you.")


@app.command()
def approve(
    entry: EntryArgument,
    always: Annotated[
        bool, typer.Option("--always", help="Allow a permission request from now on.")
    ] = False,
) -> None:
    """Approve a gate, a review or a merge."""
    send(Decide(entry=entry, decision=Decision.ALWAYS if always else Decision.APPROVE))


@app.command()
def reject(
    entry: EntryArgument,
    message: Annotated[
        str, typer.Option("--message", "-m", metavar="TEXT", help="What has to change.")
    ] = "",
) -> None:
    """Reject a gate, request changes to a pull request, or dismiss an entry."""
    send(Decide(entry=entry, decision=Decision.REJECT, message=message))


@app.command()
def answer(
    entry: EntryArgument,
    message: Annotated[
        str, typer.Option("--message", "-m", metavar="TEXT", help="The answer, or a note.")
    ],
) -> None:
    """Answer a question, or hand an item back with a note."""
    send(Decide(entry=entry, decision=Decision.ANSWER, message=message))
