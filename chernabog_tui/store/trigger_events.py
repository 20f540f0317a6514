"""Events that trigger a run without an item: scheduled times and webhook deliveries."""

from chernabog_tui.store.database import Table

WEBHOOK = "webhook:"
"""The key of a delivery's run is this prefix plus the delivery's id."""
RETENTION_SECONDS = 30 * 86400

_HAS_RUN = (
    "EXISTS (SELECT 1 FROM runs r WHERE r.repo = d.repo AND r.key = d.key AND r.recipe = d.recipe)"
)


class TriggerEvents(Table):
    async def watched_since(self, schedule: str) -> float | None:
        """The time up to which the schedule is handled. Only later times still need a run."""
        sql = "SELECT since FROM schedules WHERE name = ?"
        since: float | None = await self.db.value(sql, schedule)
        return since

    async def watch_from(self, schedule: str, now: float) -> None:
        await self.db.rows("REPLACE INTO schedules VALUES (?, ?)", schedule, now)

    async def deliver(self, repo: str, recipe: str, key: str, payload: str, now: float) -> bool:
        """Store a webhook delivery. Returns False if this key was delivered before."""
        old = f"DELETE FROM deliveries AS d WHERE at < ? AND {_HAS_RUN}"
        await self.db.rows(old, now - RETENTION_SECONDS)
        new = "INSERT OR IGNORE INTO deliveries VALUES (?, ?, ?, ?, ?) RETURNING 1"
        return bool(await self.db.value(new, repo, recipe, key, now, payload))

    async def waiting(self, repo: str, recipe: str) -> list[str]:
        """The keys of the deliveries that have had no run, oldest first."""
        sql = (
            f"SELECT key FROM deliveries d WHERE repo = ? AND recipe = ? AND NOT {_HAS_RUN} "
            "ORDER BY rowid"
        )
        return [row["key"] for row in await self.db.rows(sql, repo, recipe)]

    async def payload(self, repo: str, recipe: str, key: str) -> str | None:
        sql = "SELECT payload FROM deliveries WHERE repo = ? AND recipe = ? AND key = ?"
        payload: str | None = await self.db.value(sql, repo, recipe, key)
        return payload
