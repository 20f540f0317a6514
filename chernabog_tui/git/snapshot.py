"""The part of a commit that recipes load from, as one git tree that a person can trust."""

import tempfile

from chernabog_tui.config.repo import CAIRN, FOLDER, REHEARSALS, SCHEMAS, UPSTREAM
from chernabog_tui.git.clone import Clone
from chernabog_tui.git.runner import off_loop

_TAKEN = (FOLDER, f"{CAIRN}/recipes", f"{CAIRN}/agents")
_LEFT_OUT = (f"{FOLDER}/{UPSTREAM}", f"{FOLDER}/{SCHEMAS}", f"{FOLDER}/{REHEARSALS}")
"""No run reads these. Left out, they need no trust, and can't hide anything that would."""
_ATTRIBUTES = ":(glob,icase)**/.gitattributes"
"""With these, git would write a file out as other text than its diff shows."""


async def snapshot_of(clone: Clone, commit: str | None) -> str | None:
    """The tree's hash, or None if the commit has no recipes."""

    def build() -> str | None:
        trees = commit and clone.git("ls-tree", "-d", commit, "--", *_TAKEN)
        if not trees:
            return None
        with tempfile.TemporaryDirectory(prefix="chernabog-index-") as folder:
            env = {"GIT_INDEX_FILE": f"{folder}/index"}
            for _, _, tree, path in map(str.split, trees.splitlines()):
                if path in _TAKEN:
                    clone.git("read-tree", f"--prefix={path}/", tree, env=env)
            left_out = (*_LEFT_OUT, _ATTRIBUTES)
            clone.git("rm", "-rqf", "--cached", "--ignore-unmatch", "--", *left_out, env=env)
            return clone.git("write-tree", env=env)

    return await off_loop(build)


async def keep(clone: Clone, snapshot: str) -> None:
    """No commit has this tree, so git would collect it, and the next one couldn't be compared."""

    def point_at() -> None:
        with clone.exclusive():
            clone.git("update-ref", f"refs/chernabog/snapshots/{snapshot}", snapshot)

    await off_loop(point_at)
