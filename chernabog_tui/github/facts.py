"""What is known of a repository at one moment."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from chernabog_tui.github.checks import Checks
from chernabog_tui.github.model import Comment, Event, Issue, Project, Pull, Review, Rules, same
from chernabog_tui.github.repository import Repository
from chernabog_tui.github.stacks import Below, read_below


@dataclass(frozen=True)
class Details:
    """What a listing doesn't say of an item. An issue has no reviews, checks or rules."""

    events: tuple[Event, ...] = ()
    blocked_by: tuple[Issue, ...] = ()
    """Open and closed."""
    sub_issues: tuple[Issue, ...] = ()
    below: Below | None = None
    comments: tuple[Comment, ...] = ()
    reviews: tuple[Review, ...] = ()
    checks: Checks = Checks()  # noqa: RUF009 (it is frozen)
    rules: Rules = Rules()  # noqa: RUF009
    provisional: bool = False
    """They can change with no change to the item's `updated_at`, so each poll reads them again."""

    @property
    def blockers(self) -> tuple[int, ...]:
        """Those that are open."""
        return tuple(issue.number for issue in self.blocked_by if issue.is_open)

    def last(self, kind: str, name: str) -> Event | None:
        matching = (e for e in reversed(self.events) if e.kind == kind and same(e.name, name))
        return next(matching, None)


@dataclass(frozen=True)
class Facts:
    project: Project
    base_sha: str
    items: Mapping[int, Issue | Pull]
    """Every open item, and the watched ones that are closed."""
    gone: frozenset[int]
    """Watched items that were deleted or transferred."""
    claims: Mapping[str, str]
    """The message of each claim's commit. Empty for those that this engine holds."""
    details: Mapping[int, Details]
    polled_at: float
    """When the poll began: whatever happened before then shows. By the steady clock."""
    faults: Mapping[int, str] = field(default_factory=dict)
    """Why an item can't be read. It has no details, and may be stale or missing in `items`."""

    @cached_property
    def open_issues(self) -> list[Issue]:
        """Oldest first, as are the next two."""
        return [item for item in self._open if isinstance(item, Issue)]

    @cached_property
    def open_pulls(self) -> list[Pull]:
        return [item for item in self._open if isinstance(item, Pull)]

    def issues_labelled(self, names: Iterable[str]) -> list[Issue]:
        found = {i.number: i for name in names for i in self._by_label.get(name.casefold(), ())}
        return [found[number] for number in sorted(found)]

    @cached_property
    def _open(self) -> list[Issue | Pull]:
        return [item for _, item in sorted(self.items.items()) if item.is_open]

    @cached_property
    def _by_label(self) -> dict[str, list[Issue]]:
        index: dict[str, list[Issue]] = {}
        for issue in self.open_issues:
            for label in issue.labels:
                index.setdefault(label.casefold(), []).append(issue)
        return index

    def is_closed(self, number: int) -> bool:
        item = self.items.get(number)
        return number in self.gone or (item is not None and not item.is_open)


async def read_details(github: Repository, item: Issue | Pull) -> Details:
    events = await github.events(item.number)
    if isinstance(item, Issue):
        return Details(
            events,
            blocked_by=await github.blockers(item.number) if item.has_blockers else (),
            sub_issues=await github.sub_issues(item.number) if item.sub_issue_count else (),
            comments=await github.comments(item.number) if item.comment_count else (),
        )
    return Details(
        events,
        comments=await github.comments(item.number),
        reviews=await github.reviews(item.number),
        checks=await github.checks(item.head),
        rules=await github.rules(item.base),
        below=await read_below(github, item) if item.is_open else None,
    )
