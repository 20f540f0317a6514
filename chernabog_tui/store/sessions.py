"""Conversations with agents, and what they cost."""

from dataclasses import dataclass

from chernabog_tui.store.database import Database, Record


class SessionRecord(Record):
    id: int
    handle: str | None
    """The agent's own name for the conversation, once it has begun."""


@dataclass(frozen=True)
class Sessions:
    db: Database

    async def find_or_add(self, repo: str, item: str, role: str, agent: str) -> SessionRecord:
        sql = (
            "INSERT INTO sessions (repo, item, role, agent) VALUES (?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET handle = handle RETURNING *"
        )
        return (await self.db.all(SessionRecord, sql, repo, item, role, agent))[0]

    async def set_handle(self, session: int, handle: str) -> None:
        await self.db.rows("UPDATE sessions SET handle = ? WHERE id = ?", handle, session)

    async def charge(self, run: int, handle: str, total: float, now: float) -> None:
        """Charge a run with how much a conversation's running total has grown."""
        async with self.db.transaction():
            sql = "SELECT total FROM session_totals WHERE handle = ?"
            before = await self.db.value(sql, handle) or 0
            # A total that fell was counted afresh, as after a killed process.
            cost = total - before if total >= before else total
            await self.db.rows("REPLACE INTO session_totals VALUES (?, ?)", handle, total)
            await self.db.rows("INSERT INTO spend VALUES (?, ?, ?)", run, now, cost)
            await self.db.rows("UPDATE runs SET cost = cost + ? WHERE id = ?", cost, run)

    async def spent_since(self, moment: float) -> float:
        return float(await self.db.value("SELECT total(cost) FROM spend WHERE at >= ?", moment))
