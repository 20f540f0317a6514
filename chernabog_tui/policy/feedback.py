"""What writers have said on a pull request, in any form, and which of it is still open."""

from collections.abc import Iterable
from dataclasses import dataclass

from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.github.facts import Details
from chernabog_tui.github.model import (
    DISMISSED,
    Comment,
    LineComment,
    Pull,
    Review,
    ReviewState,
    same,
)
from chernabog_tui.policy import memory
from chernabog_tui.policy.memory import Memory
from chernabog_tui.policy.reviews import PERSON, decisive_reviews, is_advice, latest_of_each
from chernabog_tui.text import fingerprint

Post = Comment | Review
"""A plain comment, a line comment or a review."""


@dataclass(frozen=True)
class OpenFeedback:
    """Each is oldest first."""

    words: tuple[Post, ...]
    """All that writers have said and not taken back."""
    unsettled: tuple[Post, ...]
    """Those words that the person has yet to settle. They hold an automatic merge."""
    unanswered: tuple[Post, ...]
    """Those words, and agents' requests for changes, that have yet to reach the author agent."""
    opposition: tuple[Review, ...]
    """The requests for changes that stand on GitHub."""
    set_aside: tuple[Review, ...]
    """The requests for changes that the agent has left for the person to weigh."""
    advice: tuple[Post, ...]
    """What bots say of lines of the diff, and all that those in `reviewBots` say."""


def key_of(post: Post) -> str:
    """Changes when the post is edited, since its words are new then."""
    return f"post {post.id} {fingerprint(post.body)}"


def requests_changes(post: Post) -> bool:
    return isinstance(post, Review) and post.state is ReviewState.CHANGES_REQUESTED


def is_formal(post: Post) -> bool:
    """Whether it is a request for changes on GitHub, and not one given in the inbox."""
    return requests_changes(post) and post.author != PERSON


def open_feedback(pull: Pull, details: Details, known: Memory, config: RepoConfig) -> OpenFeedback:
    opposition = [
        review
        for review in latest_of_each(details, known, config)
        if requests_changes(review) and review.author != PERSON
    ]
    words = writers_words(details, known, config)
    unsettled = [post for post in words if not known.is_settled(key_of(post))]
    open_posts = _in_order({post.id: post for post in (*opposition, *unsettled)}.values())

    def is_answered(post: Post) -> bool:
        elsewhere = (
            isinstance(post, Review)
            and post in opposition
            and _was_answered_elsewhere(post, pull, details, known)
        )
        return elsewhere or known.is_addressed(post) or known.is_settled(key_of(post))

    reviews = (post for post in (*words, *opposition) if isinstance(post, Review))
    requests = {review.id: review for review in reviews if requests_changes(review)}.values()
    return OpenFeedback(
        words=tuple(words),
        unsettled=tuple(unsettled),
        unanswered=tuple(post for post in open_posts if not is_answered(post)),
        opposition=tuple(opposition),
        set_aside=tuple(each for each in requests if known.get(memory.set_aside(each.id))),
        advice=tuple(advice(details, config)),
    )


def _was_answered_elsewhere(request: Review, pull: Pull, details: Details, known: Memory) -> bool:
    """Whether another machine, or a person, has pushed a fix and asked for a new review.

    A push alone can ask again, as GitHub does so for code owners in the name of the author.
    """
    if request.head == pull.head or not any(same(r, request.author) for r in pull.requested):
        return False
    asking = details.last("review_requested", request.author)
    replied = any(c.at >= request.at and known.is_an_engines(c) for c in details.comments)
    return replied or (asking is not None and not same(asking.author, pull.author))


def writers_words(details: Details, known: Memory, config: RepoConfig) -> list[Post]:
    """All that people with write access have said and not taken back, oldest first."""
    in_inbox = [each for each in known.verdicts if each.author == PERSON]
    posts: list[Post] = [*details.comments, *details.line_comments, *details.reviews, *in_inbox]
    posts += (
        Comment(**event.model_dump(), body=f"(on dismissing a review) {event.name}")
        for event in details.events
        if event.kind == DISMISSED and event.name.strip()
    )
    withdrawn = _withdrawn(details, known, config)
    return _in_order(
        post
        for post in posts
        if known.is_a_writers_word(post)
        and (post.body.strip() or requests_changes(post))
        and not is_advice(post, config)
        and post.id not in withdrawn
    )


def advice(details: Details, config: RepoConfig) -> list[Post]:
    lines = (each for each in details.line_comments if not each.outdated)
    posts: list[Post] = [*details.comments, *lines, *details.reviews]
    return _in_order(
        post
        for post in posts
        if post.body.strip()
        and (is_advice(post, config) or (post.by_bot and isinstance(post, LineComment)))
    )


def _withdrawn(details: Details, known: Memory, config: RepoConfig) -> set[int]:
    """A writer who approves takes back their request for changes, and its line comments.

    An agent's approval under the same login takes back nothing.
    """
    on_github = decisive_reviews(details, Memory({}), config)
    reviews = [review for review in on_github if known.is_a_writers_word(review)]
    withdrawn = set()
    for index, request in enumerate(reviews):
        later = (each for each in reviews[index + 1 :] if same(each.author, request.author))
        approvals = [each.at for each in later if each.state is ReviewState.APPROVED]
        if requests_changes(request) and approvals:
            withdrawn.add(request.id)
            withdrawn.update(
                each.id
                for each in details.line_comments
                if same(each.author, request.author)
                and (each.review == request.id or (each.at, each.id) < (request.at, request.id))
                and each.edited_at <= approvals[-1]
            )
    return withdrawn


def _in_order(posts: Iterable[Post]) -> list[Post]:
    return sorted(posts, key=lambda post: (post.at, post.id))
