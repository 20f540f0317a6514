"""Reads the folders that stored runs and sessions name. It needs no engine and changes nothing."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from chernabog_tui.config.home import Home
from chernabog_tui.git.clone import LocalClone
from chernabog_tui.git.errors import GitError
from chernabog_tui.git.runner import Git
from chernabog_tui.store.runs import RunRecord
from chernabog_tui.threads import off_loop
from chernabog_tui.workspace.folder import WorkspaceFolder
from chernabog_tui.workspace.operations import changes
from chernabog_tui.workspace.operations.diff import read_change
from chernabog_tui.workspace.protocol import Unpushed, WorkspaceDiff


def first_existing(folders: Iterable[str | None]) -> str | None:
    """Return the first of these stored folders that still exists."""
    return next((each for each in folders if each and Path(each).is_dir()), None)


async def diff_of(home: Home, run: RunRecord) -> WorkspaceDiff:
    """Return a run's change: the files in its worktree, or else the commit that it pushed."""
    assert run.base_sha
    if folder := _worktree_of(home, run):
        return await folder.diff(run.base_sha, run.head_sha)
    clone = home.clone(run.repo)
    return await asyncio.to_thread(read_change, clone, None, run.base_sha, run.head_sha)


async def unpushed_work(home: Home, run: RunRecord) -> Unpushed:
    """Return what only the run's worktree has. Untracked files older than the run don't count."""
    folder = _worktree_of(home, run)
    return await folder.unpushed(new_since=run.started_at) if folder else Unpushed()


async def is_untouched(home: Home, run: RunRecord) -> bool:
    """Return whether the run has a worktree, and that worktree still holds exactly the base."""
    if (folder := _worktree_of(home, run)) is None:
        return False
    status = await folder.status()
    return status.head == run.base_sha and not status.uncommitted


async def unpushed_branch(folder: str) -> str | None:
    """Return the folder's branch ("" if it has none) if it has unpushed work, or else None."""
    with suppress(GitError):  # the folder is not a worktree, or is gone
        return await off_loop(changes.unpushed_branch, Git(Path(folder)))
    return None


def _worktree_of(home: Home, run: RunRecord) -> WorkspaceFolder | None:
    if not run.worktree:
        return None
    return WorkspaceFolder(LocalClone(home.clone(run.repo)), Path(run.worktree))
