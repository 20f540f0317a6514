"""How a hook or an action finds the `chernabog` program, and the variables that mark its use."""

import os
import shutil
import sysconfig
from collections.abc import Mapping
from pathlib import Path

NAME = "chernabog"
BUNDLE = "CHERNABOG_BUNDLE"
"""A process that inherits this variable fires no hooks."""
HOOK = "CHERNABOG_HOOK"
SYNC = "ambient-sync"

# Each is the name of both a command and the machine's flow that the command starts.
TICK = "autopilot --tick"
REVISE = "notebook revise"


def executable() -> str:
    """The full path of `chernabog`, which may not be on a session's PATH."""
    return shutil.which(NAME, path=sysconfig.get_path("scripts")) or shutil.which(NAME) or NAME


def action_environment(environ: Mapping[str, str], bundle: str) -> dict[str, str]:
    """The variables that an action needs in addition to those it inherits."""
    folders = os.get_exec_path(environ)
    if (ours := Path(executable())).is_absolute():
        folders.append(str(ours.parent))  # last, so our `python` doesn't hide the user's
    added = {BUNDLE: bundle, "PATH": os.pathsep.join(dict.fromkeys(folders))}
    if home := environ.get("CHERNABOG_HOME"):
        added["CHERNABOG_HOME"] = str(Path(home).expanduser().absolute())
    return added
