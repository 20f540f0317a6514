"""Creates, resets, commits in and removes a worktree. No work is dropped without being saved."""

import shutil
import tempfile
from collections.abc import Sequence

from chernabog_tui.git.clone import LocalClone, tracking_ref
from chernabog_tui.git.identity import ENGINE, Identity
from chernabog_tui.git.runner import Git
from chernabog_tui.workspace.operations.changes import is_pushed


def open_(
    clone: LocalClone, git: Git, branch: str | None, base: str, pushed: str | None, afresh: bool
) -> str | None:
    with clone.exclusive():
        _add(clone, git, branch, pushed or tracking_ref(base))
    if pushed is None:
        if afresh:
            git.ask("merge", "--ff-only", tracking_ref(base))
        return None
    if branch and not afresh:
        ahead = git.is_ancestor(pushed, "HEAD")
        if ahead or git.ask("merge", "--ff-only", pushed) is not None:
            return None
    return reset(clone, git, pushed)


def _add(clone: LocalClone, git: Git, branch: str | None, start: str) -> None:
    path = git.folder
    if path.exists():
        if git.resolve("HEAD"):
            return
        # Git no longer recognises the folder, so its files can't be saved under a ref.
        path.rename(tempfile.mkdtemp(dir=clone.path.parent, prefix="damaged-"))
    clone.git("worktree", "prune")
    if branch is None:
        clone.git("worktree", "add", "--quiet", "--detach", str(path), start)
    elif clone.git.resolve(f"refs/heads/{branch}"):
        clone.git("worktree", "add", "--quiet", str(path), branch)
    else:
        clone.git("worktree", "add", "--quiet", "--no-track", "-b", branch, str(path), start)


def reset(clone: LocalClone, git: Git, commit: str) -> str | None:
    saved = _save(clone, git)
    git("reset", "--quiet", "--hard", commit)
    git("clean", "--quiet", "--force", "-d")
    return saved


def commit(git: Git, message: str, identity: Identity, only: Sequence[str]) -> None:
    if only:
        git("update-index", "--add", "--remove", "--", *only)
    else:
        git("add", "--all")
    if git.ask("diff", "--cached", "--quiet") is None:
        git("commit", "--quiet", "--no-gpg-sign", "-m", message, env=identity.env)


def remove(clone: LocalClone, git: Git) -> str | None:
    saved = _save(clone, git)
    branch = git.ask("symbolic-ref", "--quiet", "HEAD")
    with clone.exclusive():
        shutil.rmtree(git.folder)
        clone.git("worktree", "prune")
        if branch:
            clone.git("update-ref", "-d", branch)
    return saved


def _save(clone: LocalClone, git: Git) -> str | None:
    """Keep unpushed commits and uncommitted files under a ref of the clone, and return the ref."""
    name, tip = git.folder.name, git("rev-parse", "HEAD")
    if git("status", "--porcelain", "--untracked-files=normal"):
        with tempfile.TemporaryDirectory() as folder:
            env = {"GIT_INDEX_FILE": f"{folder}/index", **ENGINE.env}
            git("read-tree", "HEAD", env=env)
            git("add", "--all", env=env)
            tree = git("write-tree", env=env)
            message = f"Save the uncommitted work in {name}"
            tip = git("commit-tree", "--no-gpg-sign", "-p", tip, "-m", message, tree, env=env)
    elif is_pushed(git):
        return None
    return clone.save(name, tip)
