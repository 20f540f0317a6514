"""Merging a base into a worktree's branch. History only ever grows."""

from dataclasses import dataclass

from chernabog_tui.git.runner import GitError, Identity, off_loop
from chernabog_tui.workspace.worktree import Worktree

RESTACK = "Restack"


@dataclass(frozen=True)
class BaseMerge:
    ours: str
    theirs: str
    conflicts: tuple[str, ...]


async def count_merges(tree: Worktree) -> int:
    """How many merges the branch has had since it left its base, but for restacks."""
    span = f"refs/remotes/origin/{tree.base}..HEAD"
    options = ("--count", "--merges", "--first-parent", "--invert-grep", f"--grep=^{RESTACK} ")
    return int(await off_loop(lambda: tree.git("rev-list", *options, span)))


async def begin_merge(
    tree: Worktree, identity: Identity, *, restack: bool = False, landed: str | None = None
) -> BaseMerge:
    """A clean merge is committed. One with conflicts is left in the worktree, to be resolved.

    `landed` is the last head of a lower layer that has since been merged into the base.
    """

    def merge() -> BaseMerge:
        git = tree.git
        ours, theirs = git("rev-parse", "HEAD", f"refs/remotes/origin/{tree.base}").split()
        options = ("--no-ff", "--no-gpg-sign", "--no-rerere-autoupdate")
        message = f"Merge {tree.base} into {tree.branch}"
        if restack:
            message = f"{RESTACK} {tree.branch} on {tree.base}"
        if landed and not git.is_ancestor(landed, theirs):
            theirs = _with_squash_recorded(tree, theirs, landed, identity)
        style = {"GIT_CONFIG_PARAMETERS": "'merge.conflictStyle=diff3' 'rerere.enabled=false'"}
        merged = git.attempt("merge", *options, "-m", message, theirs, env=identity.env | style)
        conflicts = _unmerged(tree) if merged.code else ()
        if merged.code and not conflicts:
            raise GitError(f"git merge failed: {merged.errors or merged.output}")
        return BaseMerge(ours, theirs, conflicts)

    return await off_loop(merge)


def _with_squash_recorded(tree: Worktree, base: str, squashed: str, identity: Identity) -> str:
    """The base, with the squashed commits merged into it by the `ours` strategy.

    Git doesn't know that a squash holds those commits. It would take their changes for new on both
    sides: conflicts where there are none, and the return of a file that the upper layer deleted.
    """
    message = f"{RESTACK} after a squash into {tree.base}"
    arguments = ("--no-gpg-sign", "-p", base, "-p", squashed, "-m", message, f"{base}^{{tree}}")
    return tree.git("commit-tree", *arguments, env=identity.env)


async def finish_merge(tree: Worktree, merge: BaseMerge, identity: Identity) -> str:
    """Commit a merge that is resolved but not committed. Returns what is wrong, if anything is."""

    def finish() -> str:
        git = tree.git
        if unresolved := _unmerged(tree):
            return f"{', '.join(unresolved)} is still unresolved"
        if git.resolve("MERGE_HEAD"):
            git("commit", "--no-edit", "--no-gpg-sign", "--cleanup=strip", env=identity.env)
        if not git.is_ancestor(merge.ours, "HEAD"):
            return "the branch's history was rewritten"
        return "" if git.is_ancestor(merge.theirs, "HEAD") else "the merge was not committed"

    fault = await off_loop(finish)
    if not fault and (marked := await tree.with_conflict_markers()):
        return f"conflict markers remain in {', '.join(marked)}"
    return fault


def _unmerged(tree: Worktree) -> tuple[str, ...]:
    listing = tree.git("diff", "--name-only", "--diff-filter=U", "-z")
    return tuple(filter(None, listing.split("\0")))
