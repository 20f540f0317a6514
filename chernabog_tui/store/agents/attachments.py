"""Where a person is in a session: the processes that have its conversation and worktree."""

from chernabog_tui.store.agents.processes import ProcessRecord
from chernabog_tui.store.agents.sessions import SessionRecord
from chernabog_tui.store.database import Record, Table


class Attachment(Record):
    """What a terminal needs to open a run's session. It is stored, so it holds no secret."""

    repo: str
    name: str
    """What the run's claim, worktree and sessions are filed under."""
    run: int
    step: str
    folder: str
    session: SessionRecord | None
    """None if no agent has worked in the folder."""
    carried_on: bool
    """The run can go on from what a person changes in the folder."""


class Attachments(Table):
    """A seat is taken for as long as one of its processes lives, so no crash can keep it."""

    async def add(self, repo: str, name: str, process: ProcessRecord) -> None:
        sql = "REPLACE INTO seats VALUES (?, ?, ?, ?)"
        await self.db.rows(sql, repo, name, process.pid, process.started)

    async def processes(self, repo: str, name: str) -> list[ProcessRecord]:
        sql = "SELECT * FROM seats WHERE repo = ? AND name = ? ORDER BY started DESC"
        return await self.db.all(ProcessRecord, sql, repo, name)

    async def vacate(self, repo: str, name: str) -> None:
        await self.db.rows("DELETE FROM seats WHERE repo = ? AND name = ?", repo, name)
