"""A step in which an agent works: within a slot, a budget and one lasting conversation."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from chernabog_tui.agents.controls import Consent, Permission, TurnInterruptedError
from chernabog_tui.agents.turn import AgentError, Turn, UsageLimitError
from chernabog_tui.clock import SleepMeter
from chernabog_tui.config.machine import DEFAULT_AGENT
from chernabog_tui.engine.people.permissions import always_allowed, ask_permission
from chernabog_tui.engine.people.turn_channel import TurnChannel
from chernabog_tui.engine.runs.journal import Step
from chernabog_tui.engine.runs.live_run import LiveRun
from chernabog_tui.engine.runs.waits import until
from chernabog_tui.errors import UserError
from chernabog_tui.github.model import Pull
from chernabog_tui.store.agents.sessions import SessionRecord
from chernabog_tui.store.agents.transcript import Event, Notice, StepBegan
from chernabog_tui.store.steps import StepKind

M = TypeVar("M", bound=BaseModel)

SLEEP_SECONDS = 60
"""A turn that fails across a sleep this long is put down to the sleep."""
AFTER_A_VISIT = (
    "A maintainer has worked in this session and its folder, and has now left you to go on alone. "
    "Look at what is there before you act, keep what they did, and don't repeat what is done."
)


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

    async def resumed(self, handle: str, total: float) -> None:
        await self.run.shared.store.sessions.rewind_total(handle, total)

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
    shared, agent = run.shared, _agent_for(run, role)

    async def rested() -> bool | None:
        await run.report(why := await shared.budget.why_resting(agent))
        return None if why else True

    async def permit(request: Permission) -> Consent:
        async with shared.slots.lend(run.rank):
            return await ask_permission(run, request)

    async def take_turn() -> M | None:
        """None if it has to be taken again, at no cost in rounds or attempts."""
        if await shared.budget.why_resting(agent):  # it came up during the wait for a slot
            return None
        dollars = await shared.budget.dollars_for(run.record)
        tokens = await shared.budget.tokens_for(run.record, agent)
        turn = await brief()
        _refuse_a_forks_program(run, agent, turn)
        session = await _enter(run, role, turn)
        turn = replace(
            turn,
            prompt=f"{turn.prompt}\n\n{AFTER_A_VISIT}" if session.visited else turn.prompt,
            handle=session.handle,
            allow_tools=(*turn.allow_tools, *(() if turn.read_only else always_allowed(run))),
            tools=(*turn.tools, *shared.hooks.tools(run)),
            max_cost=min(dollars, turn.max_cost or dollars),
            max_tokens=min(tokens, turn.max_tokens or tokens),
        )
        config, recorder = shared.config.agent(agent), _Recorder(run, agent, session.id)
        meter = SleepMeter(shared.clock)
        try:
            async with run.talking(TurnChannel(permit)) as controls:
                result = await shared.agents.ask(config, turn, answer, recorder, controls)
        except TurnInterruptedError:
            # Raised into the flow, it could be caught. `LiveRun.halt` cancels this wait.
            await asyncio.Event().wait()
        except UsageLimitError as limit:
            await shared.budget.note_refusal(agent, limit.resets_at)
            run.transcript.append(Notice(text=str(limit)))
        except AgentError as error:
            if meter.slept < SLEEP_SECONDS:
                raise
            run.transcript.append(Notice(text=f"The machine slept, so this is resumed: {error}"))
        else:
            await shared.store.sessions.update(session.id, visited=False, opening="")
            return result
        return None

    async def do(step: Step) -> M:
        run.transcript.append(StepBegan(name=name))
        result = None
        while result is None:
            await until(run, rested)
            await run.report("no slot" if shared.slots.full else "")
            async with shared.slots.hold(run.rank):
                result = await take_turn()
        step.summary = str(getattr(result, "summary", "")).partition("\n")[0]
        return result

    return await run.journal.step(name, do, answer, StepKind.AGENT)


async def leave_for_a_person(run: LiveRun, role: str, turn: Turn) -> None:
    """Make the role's session ready to be stepped into, with the turn's prompt said first."""
    shared, session = run.shared, await _enter(run, role, turn)
    config = shared.config.agent(_agent_for(run, role))
    handle = session.handle or await shared.agents.reserve(config, turn)
    await shared.store.sessions.update(session.id, handle=handle, opening=turn.prompt)


def _refuse_a_forks_program(run: LiveRun, agent: str, turn: Turn) -> None:
    """An agent starts in the checkout, where `python3 agent.py` is whatever the fork put there."""
    if not (isinstance(run.subject, Pull) and run.subject.from_fork):
        return
    config = run.shared.config.agent(agent)
    for word in (*config.command, *config.interactive):
        # Unlike Path's, this doesn't raise for a word that is too long to be a name.
        if not Path(word).is_absolute() and os.path.isfile(turn.cwd / word):  # noqa: PTH113
            raise UserError(
                f"The agent's command names `{word}`, which here is a file from a fork. "
                "Give its absolute path under `agents` in this machine's config.yaml, then retry."
            )


def _agent_for(run: LiveRun, role: str) -> str:
    """`judge/2` is a session of its own, with the agent of the role `judge`."""
    return run.config.flow(run.record.recipe).agent_for(role.partition("/")[0])


async def _enter(run: LiveRun, role: str, turn: Turn) -> SessionRecord:
    """The role's session, with all noted that a person's terminal would need to open it."""
    shared, agent = run.shared, _agent_for(run, role)
    sessions, kind = shared.store.sessions, shared.config.agent(agent).kind
    session = await sessions.find_or_add(run.runtime.name, run.name, role, f"{agent}:{kind}")
    await run.update(agent=kind if agent == DEFAULT_AGENT else agent, detail="")
    return await sessions.update(
        session.id,
        folder=str(turn.cwd),
        read_only=turn.read_only,
        instructions=turn.instructions,
        used_at=shared.clock(),
    )
