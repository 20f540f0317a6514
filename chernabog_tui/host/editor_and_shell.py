"""The commands that start the person's own editor and shell."""

import os
import shlex
import subprocess
from pathlib import Path

from chernabog_tui.errors import UserError


def editor_command(target: str = ".") -> list[str]:
    editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        return [*shlex.split(editor), target]
    except ValueError as error:
        raise UserError(f"Can't read the editor `{editor}`: {error}. Check $EDITOR.") from None


def edit_file(path: Path) -> bool:
    """Edit a file on this process's terminal. Returns False if the editor failed."""
    argv = editor_command(str(path))
    try:
        return subprocess.call(argv) == 0
    except OSError as error:
        raise UserError(f"Can't run `{argv[0]}`: {error.strerror}. Check $EDITOR.") from None


def shell_command() -> list[str]:
    return [os.environ.get("SHELL") or "sh"]
