"""Plays a scenario with nobody watching, until nothing more can happen."""

import asyncio
from collections.abc import Callable

from chernabog_tui.clock import brief
from chernabog_tui.errors import UserError
from chernabog_tui.host.hosting import hosted
from chernabog_tui.rehearsal.expectations import MAX_RUNS, Result, check
from chernabog_tui.rehearsal.scenario import Response
from chernabog_tui.rehearsal.stage import Stage
from chernabog_tui.sdk.blocks.epic import WAIT_FOR_CHANGE
from chernabog_tui.skills.order import Order
from chernabog_tui.store import Store, open_store
from chernabog_tui.store.commands import Decide, Start, Tick
from chernabog_tui.store.inbox import Entry
from chernabog_tui.store.runs import RunRecord, Status
from chernabog_tui.store.steps import StepState
from chernabog_tui.text import one_line

LOOK_SECONDS = 0.1
QUIET_TICKS = 2
"""What a run did shows in the facts of the tick after the one in which it ended."""


async def play(stage: Stage, narrate: Callable[[str], None]) -> list[Result]:
    timeout, results = stage.scenario.timeout, []
    async with open_store(stage.home.store) as store:
        narrator = _Narrator(store, narrate)
        async with hosted(stage.home, stage.environ):
            try:
                async with asyncio.timeout(timeout):
                    await _start_by_hand(stage, store)
                    await _until_at_rest(stage, store, narrator)
            except TimeoutError:
                busy = [f"{r.key} at `{r.step}` {r.detail}" for r in await store.runs.unsettled()]
                problems = [repo.problem for repo in await store.board.repos() if repo.problem]
                why = "; ".join((*busy, *problems))
                results.append(Result(False, f"it comes to rest within {brief(timeout)}: {why}"))
        stage.server.clear_faults()
        return [*results, *await check(stage, store)]


async def _start_by_hand(stage: Stage, store: Store) -> None:
    for run in stage.scenario.runs:
        order = Order(root=str(stage.checkout), symbols=run.symbols)
        given = order.model_dump_json() if run.symbols else ""
        start = Start(repo=stage.server.repo, recipe=run.recipe, item=run.item, given=given)
        if not (reply := await store.commands.ask(start)).ok:
            raise UserError(f"The scenario can't start `{run.recipe}`. {reply.message}")


async def _until_at_rest(stage: Stage, store: Store, narrator: "_Narrator") -> None:
    quiet, seen, responses = 0, set(), list(stage.scenario.person)
    while quiet < QUIET_TICKS:
        await asyncio.sleep(LOOK_SECONDS)
        await narrator.catch_up()
        for entry in await store.inbox.open():
            if entry.id not in seen:
                seen.add(entry.id)
                quiet = 0
                narrator.tell(entry.item, "inbox", f"? {entry.kind}  {entry.title}")
                await _respond(responses, store, narrator, entry)
        calm = await is_at_rest(store) and (await store.commands.ask(Tick())).ok
        quiet = quiet + 1 if calm and await is_at_rest(store) else 0


async def is_at_rest(store: Store) -> bool:
    """Whether every run has ended, or waits for a person or for other runs."""
    runs = await store.runs.unsettled()
    entries = await store.inbox.open()
    held = {entry.run for entry in entries} | {run.parent for run in runs}
    # A graph's merge can wait for an entry that belongs to no run, or to another.
    in_inbox = {(entry.repo, entry.item) for entry in entries if entry.item}
    held |= {run.id for run in runs if (run.repo, run.pull) in in_inbox}
    held |= {run.id for run in runs if run.step.endswith(WAIT_FOR_CHANGE)}
    return all(run.status is Status.WAITING and run.id in held for run in runs)


async def _respond(
    responses: list[Response], store: Store, narrator: "_Narrator", entry: Entry
) -> None:
    claim = (await store.runs.get(entry.run)).claim if entry.run else None
    for response in responses:
        if response.to is entry.kind and (not response.issue or claim == f"issue-{response.issue}"):
            if response.once:
                responses.remove(response)
            decision = Decide(entry=entry.id, decision=response.do, message=response.message)
            narrator.tell(entry.item, "person", f"{response.do} {response.message}")
            if not (reply := await store.commands.ask(decision)).ok:
                narrator.tell(entry.item, "person", reply.message)
            return


class _Narrator:
    def __init__(self, store: Store, narrate: Callable[[str], None]) -> None:
        self._store = store
        self._narrate = narrate
        self._told: set[tuple[int, str]] = set()
        self._over: set[int] = set()

    def tell(self, item: int | None, who: str, what: str) -> None:
        number = f"#{item}" if item else ""
        self._narrate(f"{number:<4} {who:<10} {what}".rstrip())

    async def catch_up(self) -> None:
        runs = (
            *await self._store.runs.finished(limit=MAX_RUNS),
            *await self._store.runs.unsettled(),
        )
        for run in sorted(runs, key=lambda run: run.id):
            if run.id not in self._over:
                await self._tell_of(run)

    async def _tell_of(self, run: RunRecord) -> None:
        for step in await self._store.steps.of(run.id):
            if step.state is not StepState.STARTED and not step.nested:
                if (run.id, step.name) in self._told:
                    continue
                self._told.add((run.id, step.name))
                mark = "✓" if step.state is StepState.DONE else "✗"
                self.tell(
                    run.item, run.recipe, f"{mark} {step.name}  {one_line(step.summary)[:70]}"
                )
        if run.settled:
            self._over.add(run.id)
            self.tell(run.item, run.recipe, f"■ {run.status}  {one_line(run.reason)}")
