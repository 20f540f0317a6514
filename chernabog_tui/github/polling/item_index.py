"""A repository's issues and pull requests as its lists of issues show them, kept current."""

from collections.abc import Callable

from chernabog_tui.github.http.connection import GitHubError
from chernabog_tui.github.model import Issue, same
from chernabog_tui.github.polling import listings
from chernabog_tui.github.polling.item_faults import ItemFaults
from chernabog_tui.github.polling.listings import OddEntry
from chernabog_tui.github.repository import Repository

OVERLAP_SECONDS = 120
"""How late a change may turn up in the list of changes."""


class ItemIndex:
    def __init__(self, faults: ItemFaults, on_change: Callable[[int], None]) -> None:
        self.items: dict[int, Issue] = {}
        self.repo_name = ""
        """What the last list called the repository."""
        self.changes = 0
        """Goes up with each change to an item that is or was open."""
        self.problem = ""
        """Why an entry was left out that doesn't say which item it is."""
        self._faults = faults
        self._on_change = on_change
        self._seen_until = 0.0
        self._odd: set[int] = set()
        """Open items whose last entry couldn't be read."""
        self._unchecked: set[int] = set()
        """Those of them that are yet to be looked up by themselves."""
        self._missing: set[int] = set()
        """Items that answer 404 though the open ones still add up."""
        self._last_page: tuple[str | None, int] = None, 0
        """The URL of the last page of open items unless it is the first, and how many precede."""
        self._unlisted = 0
        """How far GitHub's count was from ours when all were last read."""
        self._counted_at_change = 0

    async def refresh(self, github: Repository) -> None:
        await (self._follow_changes(github) if self._seen_until else self._read_all(github))
        for number in list(self._unchecked):
            await self.look_up(github, number)
            self._unchecked.discard(number)

    async def find_deletions(self, github: Repository) -> None:
        """Find what the list of changes leaves out: deleted and transferred items.

        One closed issue shifts every later page of the open ones, and each changed page costs
        quota. So only the last page is read, and the others when the number doesn't add up.
        """
        url, count = self._last_page
        url = url or listings.open_items_path(github)
        if self._counted_at_change == self.changes and await github.connection.is_unchanged(url):
            return
        is_past_the_end = False
        async for page in listings.item_pages(github, url):
            is_past_the_end = count > 0 and not page.value
            count += len(page.value)
            if page.next:
                self._last_page = page.next, count
        if is_past_the_end or count - self._count_open() != self._unlisted:
            await self._read_all(github)
        self._counted_at_change = self.changes

    async def look_up(self, github: Repository, number: int) -> None:
        """Read one item afresh. A 404 means that it is gone only if GitHub no longer lists it."""
        was_open = number in self._odd or (number in self.items and self.items[number].is_open)
        if await self._read_one(github, number, is_listed=was_open):
            self._missing.discard(number)
        elif was_open and number not in self._missing:
            await self.find_deletions(github)
            self._missing.add(number)

    def note(self, issue: Issue) -> None:
        known = self.items.get(issue.number)
        if known != issue:
            self.items[issue.number] = issue
            self.changes += issue.is_open or (known is not None and known.is_open)
            self._faults.clear(issue.number)
            self._on_change(issue.number)

    def drop(self, number: int) -> None:
        self.items.pop(number, None)
        self._odd.discard(number)
        self._missing.discard(number)
        self._faults.clear(number)
        self._on_change(number)

    async def _read_one(self, github: Repository, number: int, *, is_listed: bool) -> bool:
        """False if it got a fault."""
        self._faults.clear(number)
        with self._faults.isolating(number):
            try:
                issue = await github.issue(number)
            except GitHubError as error:
                if error.status != 410 and (error.status != 404 or is_listed):
                    raise
                self.drop(number)
                return True
            # A transfer redirects to another repository.
            if issue.number == number and same(issue.repo, self.repo_name or issue.repo):
                self.note(issue)
            else:
                self.drop(number)
        return number not in self._faults

    def _count_open(self) -> int:
        unread = self._odd - self.items.keys()
        return len(unread) + sum(issue.is_open for issue in self.items.values())

    async def _read_all(self, github: Repository) -> None:
        seen: set[int | None] = set()
        last_page: tuple[str | None, int] = None, 0
        count, began = 0, 0.0
        self.problem = ""
        async for page in listings.item_pages(github, listings.open_items_path(github)):
            began = began or page.served_at
            count += len(page.value)
            if page.next:
                last_page = page.next, count
            for entry in page.value:
                seen.add(entry.number)
                self._take(entry)
        for number in {*self.items, *self._odd}:
            if number not in seen:  # pages shift while they are read
                await self._read_one(github, number, is_listed=False)
        self._last_page, self._unlisted = last_page, count - self._count_open()
        self._seen_until, self._counted_at_change = self._seen_until or began, self.changes

    async def _follow_changes(self, github: Repository) -> None:
        served_at = None
        async for page in listings.item_pages(github, listings.changes_path(github)):
            served_at = served_at or page.served_at
            for entry in page.value:
                self._take(entry)
            issues = [entry for entry in page.value if isinstance(entry, Issue)]
            for issue in issues:
                # Times are in whole seconds, so a change and its undoing can look like neither.
                if issue.updated_at >= self._seen_until - 1:
                    self._on_change(issue.number)
            if not issues or issues[-1].updated_at < self._seen_until - OVERLAP_SECONDS:
                break
        self._seen_until = served_at or self._seen_until

    def _take(self, entry: Issue | OddEntry) -> None:
        if isinstance(entry, Issue):
            self.repo_name = entry.repo
            if entry.number in self._odd:
                self._odd.remove(entry.number)
                self._faults.clear(entry.number)
                self._on_change(entry.number)
            self.note(entry)
        elif entry.number is None:
            self.problem = f"An entry in GitHub's list of issues is left out: {entry.fault}."
        elif entry.is_open or entry.number in self.items:
            if entry.number not in self._faults:
                self._unchecked.add(entry.number)
            if entry.is_open:
                self._odd.add(entry.number)
            else:
                self._odd.discard(entry.number)
        else:
            self.drop(entry.number)
