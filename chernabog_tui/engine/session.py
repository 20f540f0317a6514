"""A step in which an agent works: within a slot, a budget and one lasting conversation."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from pydantic import BaseModel

from chernabog_tui.agents.turn import AgentError, Turn, UsageLimitError
from chernabog_tui.clock import SleepMeter
from chernabog_tui.config.machine import DEFAULT_AGENT
from chernabog_tui.engine.journal import Step
from chernabog_tui.engine.run import LiveRun
from chernabog_tui.engine.wait import until
from chernabog_tui.store.steps import StepKind
from chernabog_tui.store.transcript import Event, Notice, StepBegan

M = TypeVar("M", bound=BaseModel)

SLEEP_SECONDS = 60
"""A turn that fails across a sleep this long is put down to the sleep."""


@dataclass(frozen=True)
class _Recorder:
    run: LiveRun
    agent: str
    session: int

    def event(self, event: Event) -> None:
        self.run.transcript.append(event)
        if self.run.transcript.full:
            raise AgentError("The agent has written more than a transcript can hold.")

    async def began(self, handle: str) -> None:
        await self.run.shared.store.sessions.update(self.session, handle=handle)

    async def spent(self, handle: str, total: float) -> None:
        shared = self.run.shared
        await shared.store.sessions.charge(self.run.record.id, handle, total, shared.clock())

    async def used(self, tokens: int) -> None:
        await self.run.shared.budget.note_tokens(self.run.record, self.agent, tokens)

    async def window(self, used: float, resets_at: float) -> None:
        await self.run.shared.budget.note_window(self.agent, used, resets_at)


async def ask(
    run: LiveRun, name: str, role: str, brief: Callable[[], Awaitable[Turn]], answer: type[M]
) -> M:
    """`brief` makes the turn. It isn't called if the answer is stored."""
    shared = run.shared
    agent = run.config.flow(run.record.recipe).agent

    async def rested() -> bool | None:
        await run.report(why := await shared.budget.why_resting(agent))
        return None if why else True

    async def take_turn() -> M | None:
        """None if it has to be taken again, at no cost in rounds or attempts."""
        if await shared.budget.why_resting(agent):  # it came up during the wait for a slot
            return None
        config = shared.config.agent(agent)
        session = await shared.store.sessions.find_or_add(
            run.station.name, run.name, role, f"{agent}:{config.kind}"
        )
        dollars = await shared.budget.dollars_for(run.record)
        tokens = await shared.budget.tokens_for(run.record, agent)
        turn = replace(await brief(), handle=session.handle, max_cost=dollars, max_tokens=tokens)
        await run.update(agent=config.kind if agent == DEFAULT_AGENT else agent, detail="")
        meter = SleepMeter(shared.clock)
        try:
            return await shared.agents.ask(config, turn, answer, _Recorder(run, agent, session.id))
        except UsageLimitError as limit:
            await shared.budget.note_refusal(agent, limit.resets_at)
            run.transcript.append(Notice(text=str(limit)))
        except AgentError as error:
            if meter.slept < SLEEP_SECONDS:
                raise
            run.transcript.append(Notice(text=f"The machine slept, so this is resumed: {error}"))
        return None

    async def do(step: Step) -> M:
        run.transcript.append(StepBegan(name=name))
        result = None
        while result is None:
            await until(run, rested)
            await run.report("no slot" if shared.slots.full else "")
            async with shared.slots.hold(rank=(run.record.pull is None, run.record.id)):
                result = await take_turn()
        step.summary = str(getattr(result, "summary", "")).partition("\n")[0]
        return result

    return await run.journal.step(name, do, answer, StepKind.AGENT)
