"""What GitHub says, in the project's own types."""

from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

Json = Mapping[str, Any]


class Fact(BaseModel):
    model_config = ConfigDict(frozen=True)


def same(one: str | None, other: str | None) -> bool:
    """GitHub compares logins, labels and repository names without regard to case."""
    return one is not None and other is not None and one.casefold() == other.casefold()


def _login(user: Json | None) -> str:
    return str(user["login"]) if user else "ghost"


def _time(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()


class User(Fact):
    login: str
    id: int

    @property
    def email(self) -> str:
        return f"{self.id}+{self.login}@users.noreply.github.com"


class Project(Fact):
    """The repository itself."""

    name: str
    url: str
    clone_url: str
    default_branch: str
    can_push: bool
    merge_method: str
    open_items: int = 0

    @classmethod
    def read(cls, data: Json) -> Self:
        allowed = {
            "squash": data.get("allow_squash_merge", True),
            "merge": data.get("allow_merge_commit", True),
        }
        return cls(
            name=data["full_name"],
            url=data["html_url"],
            clone_url=data["clone_url"],
            default_branch=data["default_branch"],
            can_push=data.get("permissions", {}).get("push", False),
            merge_method=next((method for method, ok in allowed.items() if ok), "rebase"),
            open_items=data["open_issues_count"],
        )


class Remark(Fact):
    """Something that someone did or said on an item."""

    id: int
    author: str
    at: float
    by_writer: bool = False


class Event(Remark):
    kind: str
    """`labeled`, `unlabeled` or `review_requested`."""
    name: str
    """The label, or the reviewer's login."""

    @classmethod
    def read(cls, data: Json) -> Self | None:
        if data["event"] in ("labeled", "unlabeled"):
            name, author = data["label"]["name"], data["actor"]
        elif data["event"] == "review_requested" and data.get("requested_reviewer"):
            name = _login(data["requested_reviewer"])
            author = data.get("review_requester") or data["actor"]
        else:
            return None
        at = _time(data["created_at"])
        return cls(id=data["id"], author=_login(author), at=at, kind=data["event"], name=name)


class Comment(Remark):
    body: str

    @classmethod
    def read(cls, data: Json) -> Self:
        at = _time(data["created_at"])
        return cls(id=data["id"], author=_login(data["user"]), at=at, body=data.get("body") or "")


class ReviewState(StrEnum):
    APPROVED = "APPROVED"
    CHANGES_REQUESTED = "CHANGES_REQUESTED"
    COMMENTED = "COMMENTED"
    DISMISSED = "DISMISSED"


class Review(Remark):
    state: ReviewState
    head: str
    body: str

    @classmethod
    def read(cls, data: Json) -> Self | None:
        if data["state"] == "PENDING":
            return None
        return cls(
            id=data["id"],
            author=_login(data["user"]),
            at=_time(data["submitted_at"]),
            state=data["state"],
            head=data["commit_id"] or "",
            body=data["body"] or "",
        )


class Item(Fact):
    """What issues and pull requests have in common."""

    number: int
    title: str
    body: str
    author: str
    labels: tuple[str, ...]
    url: str
    is_open: bool
    updated_at: float
    closed_at: float | None = None

    def has_label(self, *names: str) -> bool:
        return any(same(label, name) for label in self.labels for name in names)


def _item(data: Json) -> dict[str, Any]:
    return {
        "number": data["number"],
        "title": data["title"],
        "body": data.get("body") or "",
        "author": _login(data["user"]),
        "labels": [label["name"] for label in data["labels"]],
        "url": data["html_url"],
        "is_open": data["state"] == "open",
        "updated_at": _time(data["updated_at"]),
        "closed_at": data["closed_at"] and _time(data["closed_at"]),
    }


class Issue(Item):
    id: int = 0
    """What links to it take, in place of its number."""
    repo: str = ""
    """A sub-issue or a blocker can be another repository's."""
    sub_issue_count: int | None = 0
    """None on a server that has no sub-issues."""
    is_pull: bool = False
    """GitHub lists pull requests among the issues."""
    has_blockers: bool = False
    comment_count: int = 0
    picked_by: tuple[str, ...] = ()
    """The labels that a trigger looked for, if that is how it found this issue."""
    queued: Event | None = None
    """Who applied one of those, and when."""

    @classmethod
    def read(cls, data: Json) -> Self:
        blockers = (data.get("issue_dependencies_summary") or {}).get("total_blocked_by", 0)
        return cls(
            **_item(data),
            id=data["id"],
            repo=data["repository_url"].rpartition("/repos/")[2],
            sub_issue_count=(data.get("sub_issues_summary") or {}).get("total"),
            is_pull="pull_request" in data,
            has_blockers=blockers > 0,
            comment_count=data["comments"],
        )


class Pull(Item):
    head: str
    """The SHA at the tip of its branch."""
    branch: str
    base: str
    from_fork: bool
    draft: bool
    merged: bool
    mergeable_state: str
    requested: tuple[str, ...]
    """The logins whose review is asked for."""
    merge_commit: str | None = None
    """What its merge put on its base."""

    @property
    def conflicts(self) -> bool:
        return self.mergeable_state == "dirty"

    @classmethod
    def read(cls, data: Json) -> Self:
        head, base = data["head"], data["base"]
        return cls(
            **_item(data),
            head=head["sha"],
            branch=head["ref"],
            base=base["ref"],
            from_fork=not head["repo"] or head["repo"]["id"] != base["repo"]["id"],
            draft=data.get("draft", False),
            merged=bool(data["merged_at"]),
            mergeable_state=data.get("mergeable_state", "unknown"),
            requested=tuple(_login(user) for user in data.get("requested_reviewers") or ()),
            merge_commit=data.get("merge_commit_sha") if data["merged_at"] else None,
        )


class Rules(Fact):
    """What a branch asks of a pull request, as far as a token may see."""

    checks: frozenset[str] = frozenset()
    approvals: int = 0
    merge_queue: bool = False


class LineComment(Fact):
    path: str
    line: int
    body: str
