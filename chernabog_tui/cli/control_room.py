"""Opening the screen, with the engine on a thread beside it."""

import os
import signal
import sys
from collections.abc import Mapping

from chernabog_tui.cli.target import scope_of
from chernabog_tui.cli.terminal import require_terminal
from chernabog_tui.config.home import Home
from chernabog_tui.host.hosting import hosted_on_thread
from chernabog_tui.ui.app import ControlRoom, Exit


def open_control_room() -> None:
    require_terminal("`chernabog daemon` and `chernabog status`")
    home = Home.locate()
    if show(home, os.environ, repo=scope_of(home, None)) is Exit.DEMO:
        from chernabog_tui.cli.rehearsal import demo

        demo()


def show(
    home: Home, environ: Mapping[str, str], *, repo: str | None, banner: str = ""
) -> Exit | None:
    room = ControlRoom(home, banner=banner, repo=repo)
    # A closed terminal or a plain `kill` is to stop the engine as cleanly as quitting does.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    with hosted_on_thread(home, environ):
        result = room.run()
    if room.return_code:
        sys.exit(room.return_code)
    return result
