"""The use case that adds Chernabog's hooks to Claude Code's settings."""

from collections.abc import Mapping

from chernabog_tui.bundles import claude_settings
from chernabog_tui.bundles.executable import SYNC
from chernabog_tui.bundles.notebook import Notebook
from chernabog_tui.config import switch
from chernabog_tui.config.home import Home


def install_hooks(home: Home, environ: Mapping[str, str]) -> list[str]:
    """Install the hooks, and return what was done.

    Only the first install engages the notebook's sync, so a person can keep it disengaged.
    """
    path = claude_settings.path_in(environ)
    is_first = not (SYNC in switch.engaged(home) or claude_settings.installed(environ))
    changed = claude_settings.install(home, environ)
    lines = [f"Installed the hooks in {path}." if changed else f"The hooks are in {path} already."]
    if is_first:
        switch.set_engaged(home, [SYNC], on=True)
        idle = (
            ""
            if Notebook.of(home).remote
            else " It does nothing until you run `chernabog notebook init URL`."
        )
        lines.append(f"Engaged {SYNC}.{idle}")
    return lines
