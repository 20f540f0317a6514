"""How an issue, its branch and its pull request are tied together."""

from chernabog_tui.policy import branches
from tests.support.facts import a_pull


def test_a_forks_branch_is_never_ours_whatever_it_is_called():
    fork = a_pull(7, from_fork=True)
    assert not branches.is_automatic(fork)
    assert branches.work_for(fork).claim == "pr-7"
    assert branches.work_for(a_pull(7)).claim == "issue-1"
