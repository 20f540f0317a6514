"""Steps that wait: for a fact, for a person, or for another run."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from chernabog_tui.clock import SleepMeter, brief
from chernabog_tui.engine.ending import HandOver
from chernabog_tui.engine.flow import Subject, Work
from chernabog_tui.engine.journal import Step
from chernabog_tui.engine.run import LiveRun
from chernabog_tui.store.inbox import Decision, EntryKind, NewEntry
from chernabog_tui.store.runs import Status
from chernabog_tui.store.steps import StepKind

T = TypeVar("T")


async def until(run: LiveRun, probe: Callable[[], Awaitable[T | None]]) -> T:
    """Look now and after each tick, until the probe finds something."""
    tick = run.station.coming_tick()
    if (found := await probe()) is not None:
        return found
    async with run.waiting():
        while found is None:
            await tick.wait()
            tick = run.station.coming_tick()
            found = await probe()
    return found


async def wait(
    run: LiveRun,
    name: str,
    probe: Callable[[Step], Awaitable[T | None]],
    returns: Any,
    timeout: float,
) -> T:
    """The deadline counts from when the step first began, less the machine's sleep."""

    async def do(step: Step) -> T:
        meter = SleepMeter(run.shared.clock)

        async def look() -> T | None:
            # The time is read first, so that the fact is looked at once more after the deadline.
            late = run.shared.clock() - meter.slept > step.started_at + timeout
            found = await probe(step)
            if found is None and late:
                state = f": {run.record.detail}" if run.record.detail else ""
                raise HandOver(f"Gave up waiting after {brief(timeout)}{state}.")
            return found

        return await until(run, look)

    return await run.journal.step(name, do, returns, StepKind.WAIT)


@dataclass(frozen=True)
class Reply:
    """What a person said at a gate."""

    decision: Decision
    message: str = ""

    @property
    def approved(self) -> bool:
        return self.decision is Decision.APPROVE


async def gate(
    run: LiveRun,
    name: str,
    kind: EntryKind,
    title: str,
    body: str,
    moot: Callable[[], Awaitable[bool]] | None = None,
) -> Reply:
    """Wait for a person. If the matter becomes `moot` first, the entry is withdrawn."""
    inbox, clock = run.shared.store.inbox, run.shared.clock

    async def do(step: Step) -> Reply:
        new = NewEntry(
            repo=run.station.name,
            key=f"gate-{step.nonce}",
            kind=kind,
            title=title,
            body=body,
            run=run.record.id,
            item=run.record.pull or run.record.item,
        )
        opened = await inbox.add(new, clock())
        await run.report("waits for you")

        async def look() -> Reply | None:
            if (await inbox.get(opened.id)).decision is None and moot and await moot():
                await inbox.close(opened.id, Decision.WITHDRAWN, "", clock())
            entry = await inbox.get(opened.id)
            return Reply(entry.decision, entry.message) if entry.decision else None

        reply = await until(run, look)
        step.summary = f"{reply.decision} {reply.message}".strip()
        return reply

    return await run.journal.step(name, do, Reply, StepKind.GATE)


@dataclass(frozen=True)
class Outcome:
    """How a child run ended."""

    status: Status
    reason: str

    @property
    def succeeded(self) -> bool:
        return self.status.succeeded


async def child(run: LiveRun, name: str, recipe: str, work: Work[Subject]) -> Outcome:
    """Start a run with its own journal and budget, and wait for its end."""
    runs, parent = run.shared.store.runs, run.record

    async def do(step: Step) -> Outcome:
        started = next((c for c in await runs.children(parent) if c.stamp == step.nonce), None)
        if started is None:
            new = work.as_run(parent.repo, run.recipes.flow(recipe).name, parent.persona)
            lineage = {"parent": parent.id, "stamp": step.nonce, "checkout": parent.checkout}
            started = await runs.add(new.model_copy(update=lineage), run.shared.clock())
        await run.report(f"waits for run {started.id}")

        async def look() -> Outcome | None:
            now = await runs.get(started.id)
            return Outcome(now.status, now.reason) if now.settled else None

        outcome = await until(run, look)
        step.summary, step.red = f"run {started.id}: {outcome.status}", not outcome.succeeded
        return outcome

    return await run.journal.step(name, do, Outcome, StepKind.CHILD)
