"""Taking a branch back to its base, with all that it held saved under refs."""

from chernabog_tui.git.runner import off_loop
from chernabog_tui.workspace.worktree import Worktree, saved_ref


async def carries(tree: Worktree, tip: str, old_head: str) -> bool:
    """Whether `tip` is, or was built on, the work that ended at `old_head`."""

    def read() -> bool:
        git, base = tree.clone.git, f"refs/remotes/origin/{tree.base}"
        shared = git.ask("merge-base", tip, old_head)
        if shared is None:
            return False
        # After a merge commit the base has all of that work, and what began from the base has more.
        return not git.is_ancestor(shared, base) or git.ask("merge-base", tip, base) == old_head

    return await off_loop(read)


async def save(tree: Worktree, commit: str) -> str:
    """Keep a commit under a ref of the clone, and return that ref."""
    ref = saved_ref(tree.path, commit)
    await off_loop(lambda: tree.clone.git("update-ref", ref, commit))
    return ref


async def back_to_base(tree: Worktree) -> str | None:
    """Make the folder hold exactly the base. Returns where unpushed work was saved, if any was."""

    def forget_what_was_pushed() -> None:
        with tree.clone.exclusive():
            tree.clone.git("update-ref", "-d", f"refs/remotes/origin/{tree.branch}")

    await tree.open(None, afresh=False)
    saved = await tree.reset(f"refs/remotes/origin/{tree.base}")
    await off_loop(forget_what_was_pushed)
    return saved
