"""Reads the checks of a branch's newest commits, as far back as its state needs."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from chernabog_tui.github.checks import Check
from chernabog_tui.github.repository import Repository
from chernabog_tui.github.rules import Branch
from chernabog_tui.store.check_state import CheckState

RECENT_SECONDS = 600
"""For this long after a change, GitHub's answers about the change may be incomplete."""
MAX_COMMITS = 10
MAX_UNCHECKED = 3
"""After this many commits with no check, the branch counts as having no CI."""


@dataclass(frozen=True)
class CheckedCommit:
    sha: str
    checks: tuple[Check, ...]

    @property
    def has_ended(self) -> bool:
        """Whether checks have run on the commit, and each has passed or failed."""
        states = {check.state for check in self.checks if not check.skipped}
        return bool(states) and states <= {CheckState.PASSED, CheckState.FAILED}


def is_recent(github: Repository, moment: float) -> bool:
    return abs(github.connection.gateway.clock() - moment) < RECENT_SECONDS


async def history(
    github: Repository, head: str, limit: int, parent: str | None = None
) -> AsyncIterator[CheckedCommit]:
    """A commit and its first parents, newest first. Giving its `parent` saves a request."""
    sha: str | None = head
    while sha:
        yield CheckedCommit(sha, (await github.checks(sha)).results)
        if not (limit := limit - 1):
            return
        sha, parent = parent or await github.first_parent(sha), None


async def newest_commits(github: Repository, branch: Branch) -> tuple[CheckedCommit, ...]:
    """The branch's commits, down to one whose checks have ended.

    A commit that has just landed may still lack its slower checks, so its parent is read too.
    """
    least = 2 if is_recent(github, branch.committed_at) else 1
    found: list[CheckedCommit] = []
    async for commit in history(
        github, branch.head, MAX_COMMITS if branch.parent else 1, branch.parent
    ):
        found.append(commit)
        unchecked = sum(not each.checks for each in found)
        if (commit.has_ended and len(found) >= least) or unchecked == MAX_UNCHECKED:
            break
    return tuple(found)


async def down_to_ended(github: Repository, sha: str) -> list[CheckedCommit]:
    """A commit, and its nearest parents until one's checks have ended."""
    commits = []
    async for commit in history(github, sha, MAX_UNCHECKED):
        commits.append(commit)
        if commit.has_ended:
            break
    return commits


async def failures_since_fork(github: Repository, base: Branch, head: str) -> tuple[Check, ...]:
    """What has failed on a base since `head` left it. Empty if `head` has all of the base."""
    fork_point = await github.merge_base(base.head, head)
    if fork_point == base.head:
        return ()
    commits = []
    async for commit in history(github, base.head, MAX_COMMITS, base.parent):
        if commit.sha == fork_point:
            break
        commits.append(commit)
    commits += await down_to_ended(github, fork_point)
    return tuple(c for each in commits for c in each.checks if c.state is CheckState.FAILED)
