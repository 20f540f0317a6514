"""What each execution of a chain was given to work on, as it was when that was checked."""

from dataclasses import dataclass

from chernabog_tui.store.database import Database


@dataclass(frozen=True)
class Executions:
    db: Database

    async def add(self, plan: str) -> int:
        sql = "INSERT INTO executions (plan) VALUES (?) RETURNING id"
        return int(await self.db.value(sql, plan))

    async def plan(self, number: int) -> str | None:
        plan = await self.db.value("SELECT plan FROM executions WHERE id = ?", number)
        return str(plan) if plan else None
