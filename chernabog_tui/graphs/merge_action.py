"""The `merge_pr` action: takes the run's pull request from CI to its merge."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from pydantic import JsonValue

from chernabog_tui.engine.runs import waits
from chernabog_tui.engine.runs.endings import HandOver, Superseded
from chernabog_tui.engine.runs.journal import Step
from chernabog_tui.engine.runs.live_run import LiveRun
from chernabog_tui.github.model import Pull
from chernabog_tui.graphs.actions import about, author_of, open_pull
from chernabog_tui.policy.merge import PullFacts, decide
from chernabog_tui.sdk import (
    Move,
    Run,
    merge,
    next_move,
    read_feedback,
    set_aside,
    wait_for_ci,
    wait_for_leave_to_merge,
    wait_for_review,
)
from chernabog_tui.sdk.blocks.pull_facts import polled_facts, read_facts
from chernabog_tui.sdk.blocks.reviews.request import ask_of
from chernabog_tui.store.steps import StepKind

MERGE_ROUNDS = 20
REVIEW_LOOP = ("address-review", "land")


async def merge_pr(run: Run[Any], step: Step) -> JsonValue:
    """Make each move that the pull request needs, until it has merged."""
    live = run._live
    for n in range(1, MERGE_ROUNDS + 1):
        with live.journal.scope(f"round-{n}") if n > 1 else nullcontext():
            await wait_for_ci(run, await open_pull(live, "find"), fixer=author_of(run))
            pull = await open_pull(live, "find-head")
            with _as_subject(live, pull):
                if await _move_on(run, pull):
                    step.summary = f"merged #{pull.number}"
                    return about(pull)
    raise await _not_merged(live, pull)


async def _move_on(run: Run[Pull], pull: Pull) -> bool:
    """Returns whether it merged. The run has the claim, so no other recipe comes unasked."""
    live = run._live
    try:
        if await next_move(run) in (Move.REQUEST_REVIEW, Move.WAIT_FOR_REVIEW):
            await live.journal.step("ask", lambda ask: ask_of(live, ask, pull, [None]), None)
            await wait_for_review(run)
        move = await next_move(run, id="last-move")
        if move is Move.MERGE:
            await wait_for_leave_to_merge(run)
            return await merge(run)
    except Superseded:  # a gate was withdrawn
        return False
    if move in (Move.ADDRESS_REVIEW, Move.REVIEW) and await _has_review_loop(live):
        await _leave_to_review_loop(live, pull)
        return True
    if move is Move.ADDRESS_REVIEW:
        await set_aside(run, await read_feedback(run), "No recipe here answers feedback.")
    elif move is Move.WAIT_FOR_GITHUB:
        await _wait_for_github(live, pull)
    elif move not in (Move.WAIT_FOR_CI, Move.FIX_CI, Move.REQUEST_REVIEW):
        raise await _not_merged(live, pull)
    return False


async def _not_merged(live: LiveRun, pull: Pull) -> HandOver:
    reason = decide(await read_facts(live, pull.number)).reason
    return HandOver(f"#{pull.number} was not merged. It {reason}.")


async def _has_review_loop(live: LiveRun) -> bool:
    async def do(_: Step) -> bool:
        personas = live.runtime.enrolment.personas if live.runtime.enrolment else {}
        return set(REVIEW_LOOP) <= set(personas.get(live.record.persona or "", ()))

    return await live.journal.step("has-review-loop", do, bool)


async def _leave_to_review_loop(live: LiveRun, pull: Pull) -> None:
    """Let go of the claim, and wait for those recipes to answer the feedback and merge it."""

    def is_closed(facts: PullFacts) -> bool:
        return not facts.pull.is_open

    async def do(_: Step) -> None:
        await live.update(closing=True)
        await live.lend_claim()
        if not (await _wait_until(live, pull, is_closed)).pull.merged:
            raise Superseded(f"#{pull.number} was closed.")

    await live.journal.step("wait-for-review-loop", do, None, StepKind.WAIT)


async def _wait_for_github(live: LiveRun, pull: Pull) -> None:
    async def do(_: Step) -> None:
        await _wait_until(live, pull, lambda facts: decide(facts).move is not Move.WAIT_FOR_GITHUB)

    await live.journal.step("wait-for-github", do, None, StepKind.WAIT)


async def _wait_until(live: LiveRun, pull: Pull, holds: Callable[[PullFacts], bool]) -> PullFacts:
    async def probe() -> PullFacts | None:
        facts = polled_facts(live, pull.number)
        if facts is None or holds(facts):
            facts = await read_facts(live, pull.number)
        await live.report(decide(facts).reason)
        return facts if holds(facts) else None

    return await waits.until(live, probe)


@contextmanager
def _as_subject(live: LiveRun, pull: Pull) -> Iterator[None]:
    """The blocks that review and merge act on the run's subject."""
    subject, live.subject = live.subject, pull
    try:
        yield
    finally:
        live.subject = subject
