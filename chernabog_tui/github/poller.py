"""Keeps a repository's facts current with conditional requests, which cost no quota."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from chernabog_tui.clock import Clock
from chernabog_tui.github.checks import Checks
from chernabog_tui.github.model import Comment, Event, Issue, Project, Pull, Review, Rules, same
from chernabog_tui.github.repository import Repository, tolerating
from chernabog_tui.github.stacks import Below, read_below

CLAIMS = "chernabog/claims/"
SWEEP_SECONDS = 600
OVERLAP_SECONDS = 120
"""How late a change may turn up in the list of changes."""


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
    """The message of each claim's commit."""
    details: Mapping[int, Details]
    polled_at: float
    """When the poll began: whatever happened before then shows."""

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


class Poller:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._listed: dict[int, Issue] = {}
        self._pulls: dict[int, Pull] = {}
        self._details: dict[int, Details] = {}
        self._messages: dict[str, str] = {}
        self._project: Project | None = None
        self._swept_at: float | None = None
        self._seen_until = 0.0

    async def poll(
        self, github: Repository, watched: Collection[int], detailed: Collection[int]
    ) -> Facts:
        """`watched` items stay known when they close. `detailed` ones come with their details."""
        began = self._clock()
        if not self._project or self._swept_at is None or began - self._swept_at >= SWEEP_SECONDS:
            self._project = await github.project()
            await self._sweep(github)
            self._swept_at = began
        project = self._project
        await self._follow_changes(github)
        gone = {n for n in set(watched) - self._listed.keys() if not await self.look_up(github, n)}
        families = await self._follow_families(github, watched)
        watched, detailed = {*watched, *families}, {*detailed, *families}
        for number in [n for n, i in self._listed.items() if not i.is_open and n not in watched]:
            self._drop(number)
        # CI, mergeability, links and a linked issue's closing move no item's `updated_at`.
        for number in list(self._details):
            listed = self._listed[number]
            volatile = listed.is_pull or listed.has_blockers or listed.sub_issue_count
            if number not in detailed or (volatile and listed.is_open):
                self._outdate(number)
        for number, listed in self._listed.items():
            if listed.is_pull and number not in self._pulls:
                self._pulls[number] = await github.pull(number)
        facts = Facts(
            project=project,
            base_sha=await github.branch_head(project.default_branch),
            items={**self._listed, **self._pulls},
            gone=frozenset(gone),
            claims=await self._claims(github),
            details={},
            polled_at=began,
        )
        return await self.add_details(github, facts, detailed)

    async def add_details(
        self, github: Repository, facts: Facts, numbers: Collection[int]
    ) -> Facts:
        missing = [n for n in numbers if n in facts.items and n not in self._details]
        found = await asyncio.gather(
            *(read_details(github, facts.items[number]) for number in missing),
            return_exceptions=True,
        )
        for number, details in zip(missing, found, strict=True):
            if isinstance(details, BaseException):
                self._swept_at = None  # the item may have been deleted
                raise details
            self._details[number] = details
        return replace(facts, details=dict(self._details))

    async def _sweep(self, github: Repository) -> None:
        """Read every open item. After the first time, this is to notice deletions."""
        seen = set()
        self._details.clear()  # who has write access changes with no word on any item
        async for page in github.open_issues():
            self._seen_until = self._seen_until or page.served_at
            for issue in page.value:
                seen.add(issue.number)
                self._note(issue)
        for number in self._listed.keys() - seen:  # pages shift while they are read
            await self.look_up(github, number)

    async def _follow_changes(self, github: Repository) -> None:
        served_at = None
        async for page in github.recently_changed():
            served_at = served_at or page.served_at
            for issue in page.value:
                self._note(issue)
                # Times are in whole seconds, so a change and its undoing can look like neither.
                if issue.updated_at >= self._seen_until - 1:
                    self._outdate(issue.number)
            if page.value and page.value[-1].updated_at < self._seen_until - OVERLAP_SECONDS:
                break
        self._seen_until = served_at or self._seen_until

    async def _follow_families(self, github: Repository, watched: Collection[int]) -> set[int]:
        """Read the sub-issues of watched issues afresh. Returns them and their parents."""
        found = set()
        for parent in [self._listed[number] for number in watched if number in self._listed]:
            if parent.is_open and parent.sub_issue_count:
                found.add(parent.number)
                with tolerating(404, 410):  # the next sweep finds that it is gone
                    for child in await github.sub_issues(parent.number):
                        if same(child.repo, parent.repo):
                            self._note(child)
                            found.add(child.number)
        return found

    async def look_up(self, github: Repository, number: int) -> bool:
        """Read one item afresh. False if it is gone."""
        with tolerating(404, 410):
            issue = await github.issue(number)
            if issue.number == number:  # a transfer redirects to another number
                self._note(issue)
                return True
        self._drop(number)
        return False

    async def _claims(self, github: Repository) -> dict[str, str]:
        refs = await github.refs_under(CLAIMS)
        self._messages = {
            sha: self._messages.get(sha) or await github.commit_message(sha)
            for sha in refs.values()
        }
        return {name: self._messages[sha] for name, sha in refs.items()}

    def _note(self, issue: Issue) -> None:
        if self._listed.get(issue.number) != issue:
            self._listed[issue.number] = issue
            self._outdate(issue.number)

    def _outdate(self, number: int) -> None:
        self._pulls.pop(number, None)
        self._details.pop(number, None)

    def _drop(self, number: int) -> None:
        self._listed.pop(number, None)
        self._outdate(number)
