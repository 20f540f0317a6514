"""A step in which an agent works: within a slot, a budget and one lasting conversation."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from pydantic import BaseModel

from chernabog_tui.agents.turn import AgentError, Turn, UsageLimitError
from chernabog_tui.engine.ending import HandOver
from chernabog_tui.engine.journal import Step
from chernabog_tui.engine.run import LiveRun
from chernabog_tui.engine.wait import until
from chernabog_tui.store.steps import StepKind
from chernabog_tui.store.transcript import Event, Notice, StepBegan

M = TypeVar("M", bound=BaseModel)

REST_SECONDS = 300
"""How long an agent rests when its provider gives no time."""


@dataclass(frozen=True)
class _Recorder:
    run: LiveRun
    session: int

    def event(self, event: Event) -> None:
        self.run.transcript.append(event)
        if self.run.transcript.full:
            raise AgentError("The agent has written more than a transcript can hold.")

    async def began(self, handle: str) -> None:
        await self.run.shared.store.sessions.set_handle(self.session, handle)

    async def spent(self, handle: str, total: float) -> None:
        shared = self.run.shared
        await shared.store.sessions.charge(self.run.record.id, handle, total, shared.clock())


async def ask(
    run: LiveRun, name: str, role: str, brief: Callable[[str], Awaitable[Turn]], answer: type[M]
) -> M:
    """`brief` makes the turn for a step's name. It isn't called if the answer is stored."""
    shared = run.shared
    agent = run.config.flow(run.record.recipe).agent

    async def rested() -> bool | None:
        await run.report(why := await shared.why_agent_rests(agent))
        return None if why else True

    async def take_turn(step: Step) -> M:
        config = shared.config.agent(agent)
        session = await shared.store.sessions.find_or_add(
            run.station.name, run.name, role, f"{agent}:{config.kind}"
        )
        turn = replace(
            await brief(step.name), handle=session.handle, max_cost=await _allowance(run)
        )
        await run.update(agent=config.kind if agent == "default" else agent, detail="")
        return await shared.agents.ask(config, turn, answer, _Recorder(run, session.id))

    async def do(step: Step) -> M:
        run.transcript.append(StepBegan(name=step.name))
        while True:
            await until(run, rested)
            await run.report("no slot" if shared.slots.full else "")
            try:
                async with shared.slots.hold(rank=(run.record.pull is None, run.record.id)):
                    result = await take_turn(step)
            except UsageLimitError as limit:
                soonest = shared.clock() + REST_SECONDS
                shared.agent_rests[agent] = max(limit.resets_at or 0, soonest)
                run.transcript.append(Notice(text=str(limit)))
            else:
                step.summary = str(getattr(result, "summary", "")).partition("\n")[0]
                return result

    return await run.journal.step(name, do, answer, StepKind.AGENT)


async def _allowance(run: LiveRun) -> float:
    """The dollars that the next turn may spend."""
    runs, budget = run.shared.store.runs, run.shared.config.budget
    on_run = (await runs.get(run.record.id)).cost
    on_item = sum(each.cost for each in await runs.on_claim(run.station.name, run.name))
    for key, limit, spent in (
        ("perRun", budget.per_run, on_run),
        ("perItem", budget.per_item, on_item),
    ):
        if spent >= limit:
            raise HandOver(
                f"${spent:.2f} is spent, and `budget.{key}` is ${limit:g}. Raise it to go on."
            )
    return min(budget.per_run - on_run, budget.per_item - on_item)
