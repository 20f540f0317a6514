"""Requests for changes, in all the forms that they take, and which of them still stand."""

from dataclasses import dataclass

from chernabog_tui.github.facts import Details
from chernabog_tui.github.model import Comment, Pull, Review, ReviewState, same
from chernabog_tui.policy import branches, memory
from chernabog_tui.policy.memory import Memory
from chernabog_tui.text import without_markers

PERSON = "(you)"
"""The author of a verdict given in the inbox. No login can be spelled like this."""


@dataclass(frozen=True)
class Objection:
    id: int
    author: str
    at: float
    head: str
    """What was objected to. A plain comment names none."""
    body: str
    informal: bool
    """A person's comment or rejection, which no later approval on GitHub will lift."""


def reviews_of(details: Details, known: Memory) -> tuple[Review, ...]:
    """GitHub's reviews and those that only the store has the verdict of, oldest first."""
    by_id = {review.id: review for review in (*details.reviews, *known.verdicts)}
    return tuple(sorted(by_id.values(), key=lambda review: review.at))


def decisive_reviews(details: Details, known: Memory) -> list[Review]:
    """Writers' approvals, requests for changes and dismissed reviews, oldest first."""
    reviews = reviews_of(details, known)
    return [each for each in reviews if each.by_writer and each.state is not ReviewState.COMMENTED]


def latest_of_each(details: Details, known: Memory) -> list[Review]:
    return list({r.author.casefold(): r for r in decisive_reviews(details, known)}.values())


def objections(pull: Pull, details: Details, known: Memory) -> list[Objection]:
    """All that there have been, oldest first."""
    found = [
        Objection(r.id, r.author, r.at, r.head, r.body, informal=r.author == PERSON)
        for r in decisive_reviews(details, known)
        if r.state is ReviewState.CHANGES_REQUESTED
    ]
    if known.request is not None:
        # A lone maintainer can't request changes under their own login: any word of theirs does.
        ours = {review.id for review in known.verdicts}
        remarks: tuple[tuple[Comment | Review, str], ...] = (
            *((c, "") for c in details.comments if known.is_a_writers_word(c)),
            *((r, r.head) for r in details.reviews if r.id not in ours),
        )
        found += (
            Objection(remark.id, remark.author, remark.at, head, remark.body, informal=True)
            for remark, head in remarks
            if same(remark.author, pull.author)
        )
    return sorted(found, key=lambda each: each.at)


def has_spoken(pull: Pull, details: Details, known: Memory) -> bool:
    """Whether a person has had a say that GitHub ignores. The merge then takes their word.

    Beside a reviewer, a comment under the author's login may be another machine's. One with no
    marker is surely not, and erring costs only a key in the inbox.
    """
    unmarked = (c for c in details.comments if c.body == without_markers(c.body))
    return any(each.informal for each in objections(pull, details, known)) or (
        branches.is_automatic(pull)
        and any(same(c.author, pull.author) and known.is_a_writers_word(c) for c in unmarked)
    )


def unaddressed(pull: Pull, details: Details, known: Memory) -> list[Objection]:
    """Those that no run has dealt with, even if the head has moved since."""
    latest = {review.id for review in latest_of_each(details, known)}

    def stands(objection: Objection) -> bool:
        if known.get(memory.addressed(objection.id)):
            return False
        if objection.informal:
            return True
        # Being asked again tells every machine, not just the one that did the work.
        asked_again = any(same(login, objection.author) for login in pull.requested)
        return objection.id in latest and not asked_again

    return list(filter(stands, objections(pull, details, known)))
