"""Decides whether a pull request can be merged, merges it, and updates its branch."""

from enum import StrEnum

from pydantic import BaseModel

from chernabog_tui.rehearsal.server.bare_repo import Signature
from chernabog_tui.rehearsal.server.checks import CheckOutcome
from chernabog_tui.rehearsal.server.records import PullRecord
from chernabog_tui.rehearsal.server.refusal import Refusal
from chernabog_tui.rehearsal.server.repository import HostedRepo
from chernabog_tui.rehearsal.server.requirements import unmet
from chernabog_tui.rehearsal.server.rules import Method
from chernabog_tui.rehearsal.server.site import Account


class MergeState(StrEnum):
    UNKNOWN = "unknown"
    DIRTY = "dirty"
    DRAFT = "draft"
    BLOCKED = "blocked"
    BEHIND = "behind"
    UNSTABLE = "unstable"
    CLEAN = "clean"

    @property
    def mergeable(self) -> bool | None:
        return None if self is MergeState.UNKNOWN else self is not MergeState.DIRTY


_METHOD_NAMES = {
    Method.MERGE: "Merge commits",
    Method.SQUASH: "Squash merges",
    Method.REBASE: "Rebase merges",
}


def merge_state(repo: HostedRepo, pull: PullRecord) -> MergeState:
    delay = repo.site.mergeability_delay
    computing = delay > 0 and repo.site.clock() < pull.probed_at + delay
    if not pull.is_open or pull.probed != pull.span or computing:
        return MergeState.UNKNOWN
    if not repo.bare.merged_tree(*pull.span):
        return MergeState.DIRTY
    if pull.draft:
        return MergeState.DRAFT
    checks = repo.checks.outcomes(pull.head_sha)
    if any(unmet(repo, pull)):
        return MergeState.BLOCKED
    if _must_update(repo, pull):
        return MergeState.BEHIND
    return (
        MergeState.CLEAN if set(checks.values()) <= {CheckOutcome.PASSING} else MergeState.UNSTABLE
    )


class MergeRequest(BaseModel):
    sha: str | None = None
    merge_method: Method = Method.MERGE
    commit_title: str | None = None
    commit_message: str | None = None


def merge(repo: HostedRepo, pull: PullRecord, actor: Account, asked: MergeRequest) -> str:
    """Merge the pull request, and return the new tip of its base."""
    method = asked.merge_method
    if pull.is_open and asked.sha not in (None, pull.head_sha):
        raise Refusal(409, "Head branch was modified. Review and try the merge again.")
    if not pull.is_open or not repo.bare.merged_tree(*pull.span):
        raise Refusal(405, "Pull Request is not mergeable")
    if pull.draft:
        raise Refusal(405, "Pull Request is still a draft")
    if method not in repo.merge_methods:
        raise Refusal(405, f"{_METHOD_NAMES[method]} are not allowed on this repository.")
    if violations := _violations(repo, pull, method):
        if repo.rules_for(pull.base).classic:
            raise Refusal(405, " ".join(violations))
        raise Refusal(405, "\n\n".join(["Repository rule violations found", *violations, ""]))
    if not (sha := merged_commit(repo, pull, actor, asked)):
        raise Refusal(405, "This branch can't be rebased")
    repo.mark_merged(pull, sha, actor)
    repo.move_branch(pull.base, sha, actor)
    return sha


def merged_commit(
    repo: HostedRepo, pull: PullRecord, actor: Account, asked: MergeRequest
) -> str | None:
    """The commit that merging would make the base's tip. None if there is a conflict."""
    if not (tree := repo.bare.merged_tree(*pull.span)):
        return None
    if asked.merge_method is Method.REBASE:
        return _rebase(repo, pull, Signature.of(actor, repo.site.now()))
    if asked.merge_method is Method.SQUASH:
        parents, author = [pull.base_sha], pull.user
        default_title = f"{pull.title} (#{pull.number})"
        default_message = "\n\n".join(f"* {each}" for each in repo.bare.messages(*pull.span))
    else:
        parents, author = list(pull.span), actor
        default_title = f"Merge pull request #{pull.number} from {repo.owner}/{pull.head}"
        default_message = pull.title
    message = default_message if asked.commit_message is None else asked.commit_message
    text = f"{asked.commit_title or default_title}\n\n{message}"
    return repo.bare.commit_tree(tree, parents, text, Signature.of(author, repo.site.now()))


def _rebase(repo: HostedRepo, pull: PullRecord, by: Signature) -> str | None:
    """Copy each commit, unsigned. Merge commits and empty ones are dropped."""
    bare, tip = repo.bare, pull.base_sha
    for commit in map(bare.commit, bare.between(*pull.span)):
        if len(commit.parents) != 1:
            continue
        # Put the tip's tree on the commit's own parent, so that this parent is the merge base.
        before = bare.commit(tip).tree
        stand_in = bare.commit_tree(before, commit.parents, "Tip", by)
        if not (tree := bare.merged_tree(stand_in, commit.sha)):
            return None
        if tree != before:
            tip = bare.commit_tree(
                tree, [tip], commit.message, by, author=commit.author, signed=False
            )
    return tip


def update_branch(
    repo: HostedRepo, pull: PullRecord, actor: Account, expected_head: str | None
) -> None:
    if not pull.is_open:
        raise Refusal(422, "The pull request is closed.")
    if expected_head not in (None, pull.head_sha):
        raise Refusal(422, "expected head sha didn't match current head ref.")
    if not _is_behind(repo, pull):
        raise Refusal(422, "There are no new commits on the base branch.")
    if not (tree := repo.bare.merged_tree(*pull.span)):
        raise Refusal(422, "merge conflict between base and head")
    message = f"Merge branch '{pull.base}' into {pull.head}"
    by = Signature.of(actor, repo.site.now())
    sha = repo.bare.commit_tree(tree, [pull.head_sha, pull.base_sha], message, by)
    repo.move_branch(pull.head, sha, actor)


def _violations(repo: HostedRepo, pull: PullRecord, method: Method) -> list[str]:
    rules = repo.rules_for(pull.base)
    violations = list(unmet(repo, pull))
    if method not in rules.allowed_methods:
        violations.append(f"{_METHOD_NAMES[method]} are not allowed on this branch.")
    if rules.signatures and method is Method.REBASE:
        violations.append("Rebase merges cannot be automatically signed by GitHub.")
    if _must_update(repo, pull):
        violations.append("The head branch is not up to date with the base branch.")
    if rules.merge_queue:
        violations.append("Changes must be made through the merge queue")
    return violations


def _must_update(repo: HostedRepo, pull: PullRecord) -> bool:
    rules = repo.rules_for(pull.base)
    return rules.up_to_date and not rules.merge_queue and _is_behind(repo, pull)


def _is_behind(repo: HostedRepo, pull: PullRecord) -> bool:
    return repo.bare.merge_base(*pull.span) != pull.base_sha
