"""Describes a repo's merge rules to the user, for `enroll` and `doctor`."""

from collections.abc import Iterable

from chernabog_tui.errors import UserError
from chernabog_tui.github.model import Project
from chernabog_tui.github.rules import Rules
from chernabog_tui.text import plural


def merge_obstacles(rules: Rules, branch: str, logins: Iterable[str]) -> list[str]:
    """The branch's rules that need a person, when `logins` are the personas and reviewers."""
    is_solo = len({login.casefold() for login in logins}) < 2
    approvals = plural(rules.approvals, "approving review")
    obstacles = (
        (
            rules.approvals > (0 if is_solo else 1),
            f"{approvals} from someone other than the author, so a person will have to approve on "
            "GitHub",
        ),
        (
            rules.code_owners,
            "a code owner's approval, so a merge waits in the inbox until an owner has approved",
        ),
        (
            rules.last_push_approval,
            "an approval of the last push from someone other than its pusher, so each push needs "
            "a new approval on GitHub",
        ),
        (
            rules.resolved_threads,
            "review threads to be resolved. The reviewing agent resolves its own, and a merge "
            "waits in the inbox for the others",
        ),
        (
            rules.signatures,
            "signed commits. A merge waits in the inbox while a commit is unsigned, as those of "
            "the engine are",
        ),
        *(
            (True, f"its rule `{name}` to be met, and a merge waits for it")
            for name in rules.others
        ),
    )
    return [f"{branch} requires {what}." for applies, what in obstacles if applies]


def how_it_merges(rules: Rules, project: Project) -> str:
    """Say how pull requests merge. Raises `UserError` if the repo and its rules share no method."""
    branch = project.default_branch
    if rules.merge_queue:
        return f"Pull requests into {branch} go through its merge queue."
    if method := rules.method_among(project.merge_methods):
        return f"Pull requests into {branch} are merged with the `{method}` method."
    raise UserError(
        f"The repo allows merging by {', '.join(project.merge_methods)}, and the rules of {branch} "
        "allow none of those. Allow one method in both."
    )
