"""What this machine knows of an item that GitHub can't hold. The names here are stored."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import BaseModel

from chernabog_tui.github.model import Comment, Issue, Review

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
NO_CI = "no-ci"
"""The head on which no check reported within the grace."""
LEAVE_TO_MERGE = "leave-to-merge"
"""The head that a person said to merge."""
EDITS_LEFT_OUT = "edits-left-out"
"""A digest for each time that a person chose not to push what was in the worktree."""
EDITS_KEPT = "edits-kept"
"""The head whose worktree has a person's edits, for the next run to go on from."""
REQUEST = "request"
ADOPTED_BY = "adopted-by"
MERGES_FORGIVEN = "merges-forgiven"
"""How many merges of its base it had when it was last handed over for having too many."""


def digest(issue: Issue) -> str:
    return hashlib.sha256(f"{issue.title}\0{issue.body}".encode()).hexdigest()


def posted(comment: int) -> str:
    return f"posted {comment}"


def verdict(review: int) -> str:
    return f"verdict {review}"


def addressed(objection: int) -> str:
    return f"addressed {objection}"


def clean_merge(head: str) -> str:
    """Holds the head that we made this one from, by merging the base with no conflict."""
    return f"clean-merge {head}"


class Request(BaseModel, frozen=True):
    """A request for a review that GitHub wouldn't take: of the author, or of nobody by name."""

    id: str
    head: str
    reviewer: str | None


@dataclass(frozen=True)
class Memory:
    values: Mapping[str, str]

    def get(self, name: str) -> str:
        return self.values.get(name, "")

    def is_a_writers_word(self, comment: Comment) -> bool:
        """The engine's comments are known by id. They are nobody's word, whatever their login."""
        return comment.by_writer and posted(comment.id) not in self.values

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
