"""Changing the messages of commits that are not pushed yet. Trees, authors and dates stay."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from chernabog_tui.git.runner import Git, Identity, off_loop
from chernabog_tui.workspace.worktree import Worktree

_FIELDS = {
    "GIT_AUTHOR_NAME": "%an",
    "GIT_AUTHOR_EMAIL": "%ae",
    "GIT_AUTHOR_DATE": "%ad",
    "GIT_COMMITTER_NAME": "%cn",
    "GIT_COMMITTER_EMAIL": "%ce",
    "GIT_COMMITTER_DATE": "%cd",
}
_FORMAT = "%n".join(("%H", "%P", *_FIELDS.values(), "%B"))


async def reworded_copies(
    tree: Worktree, committer: Identity, reword: Callable[[str], str]
) -> dict[str, str]:
    """Copy the committer's unpushed commits whose message changes, and those that follow them.

    Returns each commit's copy, the tip last. No ref moves, and a second call gives the same copies.
    """

    def copy() -> dict[str, str]:
        copies: dict[str, str] = {}
        options = ("-z", "--topo-order", "--reverse", "--date=raw", "--no-show-signature")
        log = tree.git("log", *options, f"--format={_FORMAT}", "HEAD", "--not", "--remotes", "--")
        for entry in filter(None, log.split("\0")):
            commit, parents, *values, message = entry.split("\n", len(_FIELDS) + 2)
            env = dict(zip(_FIELDS, values, strict=True))
            new = reword(message) if _is_by(committer, env) else message
            if new != message or not copies.keys().isdisjoint(parents.split()):
                onto = [copies.get(parent, parent) for parent in parents.split()]
                copies[commit] = _copy(tree.git, commit, onto, new, env)
        return copies

    return await off_loop(copy)


def _is_by(committer: Identity, env: Mapping[str, str]) -> bool:
    """A person may have the same address. Some agents add `(their name)` to the name."""
    name, email = env["GIT_COMMITTER_NAME"], env["GIT_COMMITTER_EMAIL"]
    return email == committer.email and name.partition(" (")[0] == committer.name


def _copy(git: Git, commit: str, parents: list[str], message: str, env: Mapping[str, str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "message")  # it may be longer than an argument can be
        file.write_bytes(message.encode())
        options = ("--no-gpg-sign", "-F", str(file), *(f"-p{parent}" for parent in parents))
        return git("commit-tree", *options, f"{commit}^{{tree}}", env=env)


async def move_to_copies(tree: Worktree, copies: Mapping[str, str]) -> None:
    """Point the branch at the copy of its tip, in one move that touches no file."""
    tip, copy = next(reversed(list(copies.items())))
    await off_loop(lambda: tree.git("update-ref", "-m", "Reword commits", "HEAD", copy, tip))
