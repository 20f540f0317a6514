"""Usage totals: what the runs spent, on what, and with what outcome."""

import json
from collections.abc import Sequence
from itertools import pairwise
from math import inf

from chernabog_tui.store.database import Record, Table
from chernabog_tui.store.inbox import EntryKind

_ACTIVE_SINCE = "sum(ended_at IS NULL OR ended_at >= ?1)"
"""SQL for a group of runs: whether any was active since the time in the first parameter."""


class RepoSpend(Record):
    repo: str
    cost: float
    today: float


class RecipeSpend(Record):
    recipe: str
    cost: float
    max_run_cost: float
    """The full cost of the most expensive run, as the budget per run counts it."""


class ItemSpend(Record):
    repo: str
    item: int | None
    title: str
    cost: float
    """The cost of every run on the item's claim, however old, as the budget per item counts it."""


class Outcomes(Record):
    merged: int
    merged_cost: float
    """The cost of every run on the claims of the merged pull requests."""
    handed_over: int


class Usage(Table):
    """Lists of costs are sorted with the most expensive first."""

    async def add_tokens(self, run: int, agent: str, count: int, now: float) -> None:
        await self.db.rows("INSERT INTO tokens VALUES (?, ?, ?, ?)", run, agent, now, count)

    async def tokens_since(self, agent: str, moment: float) -> int:
        sql = "SELECT total(count) FROM tokens WHERE agent = ? AND at >= ?"
        return int(await self.db.value(sql, agent, moment))

    async def tokens_of(self, agent: str, runs: Sequence[int]) -> int:
        sql = """
            SELECT total(count) FROM tokens
            WHERE agent = ? AND run IN (SELECT value FROM json_each(?))
        """
        return int(await self.db.value(sql, agent, json.dumps(runs)))

    async def by_day(self, midnights: Sequence[float]) -> list[float]:
        sql = "SELECT total(cost) FROM spend WHERE at >= ? AND at < ?"
        return [await self.db.value(sql, *day) for day in pairwise([*midnights, inf])]

    async def by_repo(self, since: float, today: float) -> list[RepoSpend]:
        sql = """
            SELECT repo, total(spend.cost) AS cost, total(spend.cost * (at >= ?2)) AS today
            FROM spend JOIN runs ON runs.id = spend.run WHERE at >= ?1 AND spend.cost
            GROUP BY repo ORDER BY 2 DESC, repo
        """
        return await self.db.all(RepoSpend, sql, since, today)

    async def by_recipe(self, since: float) -> list[RecipeSpend]:
        sql = """
            SELECT recipe, total(spend.cost) AS cost, max(runs.cost) AS max_run_cost
            FROM spend JOIN runs ON runs.id = spend.run WHERE at >= ? AND spend.cost
            GROUP BY recipe ORDER BY 2 DESC, recipe
        """
        return await self.db.all(RecipeSpend, sql, since)

    async def by_item(self, since: float, limit: int) -> list[ItemSpend]:
        """The cost of each item, with the number and title that its first run recorded."""
        sql = f"""
            SELECT repo, item, title, spent AS cost FROM runs JOIN (
                SELECT min(id) AS first, total(cost) AS spent FROM runs
                GROUP BY repo, coalesce(claim, id) HAVING spent AND {_ACTIVE_SINCE}
            ) ON id = first
            ORDER BY spent DESC, id LIMIT ?2
        """
        return await self.db.all(ItemSpend, sql, since, limit)

    async def outcomes(self, since: float) -> Outcomes:
        sql = f"""
            WITH claims AS (
                SELECT repo, claim, total(cost) AS cost FROM runs
                GROUP BY repo, claim HAVING {_ACTIVE_SINCE}
            ), merges AS (
                SELECT repo, json_extract(view, '$.claim') AS claim, count(*) AS pulls FROM items
                WHERE json_extract(view, '$.state') = 'merged' GROUP BY 1, 2
            ), handed AS (
                SELECT DISTINCT inbox.repo, coalesce(claim, inbox.key)
                FROM inbox LEFT JOIN runs ON runs.id = run WHERE kind = ?2 AND opened_at >= ?1
            )
            SELECT total(pulls) AS merged, total(cost) AS merged_cost,
                (SELECT count(*) FROM handed) AS handed_over
            FROM merges JOIN claims USING (repo, claim)
        """
        return (await self.db.all(Outcomes, sql, since, EntryKind.HANDED_OVER))[0]
