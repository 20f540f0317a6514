"""The commands that connect bundles to Claude Code's hooks."""

import os
from typing import Annotated

import typer

from chernabog_tui.bundles import claude_settings
from chernabog_tui.bundles.bundle_file import Event
from chernabog_tui.cli.main import hooks_may_fire
from chernabog_tui.cli.support.terminal import say
from chernabog_tui.config.home import Home
from chernabog_tui.host.claude_hooks import install_hooks

TITLE = "Hooks"
app = typer.Typer(rich_markup_mode=None)
group = typer.Typer(rich_markup_mode=None, no_args_is_help=True)
app.add_typer(group, name="hooks", help="Add our hooks to Claude Code's settings, or remove them.")


@group.command()
def install() -> None:
    """Add one hook for each event, keeping the existing ones. Safe to repeat."""
    say("\n".join(install_hooks(Home.locate(), os.environ)))


@group.command()
def uninstall() -> None:
    """Remove Chernabog's hooks, and no others."""
    path, removed = claude_settings.path_in(os.environ), claude_settings.uninstall(os.environ)
    say(f"Removed the hooks from {path}." if removed else f"{path} has none of our hooks.")


@app.command()
def hook(event: Annotated[Event, typer.Argument(metavar="EVENT")]) -> None:
    """Fire the engaged bundles at SessionStart or Stop. Claude Code calls this."""
    from chernabog_tui.cli.support.hook_entry import fire_hook

    if hooks_may_fire():
        fire_hook(event)
