"""Plays a scenario without the screen, until nothing more can happen."""

import asyncio
from collections.abc import Callable

from chernabog_tui.clock import format_duration
from chernabog_tui.errors import UserError
from chernabog_tui.host.engine.engine_host import hosted
from chernabog_tui.policy import red_base
from chernabog_tui.rehearsal.expectations import ExpectationResult, all_runs, check
from chernabog_tui.rehearsal.scenario import Response
from chernabog_tui.rehearsal.scenario_setup import Stage
from chernabog_tui.sdk.blocks.epic import WAIT_FOR_CHANGE
from chernabog_tui.skills.chain_request import ChainRequest
from chernabog_tui.store import Store, open_store
from chernabog_tui.store.commands import Decide, Start, Tick
from chernabog_tui.store.inbox import Entry
from chernabog_tui.store.runs import RunRecord, Status
from chernabog_tui.store.steps import StepState
from chernabog_tui.text import one_line

POLL_SECONDS = 0.1
QUIET_TICKS = 2
"""Two, because a run's effects show only in the tick after the one in which the run ended."""


async def play(stage: Stage, log: Callable[[str], None]) -> list[ExpectationResult]:
    timeout, results = stage.scenario.timeout, []
    async with open_store(stage.home.store) as store:
        printer = _ProgressPrinter(store, log)
        async with hosted(stage.home, stage.environ):
            try:
                async with asyncio.timeout(timeout):
                    await _start_by_hand(stage, store)
                    await _until_at_rest(stage, store, printer)
            except TimeoutError:
                busy = [f"{r.key} at `{r.step}` {r.detail}" for r in await store.runs.unsettled()]
                problems = [repo.problem for repo in await store.snapshots.repos() if repo.problem]
                why = "; ".join((*busy, *problems))
                text = f"it comes to rest within {format_duration(timeout)}: {why}"
                results.append(ExpectationResult(False, text))
        stage.server.clear_faults()
        return [*results, *await check(stage, store)]


async def _start_by_hand(stage: Stage, store: Store) -> None:
    for run in stage.scenario.runs:
        request = ChainRequest(root=str(stage.checkout), symbols=run.symbols)
        given = request.model_dump_json() if run.symbols else ""
        start = Start(repo=stage.server.repo, recipe=run.recipe, item=run.item, given=given)
        if not (reply := await store.commands.ask(start)).ok:
            raise UserError(f"The scenario can't start `{run.recipe}`. {reply.message}")


async def _until_at_rest(stage: Stage, store: Store, printer: "_ProgressPrinter") -> None:
    quiet, seen, responses = 0, set(), list(stage.scenario.person)
    while quiet < QUIET_TICKS:
        await asyncio.sleep(POLL_SECONDS)
        await printer.catch_up()
        for entry in await store.inbox.open():
            if entry.id not in seen:
                seen.add(entry.id)
                quiet = 0
                printer.line(entry.item, "inbox", f"? {entry.kind}  {entry.title}")
                await _respond(responses, store, printer, entry)
        idle = await is_at_rest(store) and (await store.commands.ask(Tick())).ok
        quiet = quiet + 1 if idle and await is_at_rest(store) else 0


async def is_at_rest(store: Store) -> bool:
    """Whether every run has ended, or waits for a person or for other runs."""
    runs = await store.runs.unsettled()
    entries = await store.inbox.open()
    held = {entry.run for entry in entries} | {run.parent for run in runs}
    # A graph's merge can wait for an entry that belongs to no run, or to another.
    in_inbox = {(entry.repo, entry.item) for entry in entries if entry.item}
    held |= {run.id for run in runs if (run.repo, run.pull) in in_inbox}
    held |= {run.id for run in runs if run.step.endswith(WAIT_FOR_CHANGE)}
    red = {entry.repo for entry in entries if entry.red_base}
    held |= {run.id for run in runs if run.repo in red and red_base.WAIT_STEP in run.step}
    return all(run.status is Status.WAITING and run.id in held for run in runs)


async def _respond(
    responses: list[Response], store: Store, printer: "_ProgressPrinter", entry: Entry
) -> None:
    claim = (await store.runs.get(entry.run)).claim if entry.run else None
    for response in responses:
        if response.to is entry.kind and (not response.issue or claim == f"issue-{response.issue}"):
            if response.once:
                responses.remove(response)
            decision = Decide(entry=entry.id, decision=response.do, message=response.message)
            printer.line(entry.item, "person", f"{response.do} {response.message}")
            if not (reply := await store.commands.ask(decision)).ok:
                printer.line(entry.item, "person", reply.message)
            return


class _ProgressPrinter:
    def __init__(self, store: Store, log: Callable[[str], None]) -> None:
        self._store = store
        self._log = log
        self._printed_steps: set[tuple[int, str]] = set()
        self._finished_runs: set[int] = set()

    def line(self, item: int | None, who: str, what: str) -> None:
        number = f"#{item}" if item else ""
        self._log(f"{number:<4} {who:<10} {what}".rstrip())

    async def catch_up(self) -> None:
        for run in await all_runs(self._store):
            if run.id not in self._finished_runs:
                await self._print_run(run)

    async def _print_run(self, run: RunRecord) -> None:
        for step in await self._store.steps.of(run.id):
            if step.state is not StepState.STARTED and not step.nested:
                if (run.id, step.name) in self._printed_steps:
                    continue
                self._printed_steps.add((run.id, step.name))
                mark = "✓" if step.state is StepState.DONE else "✗"
                self.line(
                    run.item, run.recipe, f"{mark} {step.name}  {one_line(step.summary)[:70]}"
                )
        if run.settled:
            self._finished_runs.add(run.id)
            self.line(run.item, run.recipe, f"■ {run.status}  {one_line(run.reason)}")
