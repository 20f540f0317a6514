"""Child processes that may be alive. After a crash, the next engine ends them."""

from chernabog_tui.store.database import Record, Table


class ProcessRecord(Record):
    pid: int
    started: float
    """The start time, which distinguishes the process from a later one with the same pid."""


class Processes(Table):
    async def add(self, process: ProcessRecord) -> None:
        await self.db.rows("REPLACE INTO processes VALUES (?, ?)", process.pid, process.started)

    async def remove(self, process: ProcessRecord) -> None:
        sql = "DELETE FROM processes WHERE pid = ? AND started = ?"
        await self.db.rows(sql, process.pid, process.started)

    async def all(self) -> list[ProcessRecord]:
        return await self.db.all(ProcessRecord, "SELECT * FROM processes")
