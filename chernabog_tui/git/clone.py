"""The engine's own clone of a repo, and all that passes between it and the server."""

import asyncio
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from chernabog_tui.clock import backoff
from chernabog_tui.errors import UserError
from chernabog_tui.git.runner import ENGINE, Git, GitError, Remote, off_loop

T = TypeVar("T")

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"


@dataclass(frozen=True)
class Clone:
    """It names no remote, so that nothing run in its worktrees has anywhere to push.

    It has no files checked out, yet is not bare: in the worktrees of a bare repository, Claude Code
    takes even `git diff` to need a person's consent.
    """

    path: Path
    remote: Remote
    patient: bool = True
    """Wait out a fault of the network, for as long as it lasts."""

    @property
    def git(self) -> Git:
        return Git(self.path)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Git fails rather than waits when two commands change the same refs or worktrees."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_suffix(".lock")):
            if not (self.path / ".git/objects").exists():
                Git(self.path.parent)("init", "--quiet", self.path.name)
            yield

    async def fetch_branch(self, branch: str) -> str | None:
        """Bring `origin/<branch>` up to date. None if the server has no such branch."""
        return await self.fetch(f"refs/heads/{branch}", f"refs/remotes/origin/{branch}")

    async def fetch_pull(self, number: int, as_branch: str | None = None) -> str | None:
        """A pull request's head, which outlasts its branch."""
        into = f"origin/{as_branch}" if as_branch else f"pull/{number}"
        return await self.fetch(f"refs/pull/{number}/head", f"refs/remotes/{into}")

    async def fetch(self, ref: str, into: str) -> str | None:
        def fetch() -> str | None:
            with self.exclusive():
                try:
                    self._call("fetch", "--quiet", "--no-tags", self.remote.url, f"+{ref}:{into}")
                except GitError as error:
                    if "couldn't find remote ref" in str(error):
                        return None
                    raise
                return self.git.resolve(into)

        return await self._over_network(fetch)

    async def push(self, sha: str, branch: str) -> None:
        """Never forced: the server refuses anything but a fast-forward."""

        def push() -> None:
            ref = f"refs/heads/{branch}"
            try:
                self._call("push", "--quiet", self.remote.url, f"{sha}:{ref}")
            except GitError:
                # When a connection drops, curl sends the push again, and that one is refused.
                if self._on_server(ref) != sha:
                    raise
            with self.exclusive():
                self.git("update-ref", f"refs/remotes/origin/{branch}", sha)

        await self._over_network(push)

    async def write_note(self, message: str) -> str:
        """A commit with nothing but a message: no files and no parent."""

        def write() -> str:
            with self.exclusive():
                arguments = ("commit-tree", "--no-gpg-sign", "-m", message, EMPTY_TREE)
                return self.git(*arguments, env=ENGINE.env)

        return await off_loop(write)

    async def read_note(self, ref: str) -> tuple[str, str] | None:
        """The SHA and message of the commit that a ref of the server's points at."""
        sha = await self.fetch(ref, "refs/chernabog/last-note")
        if sha is None:
            return None
        return sha, await off_loop(lambda: self.git("log", "-1", "--format=%B", sha))

    async def swap(self, ref: str, expected: str | None, new: str | None) -> bool:
        """Compare and swap a ref on the server. None stands for no ref."""

        def swap() -> bool:
            lease = f"--force-with-lease={ref}:{expected or ''}"
            try:
                self._call("push", "--quiet", lease, self.remote.url, f"{new or ''}:{ref}")
            except GitError as error:
                if "stale info" in str(error):
                    return False
                # Losing a race at the server reads like any other refusal: the ref tells.
                now = self._on_server(ref)
                if now == expected:
                    raise
                return now == new
            return True

        return await self._over_network(swap)

    async def resolve(self, name: str) -> str | None:
        """The hash of an object, such as `<commit>:<path>`, if the clone has it."""
        return await off_loop(lambda: self.git.resolve(name))

    async def read_file(self, commit: str, path: str) -> str | None:
        return await off_loop(lambda: self.git.ask("cat-file", "blob", f"{commit}:{path}"))

    async def compare(self, old_tree: str, new_tree: str) -> str:
        options = ("--no-ext-diff", "--no-textconv", "--no-color", "--text")
        return await off_loop(lambda: self.git("diff", *options, old_tree, new_tree))

    async def export(self, tree: str, folder: Path) -> None:
        """Write a tree's files to a new folder, all of them or none."""

        def export() -> None:
            for entry in filter(None, self.git("ls-tree", "-rz", tree).split("\0")):
                if not entry.startswith("100"):
                    name = entry.partition("\t")[2]
                    raise UserError(f"{name} is a link or a submodule. Make it a plain file.")
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as temporary:
                draft = Path(temporary, "files")
                draft.mkdir()
                env = {"GIT_INDEX_FILE": f"{temporary}/index", "GIT_WORK_TREE": str(draft)}
                self.git("read-tree", "--reset", "-u", tree, env=env)
                with FileLock(folder.parent / ".lock"):
                    if not folder.exists():
                        shutil.move(draft, folder)

        if not folder.exists():
            await off_loop(export)

    def _on_server(self, ref: str) -> str | None:
        return self._call("ls-remote", self.remote.url, ref).partition("\t")[0] or None

    def _call(self, *arguments: str) -> str:
        return self.git(*arguments, env=self.remote.env)

    async def _over_network(self, work: Callable[[], T]) -> T:
        pauses = backoff()
        while True:
            try:
                return await off_loop(work)
            except GitError as error:
                if not (self.patient and error.may_pass):
                    raise
            await asyncio.sleep(next(pauses))
