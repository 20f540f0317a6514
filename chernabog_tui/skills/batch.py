"""A batch: a child run for each symbol, started as there is room for it."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self

from chernabog_tui.engine import wait
from chernabog_tui.engine.ending import Done, Failed
from chernabog_tui.engine.flow import Work
from chernabog_tui.engine.run import LiveRun
from chernabog_tui.skills.plan import Plan, part_key
from chernabog_tui.store import Store
from chernabog_tui.store.runs import RunRecord, Status

FAILURES_TO_GIVE_UP = 5
"""With none that has succeeded, the fault is not in the symbols."""

Parts = Sequence[RunRecord | None]
"""The latest run of each symbol that has one."""


@dataclass(frozen=True)
class Tally:
    total: int
    done: int
    failed: int
    at_work: int
    at_gates: int

    @classmethod
    def of(cls, parts: Parts, at_gates: Collection[int | None]) -> Self:
        runs = [each for each in parts if each]
        going = [each.id in at_gates for each in runs if not each.status.ended]
        done = sum(each.status.succeeded for each in runs)
        failed = sum(each.status.retryable for each in runs)
        return cls(len(parts), done, failed, at_work=going.count(False), at_gates=going.count(True))

    def __str__(self) -> str:
        others = {"at work": self.at_work, "for you": self.at_gates, "failed": self.failed}
        counts = (f"{number} {what}" for what, number in others.items() if number)
        return ", ".join([f"{self.done} of {self.total} done", *counts])


async def parts_of(store: Store, batch: RunRecord, total: int) -> Parts:
    """What another attempt has got done, or is at, counts for this one."""
    latest = {
        part.key: part
        for part in await store.executions.parts(batch)
        if part.parent == batch.id or part.status.succeeded or not part.status.ended
    }
    return [latest.get(part_key(batch.key, index)) for index in range(total)]


async def tally(store: Store, batch: RunRecord, parts: Parts) -> Tally:
    return Tally.of(parts, {entry.run for entry in await store.inbox.open(batch.repo)})


async def run_batch(run: LiveRun, plan: Plan) -> None:
    """A run that waits for a person takes up no room."""
    store, record = run.shared.store, run.record
    begun: set[int] = set()

    async def see_through(index: int) -> None:
        label = plan.symbols[index].label
        work = Work(part_key(record.key, index), None, title=label)
        for other in await store.runs.attempts(record.repo, record.recipe, work.key):
            if other.parent != record.id:
                await store.inbox.withdraw_of_run(other.id, "It was retried.", run.shared.clock())
        for n in count(1):  # a part is superseded when the batch is cancelled, and then retried
            name = f"{index + 1} {label}" + f" ({n})" * (n > 1)
            if (await wait.child(run, name, record.recipe, work)).status is not Status.SUPERSEDED:
                return

    async def advance() -> Tally | None:
        parts = await parts_of(store, record, len(plan.symbols))
        now = await tally(store, record, parts)
        limit = run.config.flow(record.recipe).concurrency or run.shared.config.concurrency
        unborn = sum(_is_due(parts[index]) for index in begun)
        hopeless = now.failed >= FAILURES_TO_GIVE_UP and not now.done
        due = [i for i, part in enumerate(parts) if _is_due(part) and i not in begun]
        starting = [] if hopeless else due[: max(limit - now.at_work - unborn, 0)]
        own = (i for i, p in enumerate(parts) if p and p.parent == record.id and not _is_due(p))
        for index in sorted({*own, *starting} - begun):
            begun.add(index)
            children.create_task(see_through(index))
        await run.report(str(now))
        return None if starting or unborn or now.at_work or now.at_gates else now

    async with asyncio.TaskGroup() as children:
        final = await wait.until(run, advance)
    if final.done < final.total:
        raise Failed(f"{final}. `chernabog retry {record.id}` runs those that are not done.")
    raise Done(f"{final}.")


def _is_due(part: RunRecord | None) -> bool:
    return part is None or part.status is Status.SUPERSEDED
