"""What is known of each pull request. Only a wanted one is read with its mergeability."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from math import ceil

from chernabog_tui.github.http.connection import PAGE_SIZE, ServerError, UnreadableError
from chernabog_tui.github.model import Issue, Item, Pull
from chernabog_tui.github.polling import listings
from chernabog_tui.github.repository import Repository

MERGEABILITY_PAUSES = (0.25, 1.5)
"""Asking is what makes GitHub work it out, which mostly takes a second or two."""


class PullCache:
    def __init__(self) -> None:
        self._pulls: dict[int, Pull] = {}
        self._current: set[int] = set()
        """Those that were read, alone or in the list, since they last changed."""
        self._whole: set[int] = set()
        """Those of them that were read alone, since their base last moved."""
        self._awaited: set[int] = set()
        """Those whose mergeability stayed unknown through the pauses."""

    def is_current(self, number: int) -> bool:
        return number in self._current

    def get(self, listed: Issue) -> Pull:
        """One that couldn't be read has what its issue says, and passes for a stranger's."""
        known = self._pulls.get(listed.number)
        if known and listed.number in self._current:
            return known
        shared = {name: getattr(listed, name) for name in Item.model_fields}
        if known:
            return known.model_copy(update={**shared, "mergeable_state": "unknown"})
        return Pull(
            **shared,
            head="",
            branch="",
            base="",
            from_fork=True,
            draft=False,
            merged=False,
            mergeable_state="unknown",
            requested=(),
        )

    def note_merge(self, listed: Issue) -> bool:
        """The list of issues tells of a merge, and nothing changes after one. False if unknown."""
        if known := self._pulls.get(listed.number):
            shared = {name: getattr(listed, name) for name in Item.model_fields}
            self._pulls[listed.number] = known.model_copy(update={**shared, "merged": True})
            self._current.add(listed.number)
            self._whole.add(listed.number)
        return known is not None

    def outdate(self, number: int) -> None:
        self._current.discard(number)
        self._whole.discard(number)

    def outdate_mergeability(self, number: int) -> None:
        self._whole.discard(number)

    def trust_mergeability_of(self, numbers: Collection[int]) -> None:
        self._whole.intersection_update(numbers)

    def keep_only(self, numbers: Collection[int]) -> None:
        for number in [number for number in self._pulls if number not in numbers]:
            del self._pulls[number]
            self._awaited.discard(number)
            self.outdate(number)

    async def read_in_bulk(self, github: Repository, due: Collection[Issue], of: int) -> None:
        """Read the list of all `of` open ones, if that is much cheaper than reading those `due`."""
        stamps = {issue.number: issue.updated_at for issue in due if issue.is_open}
        if len(stamps) <= 2 * ceil(of / PAGE_SIZE):
            return
        with suppress(ServerError, UnreadableError):  # they are then read one by one
            for pull in await listings.open_pulls(github):
                if pull.number in stamps and pull.updated_at >= stamps[pull.number]:
                    self._pulls[pull.number] = pull
                    self._current.add(pull.number)

    async def read(self, github: Repository, number: int) -> Pull:
        self._pulls[number] = pull = await github.pull(number)
        self._current.add(number)
        self._whole.add(number)
        return pull

    async def with_mergeability(self, github: Repository, number: int) -> Pull:
        pull = self._pulls[number] if number in self._whole else await self.read(github, number)
        for pause in () if number in self._awaited else MERGEABILITY_PAUSES:
            if is_undecided(pull):
                await asyncio.sleep(pause)
                pull = await self.read(github, number)
        if is_undecided(pull):
            self._awaited.add(number)
        else:
            self._awaited.discard(number)
        return pull


def is_undecided(pull: Pull) -> bool:
    return pull.is_open and pull.mergeable_state == "unknown"
