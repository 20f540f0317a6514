"""Keeps a repository's facts current with conditional requests, which cost no quota."""

import asyncio
from collections.abc import Awaitable, Collection, Iterable
from dataclasses import replace

from chernabog_tui.clock import Clock
from chernabog_tui.github.facts import Details, Facts, read_details
from chernabog_tui.github.model import Issue, Project, Pull, same
from chernabog_tui.github.repository import Repository, tolerating

CLAIMS = "chernabog/claims/"
SWEEP_SECONDS = 600
OVERLAP_SECONDS = 120
"""How late a change may turn up in the list of changes."""


class Poller:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._listed: dict[int, Issue] = {}
        self._pulls: dict[int, Pull] = {}
        self._details: dict[int, Details] = {}
        self._messages: dict[str, str] = {}
        self._claims: dict[str, str] = {}
        self._project: Project | None = None
        self._swept_at: float | None = None
        self._seen_until = 0.0
        self._base_sha = self._swept_sha = ""
        self._overtaken: set[int] = set()
        """The pull requests that were read before the default branch last moved."""
        self._unlisted: int | None = None
        """How many more open items GitHub counted than it listed. Its count can be off for good."""
        self._stirred = True
        """An item has changed since the claims were read."""

    async def poll(
        self,
        github: Repository,
        watched: Collection[int],
        detailed: Collection[int],
        held: Collection[str] = (),
    ) -> Facts:
        """`watched` items stay known when they close. `detailed` ones come with their details.

        `held` are the claims that this engine has.
        """
        began = self._clock()
        if not self._project or self._swept_at is None or began - self._swept_at >= SWEEP_SECONDS:
            self._project = await github.project()
            await self._sweep(github, self._project.open_items, detailed)
            self._swept_at = began
        project = self._project
        await self._follow_changes(github)
        gone = {n for n in set(watched) - self._listed.keys() if not await self.look_up(github, n)}
        families = await self._follow_families(github, watched)
        watched, detailed = {*watched, *families}, {*detailed, *families}
        for number in [n for n, i in self._listed.items() if not i.is_open and n not in watched]:
            self._drop(number)
        for number in list(self._details):
            if number not in detailed:
                self._outdate(number)
        base_sha = await github.branch_head(project.default_branch)
        if base_sha != self._base_sha:
            self._base_sha, self._overtaken = base_sha, set(self._pulls)
        await self._follow_unstamped(github, detailed, project.default_branch)
        for number, listed in self._listed.items():
            if listed.is_pull and number not in self._pulls:
                self._pulls[number] = await github.pull(number)
        facts = Facts(
            project=project,
            base_sha=base_sha,
            items={**self._listed, **self._pulls},
            gone=frozenset(gone),
            claims=await self._read_claims(github, held),
            details={},
            polled_at=began,
        )
        return await self.add_details(github, facts, detailed)

    async def add_details(
        self, github: Repository, facts: Facts, numbers: Collection[int]
    ) -> Facts:
        async def read(number: int) -> None:
            self._details[number] = await read_details(github, facts.items[number])

        await self._each(
            read(n) for n in set(numbers) if n in facts.items and n not in self._details
        )
        return replace(facts, details=dict(self._details))

    async def _follow_unstamped(
        self, github: Repository, detailed: Collection[int], default_branch: str
    ) -> None:
        """CI, mergeability, links and a linked issue's closing move no item's `updated_at`."""

        async def follow(pull: Pull) -> None:
            known = self._details.get(pull.number)
            if (
                pull.number in self._overtaken
                or pull.base != default_branch
                or pull.mergeable_state == "unknown"
                or (known and (known.below or await github.checks(pull.head) != known.checks))
            ):
                self._outdate(pull.number)

        for issue in [self._listed[number] for number in self._details]:
            if issue.is_open and (issue.has_blockers or issue.sub_issue_count):
                self._outdate(issue.number)
        pulls = [self._pulls[number] for number in detailed if number in self._pulls]
        await self._each(follow(pull) for pull in pulls if pull.is_open)

    async def _each(self, reads: Iterable[Awaitable[None]]) -> None:
        for outcome in await asyncio.gather(*reads, return_exceptions=True):
            if isinstance(outcome, BaseException):
                self._swept_at = self._unlisted = None  # the item may have been deleted
                raise outcome

    async def _sweep(self, github: Repository, counted: int, detailed: Collection[int]) -> None:
        """Find what the list of changes leaves out: deletions, links, rules and write access.

        One closed issue shifts every later page of the open ones, and each changed page costs
        quota. So they are all read only when their number doesn't add up.
        """
        tasks = {task.number for each in self._details.values() for task in each.sub_issues}
        self._details.clear()
        if self._swept_sha != self._base_sha:  # mergeability can lag behind a push to the base
            self._swept_sha, self._overtaken = self._base_sha, set(self._pulls)
        if self._unlisted is not None:
            await self._follow_changes(github)
        if counted - self._count_open() != self._unlisted:
            await self._read_all(github)
            self._unlisted = counted - self._count_open()
        else:
            for number in (self._listed.keys() & detailed) - tasks:  # those are read at each poll
                if self._listed[number].is_open and not self._listed[number].is_pull:
                    await self.look_up(github, number)

    def _count_open(self) -> int:
        return sum(issue.is_open for issue in self._listed.values())

    async def _read_all(self, github: Repository) -> None:
        seen = set()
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

    async def _read_claims(self, github: Repository, held: Collection[str]) -> dict[str, str]:
        """Our own renewals would cost quota to see. Another's claim comes with an item's change."""
        if self._stirred or not held or self._claims.keys() != set(held):
            refs = await github.refs_under(CLAIMS)
            self._messages = {
                sha: self._messages.get(sha) or await github.commit_message(sha)
                for name, sha in refs.items()
                if name not in held
            }
            self._claims = {name: self._messages.get(sha, "") for name, sha in refs.items()}
            self._stirred = False
        return self._claims

    def _note(self, issue: Issue) -> None:
        if self._listed.get(issue.number) != issue:
            self._listed[issue.number] = issue
            self._stirred |= issue.is_open
            self._outdate(issue.number)

    def _outdate(self, number: int) -> None:
        self._pulls.pop(number, None)
        self._overtaken.discard(number)
        self._details.pop(number, None)

    def _drop(self, number: int) -> None:
        self._listed.pop(number, None)
        self._outdate(number)
