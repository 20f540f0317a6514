"""Looking back: hooks that fired, what happened since a time, and when each reader last looked."""

from collections.abc import Sequence
from pathlib import Path

from chernabog_tui.store.database import Record, Table
from chernabog_tui.store.runs import NewRun, RunRecord, Runs, Status
from chernabog_tui.store.steps import StepKind, StepRecord, Steps, StepState

FIRINGS_KEPT = 100
"""Of each bundle at each hook."""


class HookResult(Record):
    """One action of a hook's firing."""

    command: str
    output: str
    problem: str
    started_at: float
    ended_at: float


class History(Table):
    async def add_firing(
        self, new: NewRun, deeds: Sequence[HookResult], status: Status, reason: str
    ) -> tuple[RunRecord, list[int]]:
        """Store a run that is over, so that no engine ever takes it up.

        Returns it, and the earlier firings that it displaces. Stop comes after every turn, so of
        the firings that had nothing to say only the latest is kept.
        """
        runs, steps = Runs(self.db), Steps(self.db)
        displaced = """
            SELECT id FROM (
                SELECT id, reason, row_number() OVER (ORDER BY id DESC) AS nth FROM runs
                WHERE repo = ? AND key = ? AND recipe = ? AND settled AND NOT by_hand
            ) WHERE reason = '' OR nth >= ?
        """
        async with self.db.transaction():
            rows = await self.db.rows(displaced, new.repo, new.key, new.recipe, FIRINGS_KEPT)
            for row in rows:
                await self.db.rows("DELETE FROM steps WHERE run = ?", row["id"])
                await self.db.rows("DELETE FROM runs WHERE id = ?", row["id"])
            run = await runs.add(new, deeds[0].started_at)
            # No firing is a second attempt at another, and a retry does the whole of it again.
            await self.db.update(RunRecord, "runs", run.id, {"attempt": 1, "failed_block": "*"})
            for number, deed in enumerate(deeds, 1):
                name = action_step(number)
                step = await steps.start(
                    run.id, name, StepKind.COMMAND, deed.started_at, block=name
                )
                await steps.update(
                    step.id,
                    state=StepState.FAILED if deed.problem else StepState.DONE,
                    summary=f"{deed.command} {deed.problem}".strip(),
                    output=deed.output,
                    ended_at=deed.ended_at,
                )
            run = await runs.update(
                run.id, status=status, reason=reason, settled=True, ended_at=deeds[-1].ended_at
            )
        return run, [row["id"] for row in rows]

    async def runs_ended(self, since: float) -> list[RunRecord]:
        sql = "SELECT * FROM runs WHERE ended_at > ? ORDER BY ended_at"
        return await self.db.all(RunRecord, sql, since)

    async def steps_ended(self, since: float) -> list[StepRecord]:
        sql = "SELECT * FROM steps WHERE ended_at > ? ORDER BY ended_at"
        return await self.db.all(StepRecord, sql, since)

    async def merges(self, since: float) -> list[RunRecord]:
        sql = """
            SELECT runs.* FROM steps JOIN runs ON runs.id = run
            WHERE steps.ended_at > ? AND kind = ? AND summary LIKE 'merged into %'
            GROUP BY runs.id ORDER BY runs.id
        """
        return await self.db.all(RunRecord, sql, since, StepKind.PLAIN)

    async def checkouts(self) -> dict[str, Path]:
        """Of each repo, the working copy that a recipe was last run from."""
        sql = "SELECT repo, checkout, max(id) FROM runs WHERE checkout NOT NULL GROUP BY repo"
        return {row["repo"]: Path(row["checkout"]) for row in await self.db.rows(sql)}

    async def last_looked(self, reader: str) -> float | None:
        at = await self.db.value("SELECT value FROM settings WHERE name = ?", f"looked {reader}")
        return None if at is None else float(at)

    async def note_look(self, reader: str, now: float) -> None:
        await self.db.rows("REPLACE INTO settings VALUES (?, ?)", f"looked {reader}", repr(now))


def action_step(number: int) -> str:
    return f"action-{number}"
