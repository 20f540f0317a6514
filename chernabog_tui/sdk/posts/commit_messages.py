"""Keeps an agent's commits from closing any issue but the run's own."""

from chernabog_tui.engine.runs.context import RunContext
from chernabog_tui.github.closing import OwnIssues
from chernabog_tui.github.model import Pull
from chernabog_tui.policy import branches, memory
from chernabog_tui.sdk.session import identity_of
from chernabog_tui.workspace.protocol import Worktree


def own_issues(run: RunContext) -> OwnIssues:
    subject = run.subject
    number = branches.issue_of(subject) if isinstance(subject, Pull) else run.record.item
    return OwnIssues(run.repo, frozenset([number] if number else []))


async def reword_commits(run: RunContext, tree: Worktree) -> None:
    """Reword the agent's unpushed commits that would close another issue.

    An agent commits as the persona. A person commits as themselves, and their messages are kept.
    """
    workspace = run.workspace(tree)
    copies = await workspace.reworded_copies(await identity_of(run), own_issues(run).confine)
    if not copies:
        return
    if pull := run.record.pull:
        known = await run.recall(pull)
        for commit, copy in copies.items():
            if merged_into := known.get(memory.clean_merge(commit)):
                await run.remember(pull, memory.clean_merge(copy), merged_into)
    await workspace.move_to_copies(copies)
