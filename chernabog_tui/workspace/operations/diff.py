"""Reads a run's change as a patch, without disturbing an agent that works in the same folder.

Git runs no program that the repository names: no hook, filter, external diff or text converter.
"""

import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from chernabog_tui.errors import UserError
from chernabog_tui.git.runner import Git, config_environment
from chernabog_tui.workspace.protocol import WorkspaceDiff

MAX_BYTES = 2_000_000

_PATCH = (
    "--patch",
    "--find-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--ignore-submodules=dirty",
    "--end-of-options",
)
_CONFIG = {
    "core.splitIndex": "false",
    "core.safecrlf": "false",  # a warning for each file could fill the pipe
    "core.bigFileThreshold": "1m",  # a larger file is only named, as a binary file is
}


def read_change(
    clone: Path, worktree: Path | None, base: str, head: str | None, max_bytes: int = MAX_BYTES
) -> WorkspaceDiff:
    """Compare `base` with the worktree's files, or with `head` if there is no worktree."""
    if worktree and (worktree / ".git").exists():
        patch = _to_files(worktree, base, max_bytes + 1)
    elif head:
        patch = _output(_reader(clone), "diff-tree", *_PATCH, base, head, limit=max_bytes + 1)
    else:
        return WorkspaceDiff("")
    if cut_short := len(patch) > max_bytes:
        patch = patch[: patch.rfind(b"\n", 0, max_bytes) + 1]
    return WorkspaceDiff(patch.decode(errors="replace"), cut_short)


def _to_files(worktree: Path, base: str, limit: int) -> bytes:
    git = _reader(worktree)
    names = os.fsdecode(_output(git, "config", "--list", "--name-only", "-z")).split("\0")
    no_filters = config_environment({name: "" for name in names if name.startswith("filter.")})
    index = _output(git, "rev-parse", "--path-format=absolute", "--git-path", "index")
    # Untracked files are added to a copy of the index, so the agent's own is never locked.
    with TemporaryDirectory() as folder:
        copy = str(Path(folder, "index"))
        with suppress(FileNotFoundError):
            shutil.copy2(os.fsdecode(index.removesuffix(b"\n")), copy)
        git = replace(git, env={**git.env, **no_filters, "GIT_INDEX_FILE": copy})
        # This may fail: a file that can't be added must not hide the others.
        git.attempt("add", "--intent-to-add", "--ignore-errors", ".")
        return _output(git, "diff-index", *_PATCH, base, "--", limit=limit)


def _reader(folder: Path) -> Git:
    """Return a runner that takes no lock, fetches nothing, and reads only this folder."""
    env = {
        "GIT_DIR": str(folder / ".git"),
        "GIT_WORK_TREE": str(folder),
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_NO_LAZY_FETCH": "1",
    }
    return Git(folder, _CONFIG, env)


def _output(git: Git, *arguments: str, limit: int = MAX_BYTES) -> bytes:
    result = git.attempt(*arguments, limit=limit)
    if result.code:
        raise UserError(f"Git can't show this change: {result.errors}")
    return result.stdout
