"""Works out which branch rule blocks a merge. GitHub says only that some rule does."""

from collections.abc import Iterator

from chernabog_tui.github.facts import Details
from chernabog_tui.github.model import Pull, Review, ReviewState
from chernabog_tui.text import listed, plural

_CODE_OWNER = "a code owner's approval"
_LAST_PUSH = "an approval of the last push, from someone other than its pusher"


def unmet_rules(pull: Pull, details: Details) -> list[str]:
    """The base's requirements that are known to be unmet, each as a phrase."""
    rules, unmet = details.rules, []
    approvals = _github_approvals(details)
    if len(approvals) < rules.approvals:
        unmet.append(f"{plural(rules.approvals, 'approving review')} (it has {len(approvals)})")
    if rules.resolved_threads and details.open_threads:
        unmet.append(_threads_phrase(details))
    if rules.last_push_approval and all(each.head != pull.head for each in approvals):
        unmet.append(_LAST_PUSH)
    if rules.signatures and details.unsigned_commits:
        unsigned = listed([sha[:7] for sha in details.unsigned_commits])
        unmet.append(f"signed commits (not verified: {unsigned})")
    if rules.code_owners and (pull.requested or pull.teams):
        unmet.append(_CODE_OWNER)
    return unmet


def why_blocked(pull: Pull, details: Details) -> str:
    """Why GitHub blocks the merge: the unmet rules, or else the rules that may be unmet."""
    rules = details.rules
    suspects = ", or ".join(_possibly_unmet_rules(details))
    if unmet := unmet_rules(pull, details):
        why = f"{pull.base} requires {', and '.join(unmet)}"
    elif rules.code_owners or rules.last_push_approval or rules.others:
        why = f"{pull.base} requires {suspects}"
    elif suspects:
        why = f"a rule of {pull.base} blocks the merge. It may require {suspects}"
    else:
        why = f"a rule of {pull.base} that this token can't see blocks the merge"
    asked = [*pull.requested, *(f"the team {team}" for team in pull.teams)]
    return f"{why}. A review is asked of {listed(asked)}" if asked else why


def _possibly_unmet_rules(details: Details) -> Iterator[str]:
    """The requirements that may block the merge, though the facts can't prove it."""
    rules = details.rules
    if rules.code_owners:
        yield _CODE_OWNER
    if rules.last_push_approval:
        yield _LAST_PUSH
    if details.open_threads:
        yield _threads_phrase(details)
    yield from (f"that its rule `{name}` is met" for name in rules.others)
    if details.checks.unreadable and rules.checks:
        yield f"the checks {listed(sorted(rules.checks))}"


def _threads_phrase(details: Details) -> str:
    paths = listed(list(dict.fromkeys(details.open_threads)))
    return f"every review thread to be resolved ({len(details.open_threads)} open, in {paths})"


def _github_approvals(details: Details) -> list[Review]:
    """The approvals as GitHub counts them, without the verdicts that are only in the store."""
    verdicts = (r for r in details.reviews if r.by_writer and r.state is not ReviewState.COMMENTED)
    latest = {review.author.casefold(): review for review in verdicts}
    return [review for review in latest.values() if review.state is ReviewState.APPROVED]
