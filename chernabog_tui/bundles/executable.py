"""How a hook or an action finds this program, and knows that one of them started it."""

import os
import shutil
import sysconfig
from collections.abc import Mapping
from pathlib import Path

NAME = "chernabog"
BUNDLE = "CHERNABOG_BUNDLE"
"""Whatever inherits it fires no hooks."""
HOOK = "CHERNABOG_HOOK"
SYNC = "ambient-sync"

# Each names both a command and the machine's flow that it starts.
TICK = "autopilot --tick"
REVISE = "notebook revise"


def executable() -> str:
    """A session's PATH may well lack it."""
    return shutil.which(NAME, path=sysconfig.get_path("scripts")) or shutil.which(NAME) or NAME


def action_environment(environ: Mapping[str, str], bundle: str) -> dict[str, str]:
    """What an action needs beside the variables that it inherits."""
    folders = os.get_exec_path(environ)
    if (ours := Path(executable())).is_absolute():
        folders.append(str(ours.parent))  # last, or our `python` would hide the person's
    added = {BUNDLE: bundle, "PATH": os.pathsep.join(dict.fromkeys(folders))}
    if home := environ.get("CHERNABOG_HOME"):
        added["CHERNABOG_HOME"] = str(Path(home).expanduser().absolute())
    return added
