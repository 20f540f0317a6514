"""What this machine knows of an item that GitHub can't hold. The names here are stored."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import BaseModel

from chernabog_tui.github.model import Comment, Review

SHIP = "ship"
"""On an issue: its `auto:ship` is yet to be copied to its pull request."""
VETTED = "vetted"
"""On an issue: the digest of a text that a writer has seen."""
NO_CI = "no-ci"
"""The head on which no check reported within the grace."""
LEAVE_TO_MERGE = "leave-to-merge"
"""The head that a person said to merge."""
REQUEST = "request"


def posted(comment: int) -> str:
    return f"posted {comment}"


def verdict(review: int) -> str:
    return f"verdict {review}"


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

    @property
    def request(self) -> Request | None:
        return Request.model_validate_json(stored) if (stored := self.get(REQUEST)) else None

    @property
    def verdicts(self) -> list[Review]:
        """Reviews that GitHub holds only as comments, or not at all."""
        stored = (value for name, value in self.values.items() if name.startswith("verdict "))
        return [Review.model_validate_json(value) for value in stored]
