"""Says which of a branch's rules blocks a merge. GitHub says only that one does."""

from chernabog_tui.github.facts import Details
from chernabog_tui.github.model import Pull, Review, ReviewState
from chernabog_tui.text import listed, plural


def unmet_rules(pull: Pull, details: Details) -> list[str]:
    """What the base requires and the facts show to be lacking, each as a phrase."""
    rules, unmet = details.rules, []
    approvals = _approvals(details)
    if len(approvals) < rules.approvals:
        unmet.append(f"{plural(rules.approvals, 'approving review')} (it has {len(approvals)})")
    if rules.resolved_threads and details.open_threads:
        unmet.append(_resolved_threads(details))
    if rules.last_push_approval and all(each.head != pull.head for each in approvals):
        unmet.append(_LAST_PUSH)
    if rules.signatures and details.unsigned_commits:
        unsigned = listed([sha[:7] for sha in details.unsigned_commits])
        unmet.append(f"signed commits (not verified: {unsigned})")
    if rules.code_owners and (pull.requested or pull.teams):
        unmet.append(_CODE_OWNER)
    return unmet


def why_blocked(pull: Pull, details: Details) -> str:
    """The unmet rules, or else those that no fact can tell about."""
    rules = details.rules
    unproven = (
        (rules.code_owners, _CODE_OWNER),
        (rules.last_push_approval, _LAST_PUSH),
        (details.open_threads, _resolved_threads(details)),
        *((True, f"that its rule `{name}` is met") for name in rules.others),
        (details.checks.unreadable and rules.checks, f"the checks {listed(sorted(rules.checks))}"),
    )
    if unmet := unmet_rules(pull, details):
        why = f"{pull.base} requires {', and '.join(unmet)}"
    elif suspects := [phrase for applies, phrase in unproven if applies]:
        why = f"{pull.base} requires {', or '.join(suspects)}"
        if not rules.code_owners and not rules.last_push_approval and not rules.others:
            why = f"a rule of {pull.base} blocks the merge. It may require {', or '.join(suspects)}"
    else:
        why = f"a rule of {pull.base} that this token can't see blocks the merge"
    asked = [*pull.requested, *(f"the team {team}" for team in pull.teams)]
    return f"{why}. A review is asked of {listed(asked)}" if asked else why


_CODE_OWNER = "a code owner's approval"
_LAST_PUSH = "an approval of the last push, from someone other than its pusher"


def _resolved_threads(details: Details) -> str:
    paths = listed(list(dict.fromkeys(details.open_threads)))
    return f"every review thread to be resolved ({len(details.open_threads)} open, in {paths})"


def _approvals(details: Details) -> list[Review]:
    """As GitHub counts them, which knows nothing of the verdicts in the store."""
    verdicts = (r for r in details.reviews if r.by_writer and r.state is not ReviewState.COMMENTED)
    latest = {review.author.casefold(): review for review in verdicts}
    return [review for review in latest.values() if review.state is ReviewState.APPROVED]
