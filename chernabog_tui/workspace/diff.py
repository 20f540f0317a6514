"""A run's change as a patch, read with local git while an agent may be at work in the same tree."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from chernabog_tui.errors import UserError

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
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.splitIndex": "false",
    "core.quotePath": "false",
    "core.safecrlf": "false",  # a warning for each file could fill the pipe
    "core.bigFileThreshold": "1m",  # a larger file is named, like a binary one, and not compared
}


@dataclass(frozen=True)
class WorkspaceDiff:
    patch: str
    cut_short: bool = False


def read_change(
    clone: Path, worktree: Path | None, base: str, head: str | None, max_bytes: int = MAX_BYTES
) -> WorkspaceDiff:
    """From `base` to the files in the worktree or, once that is gone, to `head`. It blocks."""
    if worktree and (worktree / ".git").exists():
        patch = _to_files(worktree, base, max_bytes + 1)
    elif head:
        patch = _Git(clone / ".git").output("diff-tree", *_PATCH, base, head, limit=max_bytes + 1)
    else:
        return WorkspaceDiff("")
    if cut_short := len(patch) > max_bytes:
        patch = patch[: patch.rfind(b"\n", 0, max_bytes) + 1]
    return WorkspaceDiff(patch.decode(errors="replace"), cut_short)


def _to_files(worktree: Path, base: str, limit: int) -> bytes:
    git = _Git(worktree / ".git", worktree)
    git.turn_filters_off()
    index = git.output("rev-parse", "--path-format=absolute", "--git-path", "index")
    # Untracked files are announced in a copy of the index: the agent's own is never locked.
    with TemporaryDirectory() as folder:
        copy = git.env["GIT_INDEX_FILE"] = str(Path(folder, "index"))
        with suppress(FileNotFoundError):
            shutil.copy2(os.fsdecode(index.removesuffix(b"\n")), copy)
        with suppress(UserError):  # a file that can't be added mustn't hide the others
            git.output("add", "--intent-to-add", "--ignore-errors", ".")
        return git.output("diff-index", *_PATCH, base, "--", limit=limit)


class _Git:
    """Git on one repository, running no program that the repository names."""

    def __init__(self, git_dir: Path, worktree: Path | None = None) -> None:
        self._folder = worktree
        self._config = dict(_CONFIG)
        self.env = {"GIT_DIR": str(git_dir), "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
        if worktree:
            self.env["GIT_WORK_TREE"] = str(worktree)

    def turn_filters_off(self) -> None:
        names = os.fsdecode(self.output("config", "--list", "--name-only", "-z")).split("\0")
        self._config |= {name: "" for name in names if name.startswith("filter.")}

    def output(self, *arguments: str, limit: int = MAX_BYTES) -> bytes:
        import git  # slow to import, and the first frame doesn't need it

        env = self.env | {"GIT_CONFIG_COUNT": str(len(self._config))}
        for number, (name, value) in enumerate(self._config.items()):
            env |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
        try:
            running = git.Git(self._folder).execute(["git", *arguments], as_process=True, env=env)
        except git.GitCommandNotFound as error:
            raise UserError(f"Can't run git: {error.status}") from None
        process = running.proc
        assert process and process.stdout
        with process:
            output: bytes = process.stdout.read(limit)
            if len(output) == limit:
                process.kill()
                return output
            _, complaint = process.communicate()
        if process.returncode:
            raise UserError(f"Git can't show this change: {complaint.decode(errors='replace')}")
        return output
