"""Messages from people to a run's agent, and whether each has been delivered."""

from collections.abc import Iterable

from chernabog_tui.store.database import Record, Table


class Message(Record):
    id: int
    text: str


class Messages(Table):
    async def add(self, run: int, key: str, text: str) -> None:
        """Add a message. A repeated key is ignored, so a replayed command sends nothing twice."""
        sql = "INSERT OR IGNORE INTO messages (run, key, text) VALUES (?, ?, ?)"
        await self.db.rows(sql, run, key, text)

    async def unheard(self, run: int) -> list[Message]:
        sql = "SELECT * FROM messages WHERE run = ? AND NOT heard ORDER BY id"
        return await self.db.all(Message, sql, run)

    async def any_for(self, run: int) -> bool:
        return bool(await self.db.value("SELECT 1 FROM messages WHERE run = ?", run))

    async def mark_heard(self, messages: Iterable[Message]) -> None:
        for message in messages:
            await self.db.rows("UPDATE messages SET heard = 1 WHERE id = ?", message.id)
