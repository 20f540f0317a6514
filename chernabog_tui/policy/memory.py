"""What this machine knows of an item that GitHub can't hold. The names here are stored."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import BaseModel

from chernabog_tui.github.facts import Details
from chernabog_tui.github.model import RETARGETED, Comment, Issue, LineComment, Pull, Review
from chernabog_tui.text import fingerprint, is_sealed

SHIP = "ship"
"""On an issue: its `auto:ship` is yet to be copied to its pull request."""
EPIC = "epic"
"""On an issue: the epic that started it as a task."""
STACKED_ON = "stacked-on"
"""On an issue: the pull request whose branch its own began from."""
STATUS = "status"
"""On an epic: the text that this machine last gave its status comment."""
STATUS_COMMENT = "status-comment"
VETTED = "vetted"
"""On an issue: the digest of a text that a writer has seen."""
GRACE_OVER = "no-ci"
"""The head on which a run has waited out `noCiGrace`."""
FEEDBACK_ROUNDS = "feedback-rounds"
"""How many rounds of feedback the agent has answered."""
EDITS_LEFT_OUT = "edits-left-out"
"""A digest for each time that a person chose not to push what was in the worktree."""
EDITS_KEPT = "edits-kept"
"""The head whose worktree has a person's edits, for the next run to go on from."""
SET_ASIDE_HEAD = "set-aside-head"
"""The head on which feedback was last left to the person."""
TITLE, DESCRIPTION = "title", "description"
"""The fingerprints of a pull request's title and description, as the engine wrote them."""
REQUEST = "request"
ANY_TEXT = "yes"
"""Stands in place of a post's fingerprint, where its edits don't matter or aren't known."""
ADOPTED_BY = "adopted-by"
MERGES_FORGIVEN = "merges-forgiven"
"""How many merges of its base it had when it was last handed over for having too many."""


def digest(issue: Issue) -> str:
    return hashlib.sha256(f"{issue.title}\0{issue.body}".encode()).hexdigest()


def posted(post: int) -> str:
    """Holds the fingerprint of a comment or review of the engine's."""
    return f"posted {post}"


def verdict(review: int) -> str:
    return f"verdict {review}"


def reviewed_base(review: int) -> str:
    """Holds the base against which this machine gave that review."""
    return f"reviewed-base {review}"


def asked(login: str) -> str:
    """This machine has asked that login or team for a review."""
    return f"asked {login.lower()}"


def addressed(post: int) -> str:
    """Holds the fingerprint that the post had when the agent was done with it."""
    return f"addressed {post}"


def set_aside(post: int) -> str:
    """Holds why the agent changed nothing for that post, and left it to the person."""
    return f"set-aside {post}"


def settled(concern: str) -> str:
    """The person has seen this, and said to merge."""
    return f"settled {concern}"


def clean_merge(head: str) -> str:
    """Holds the head that we made this one from, by merging the base with no conflict."""
    return f"clean-merge {head}"


class Request(BaseModel, frozen=True):
    """A request for a review that GitHub wouldn't take: of the author, or of nobody by name."""

    id: str
    head: str
    reviewer: str | None
    base: str | None = None

    def is_for(self, pull: Pull, details: Details) -> bool:
        if self.base is None:
            return self.head == pull.head and all(e.kind != RETARGETED for e in details.events)
        return (self.head, self.base) == (pull.head, pull.base)


@dataclass(frozen=True)
class Memory:
    values: Mapping[str, str]

    def get(self, name: str) -> str:
        return self.values.get(name, "")

    def is_a_writers_word(self, post: Comment | Review) -> bool:
        """An engine's posts are nobody's word, whatever their login, until a person edits them."""
        return post.by_writer and not post.by_bot and not self.is_an_engines(post)

    def is_an_engines(self, post: Comment | Review) -> bool:
        if is_sealed(post.body) or self.get(posted(post.id)) in (ANY_TEXT, fingerprint(post.body)):
            return True
        review = post.review if isinstance(post, LineComment) else None
        return review is not None and self.get(posted(review)) == ANY_TEXT

    def is_addressed(self, post: Comment | Review) -> bool:
        return self.get(addressed(post.id)) in (ANY_TEXT, fingerprint(post.body))

    def is_settled(self, concern: str) -> bool:
        return settled(concern) in self.values

    def heads_like(self, head: str) -> list[str]:
        """This head, and those from which it differs only by our own clean merges of the base."""
        heads = [head]
        while earlier := self.get(clean_merge(heads[-1])):
            heads.append(earlier)
        return heads

    @property
    def request(self) -> Request | None:
        return Request.model_validate_json(stored) if (stored := self.get(REQUEST)) else None

    @property
    def verdicts(self) -> list[Review]:
        """Reviews that GitHub holds only as comments, or not at all."""
        stored = (value for name, value in self.values.items() if name.startswith("verdict "))
        return [Review.model_validate_json(value) for value in stored]
