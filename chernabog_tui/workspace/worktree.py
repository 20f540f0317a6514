"""A folder in which an agent works on one branch. Nothing in it is dropped without being saved."""

import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from chernabog_tui.errors import UserError
from chernabog_tui.git.clone import Clone
from chernabog_tui.git.runner import ENGINE, Git, Identity, off_loop

_MARKER = "^(<{7}|[|]{7}|>{7}) "
"""Not the line of equals signs, which is also how Markdown underlines a heading."""


@dataclass(frozen=True)
class Worktree:
    clone: Clone
    path: Path
    branch: str | None
    """None for a checkout of one commit."""
    base: str
    """The branch that it is to be merged into."""

    @property
    def git(self) -> Git:
        return Git(self.path)

    async def open(self, pushed: str | None, *, afresh: bool) -> str | None:
        """Make the folder, or carry on in the one that is there, at or ahead of `pushed`.

        With `afresh` it is to hold exactly `pushed`; if nothing is pushed, a branch with nothing of
        its own moves to the tip of the base. Returns where work was saved, if any had to make way.
        """

        def open_() -> str | None:
            with self.clone.exclusive():
                self._add(pushed or self._base_ref)
            git = self.git
            if pushed is None:
                if afresh:
                    git.ask("merge", "--ff-only", self._base_ref)
                return None
            if self.branch and not afresh:
                ahead = git.is_ancestor(pushed, "HEAD")
                if ahead or git.ask("merge", "--ff-only", pushed) is not None:
                    return None
            return self._reset(pushed)

        return await off_loop(open_)

    async def reset(self, commit: str) -> str | None:
        """Go back to a commit. Returns where the work since then was saved, if there was any."""
        return await off_loop(lambda: self._reset(commit))

    def _reset(self, commit: str) -> str | None:
        saved = _save(self.clone, self.path)
        self.git("reset", "--quiet", "--hard", commit)
        self.git("clean", "--quiet", "--force", "-d")
        return saved

    def _add(self, start: str) -> None:
        if self.path.exists():
            if self.git.resolve("HEAD"):
                return
            # Git no longer knows it, so it can't save it either.
            self.path.rename(tempfile.mkdtemp(dir=self.clone.path.parent, prefix="damaged-"))
        git = self.clone.git
        git("worktree", "prune")
        if self.branch is None:
            git("worktree", "add", "--quiet", "--detach", str(self.path), start)
        elif git.resolve(f"refs/heads/{self.branch}"):
            git("worktree", "add", "--quiet", str(self.path), self.branch)
        else:
            options = ("--quiet", "--no-track", "-b", self.branch)
            git("worktree", "add", *options, str(self.path), start)

    @property
    def _base_ref(self) -> str:
        return f"refs/remotes/origin/{self.base}"

    async def head(self) -> str:
        return await off_loop(lambda: self.git("rev-parse", "HEAD"))

    async def fork_point(self) -> str:
        return await off_loop(lambda: self.git("merge-base", self._base_ref, "HEAD"))

    async def uncommitted(self) -> list[str]:
        """The paths that differ from the last commit, new files included."""
        return await off_loop(lambda: [*_modified(self.git), *_untracked(self.git)])

    async def changed(self) -> list[str]:
        """The paths that its commits change, in all, against the base."""
        arguments = ("diff", "--name-only", "--no-renames", "-z", f"{self._base_ref}...HEAD")
        return _paths(await off_loop(lambda: self.git(*arguments)))

    async def changed_since_push(self) -> list[str]:
        """The paths that its unpushed commits change, but for what merging the base brings."""

        def differing(commit: str) -> list[str]:
            options = ("--name-only", "--no-renames", "-z")
            return _paths(self.git("diff", *options, commit, "HEAD", "--"))

        def read() -> list[str]:
            git = self.git
            base = git("merge-base", self._base_ref, "HEAD")
            pushed = git.resolve(f"refs/remotes/origin/{self.branch}")
            if pushed is None or not git.is_ancestor(pushed, "HEAD"):
                return differing(base)
            if git.is_ancestor(base, pushed):
                return differing(pushed)
            # A file that conflicts has markers in this tree, so any resolution is a change.
            merged = git.attempt("merge-tree", "--write-tree", pushed, base)
            if merged.code in (0, 1) and merged.output:
                return differing(merged.output.partition("\n")[0])
            # Before 2.38 git can't do that, and a file that both sides changed counts as changed.
            return sorted(set(differing(pushed)) & set(differing(base)))

        return await off_loop(read)

    async def with_conflict_markers(self) -> list[str]:
        """The paths to which its commits add a conflict marker."""

        def read() -> list[str]:
            options = ("--name-only", "--no-renames", "-z", f"-G{_MARKER}")
            suspects = _paths(self.git("diff", *options, f"{self._base_ref}...HEAD"))
            grep = ("--literal-pathspecs", "grep", "-qE", _MARKER, "HEAD", "--")
            return [path for path in suspects if self.git.ask(*grep, path) is not None]

        return await off_loop(read)

    async def commit_all(self, message: str, identity: Identity, *only: str) -> None:
        """Commit every change, or with `only`, what is staged and those files."""

        def commit() -> None:
            if only:
                self.git("update-index", "--add", "--remove", "--", *only)
            else:
                self.git("add", "--all")
            if self.git.ask("diff", "--cached", "--quiet") is None:
                self.git("commit", "--quiet", "--no-gpg-sign", "-m", message, env=identity.env)

        await off_loop(commit)

    async def copy_in(self, source: Path, patterns: Iterable[str]) -> None:
        """Copy files that git ignores from another checkout."""

        def copy() -> None:
            for pattern in patterns:
                if not (files := [path for path in source.glob(pattern) if path.is_file()]):
                    raise UserError(f"`copyFiles` names {pattern}, and {source} has no such file.")
                for file in files:
                    name = str(file.relative_to(source))
                    if self.git.ask("check-ignore", "--quiet", "--", name) is None:
                        raise UserError(
                            f"`copyFiles` names {name}, which git doesn't ignore, so it could be "
                            "committed. Add it to .gitignore."
                        )
                    (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                    (self.path / name).unlink(missing_ok=True)  # never write through a link
                    shutil.copy(file, self.path / name)

        await off_loop(copy)

    async def push(self) -> str:
        """Send its commits to the server, and return the SHA at their tip."""
        if self.branch is None:
            raise UserError("This worktree is a read-only checkout, with no branch to push.")
        head = await self.head()
        await self.clone.push(head, self.branch)
        return head


@dataclass(frozen=True)
class Unpushed:
    commits: tuple[str, ...] = ()
    """Each as its short hash and its subject."""
    files: tuple[str, ...] = ()
    """The uncommitted ones."""

    def __bool__(self) -> bool:
        return bool(self.commits or self.files)


async def unpushed_work(folder: str | None, *, new_since: float) -> Unpushed:
    """What only this folder has, if there is one. An untracked file counts only if it is newer."""

    def is_new(path: Path) -> bool:
        with suppress(FileNotFoundError):  # an editor's own files come and go
            return path.lstat().st_mtime > new_since
        return False

    def read() -> Unpushed:
        if not (folder and (git := Git(Path(folder))).resolve("HEAD")):
            return Unpushed()
        commits = git("log", "--format=%h %s", "HEAD", "--not", "--remotes").splitlines()
        new = (name for name in _untracked(git) if is_new(git.folder / name))
        return Unpushed(tuple(commits), (*_modified(git), *new))

    return await off_loop(read)


async def remove_worktree(clone: Clone, path: Path) -> str | None:
    """Delete a worktree and its local branch. Returns where its work was saved, if it had any."""

    def remove() -> str | None:
        git = Git(path)
        saved = _save(clone, path)
        branch = git.ask("symbolic-ref", "--quiet", "HEAD")
        with clone.exclusive():
            shutil.rmtree(path)
            clone.git("worktree", "prune")
            if branch:
                clone.git("update-ref", "-d", branch)
        return saved

    return await off_loop(remove)


def _save(clone: Clone, path: Path) -> str | None:
    """Put unpushed commits and uncommitted files under a ref of the clone."""
    git = Git(path)
    commit = git("rev-parse", "HEAD")
    if git("status", "--porcelain", "--untracked-files=normal"):
        with tempfile.TemporaryDirectory() as folder:
            env = {"GIT_INDEX_FILE": f"{folder}/index", **ENGINE.env}
            git("read-tree", "HEAD", env=env)
            git("add", "--all", env=env)
            tree = git("write-tree", env=env)
            message = f"Save the uncommitted work in {path.name}"
            commit = git("commit-tree", "--no-gpg-sign", "-p", commit, "-m", message, tree, env=env)
    elif git("for-each-ref", "--count=1", "--contains", commit, "refs/remotes"):
        return None
    ref = saved_ref(path, commit)
    clone.git("update-ref", ref, commit)
    return ref


def saved_ref(path: Path, commit: str) -> str:
    return f"refs/chernabog/saved/{path.name}/{commit[:10]}"


def _modified(git: Git) -> list[str]:
    return _paths(git("diff", "--name-only", "--no-renames", "-z", "HEAD"))


def _untracked(git: Git) -> list[str]:
    return _paths(git("ls-files", "--others", "--exclude-standard", "-z"))


def _paths(listing: str) -> list[str]:
    return [path for path in listing.split("\0") if path]
