"""A run while its task is alive."""

import asyncio
import platform
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Unpack

from chernabog_tui.agents.controls import Controls
from chernabog_tui.engine.flow import Recipes, Subject, subject_of
from chernabog_tui.engine.people.turn_channel import TurnChannel
from chernabog_tui.engine.repo_runtime import RepoRuntime
from chernabog_tui.engine.runs.claim import TAKEOVER, Claim, Lease
from chernabog_tui.engine.runs.endings import Ending, Lost, Superseded
from chernabog_tui.engine.runs.journal import Journal
from chernabog_tui.engine.slots import Rank
from chernabog_tui.errors import UserError
from chernabog_tui.git.clone import Clone
from chernabog_tui.github.model import Issue, Pull, User
from chernabog_tui.github.repository import Repository
from chernabog_tui.sandbox.environment import child_environment
from chernabog_tui.store.agents.transcript import Transcript
from chernabog_tui.store.runs import Claimed, RunChanges, RunRecord, Status
from chernabog_tui.store.steps import StepRecord

BOOKENDS = "engine"
"""The block and scope of the steps that come before and after a flow's own."""
WHOLE_FLOW = "*"
"""The failed block of a flow that chose its ending. Replayed, it would choose the same again."""


class LiveRun:
    def __init__(
        self, record: RunRecord, steps: Sequence[StepRecord], runtime: RepoRuntime, recipes: Recipes
    ) -> None:
        self.record = record
        self.runtime = runtime
        self.shared = shared = runtime.shared
        self.recipes = recipes.seen_from(record.recipe)
        self.config = recipes.config
        self.subject: Subject = subject_of(record)
        self._crashed = record.status is Status.RUNNING or record.crashes > 0
        self._passed: RunChanges = {}
        self.journal = self._journal(steps)
        self.transcript = Transcript(shared.home.transcript(record.id))
        holder = f"{record.persona or 'someone'} on {platform.node()}"
        lease = Lease(
            holder=holder,
            home=shared.home_id,
            run=record.id,
            recipe=record.recipe,
            key=record.key,
            item=record.item,
        )
        self.claim = Claim(self.name, lease, self.clone, shared.clock)
        self.body: asyncio.Task[None] | None = None
        self.body_began_at: float | None = None
        self.stopped_by: Ending | None = None
        self.halted = False
        """Its body was cancelled for a person, and is to begin again."""
        self.talks: list[TurnChannel] = []
        """One for each agent that is at work."""
        self.concluded = asyncio.Event()
        self._known_steps = {step.name for step in steps}
        self._waits = 0

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def rank(self) -> Rank:
        """Finishing comes before starting."""
        return self.record.pull is None, self.record.id

    @property
    def numbers(self) -> list[int]:
        """Its item, and then its pull request if that is another."""
        return [n for n in dict.fromkeys((self.record.item, self.record.pull)) if n is not None]

    @property
    def occupies_item(self) -> bool:
        """A run that only waits, without the claim, is in nobody's way."""
        return self.claim.held or self.record.status is not Status.WAITING

    async def update(self, **changes: Unpack[RunChanges]) -> None:
        changes, self._passed = self._passed | changes, {}
        if any(getattr(self.record, name) != value for name, value in changes.items()):
            self.record = await self.shared.store.runs.update(self.record.id, **changes)

    async def set_subject(self, item: Issue | Pull) -> None:
        self.subject = item
        await self.update(subject=item.model_dump_json(), title=item.title)

    async def report(self, detail: str) -> None:
        await self.update(detail=detail)

    @asynccontextmanager
    async def waiting(self) -> AsyncIterator[None]:
        self._waits += 1
        try:
            await self._show_status()
            yield
        finally:
            self._waits -= 1
        await self._show_status()

    @asynccontextmanager
    async def talking(self, talk: TurnChannel) -> AsyncIterator[Controls]:
        """Around an agent's turn, so that a person can reach it."""
        self.talks.append(talk)
        try:
            await self._show_status()
            await self.pass_on_messages()
            yield talk.controls
        finally:
            self.talks.remove(talk)
            try:
                await self.shared.store.messages.mark_heard(talk.heard)
            finally:
                talk.over.set()  # last, since `halt` cancels the flow on it
        await self._show_status()

    async def _show_status(self) -> None:
        """It waits only if no agent is at work on another of its branches."""
        if self._waits and all(talk.waits_for_a_person for talk in self.talks):
            await self.update(status=Status.WAITING)
            self.runtime.make_room()
        elif self.record.status is Status.WAITING:
            await self.update(status=Status.RUNNING, detail="")

    async def pass_on_messages(self) -> None:
        messages = await self.shared.store.messages.unheard(self.record.id)
        for talk in self.talks:
            talk.pass_on(messages)

    async def halt(self) -> None:
        """Stop the flow where it is, and return when none of its programs is left."""
        body, talks = self.body, list(self.talks)
        if body is None or body.done():
            return
        self.halted = True
        # Asked to stop, an agent saves its conversation and says what it has spent.
        for talk in talks:
            talk.controls.interrupt()
        for talk in talks:
            await talk.over.wait()
        if not body.cancelling():
            body.cancel()
        await asyncio.wait([body])

    async def rewind(self) -> None:
        """Read the store afresh, as a new engine would, for the flow to be replayed."""
        store, number = self.shared.store, self.record.id
        self.halted = False
        self.record = await store.runs.update(number, status=Status.RUNNING)
        self.subject = subject_of(self.record)
        self.journal = self._journal(await store.steps.of(number))

    def stop(self, ending: Ending) -> None:
        """End the run from outside, wherever it is."""
        if self.stopped_by is None:
            self.stopped_by = ending
            if self.body:
                self.body.cancel()

    async def user(self) -> User:
        return (await self.shared.personas.get(self.record.persona)).user

    async def github(self) -> Repository:
        """Each write through it first makes sure that a claim once held is held still."""
        return (await self.runtime.github(self.record.persona)).guarded(self.claim.check)

    async def clone(self) -> Clone:
        return await self.runtime.clone(self.record.persona)

    async def take_claim(self) -> None:
        if self.record.claim is None:
            raise UserError("This run has no issue or pull request to claim. Give it `--item`.")
        for other in self.shared.live.values():
            rival = other is not self and other.runtime is self.runtime and other.name == self.name
            if rival and other.claim.held:
                raise Lost(f"claimed by run {other.record.id}")
        if self.record.claimed is Claimed.YES:
            return
        tried = self.record.claimed is Claimed.MAYBE
        await self.update(claimed=Claimed.MAYBE)
        lapsed = await self.claim.take()
        if self.record.stamp.startswith(TAKEOVER) and not (lapsed or tried or self.record.by_hand):
            raise Superseded("Its holder came back and finished, or another took over first.")
        if lapsed and lapsed.item is not None and lapsed.item == self.record.item:
            for name, value in lapsed.legacy.items():
                await self.remember(lapsed.item, name, value)
        await self.update(claimed=Claimed.YES)

    async def lend_claim(self) -> None:
        """Let go of it for a child. Until it is taken again, a restart doesn't count it lost."""
        await self.update(claimed=Claimed.MAYBE)
        await self.claim.release()

    async def borrowers(self) -> list[RunRecord]:
        """Its children on its own item."""
        children = await self.shared.store.runs.children(self.record)
        return [each for each in children if each.claim == self.name]

    async def resume_claim(self) -> None:
        """After a restart: whoever came meanwhile has the item, even if they have finished."""
        other = await self.claim.recover()
        if not self.claim.held:
            raise Lost(f"taken over by {other.holder if other else 'another machine'}")
        await self.claim.check()

    async def recall(self, item: int) -> dict[str, str]:
        return await self.shared.store.memory.of(self.runtime.name, item)

    async def remember(self, item: int, name: str, value: str) -> None:
        await self.shared.store.memory.keep(self.runtime.name, item, name, value)

    def environment(self) -> dict[str, str]:
        """What the programs that this run starts may see."""
        return child_environment(self.shared.config, self.shared.environ) | {
            "CHERNABOG_REPO": self.runtime.name,
            "CHERNABOG_ITEM": self.name,
            "CHERNABOG_RUN": str(self.record.id),
        }

    def _journal(self, steps: Sequence[StepRecord]) -> Journal:
        # After a crash every start is written first, to name the step if it kills the engine again.
        on_pass = None if self._crashed else self._pass
        shared = self.shared
        return Journal(
            shared.store.steps, self.record.id, steps, shared.clock, self._begin, on_pass
        )

    def _pass(self, step: str) -> None:
        """A step too brief to be seen is stored with the run's next change."""
        self._passed = {"step": step, "detail": ""}

    async def _begin(self, step: str) -> None:
        # Getting to a new step shows that the crashes so far didn't come from the one before.
        crashes = self.record.crashes if step in self._known_steps else 0
        await self.update(step=step, detail="", crashes=crashes)
