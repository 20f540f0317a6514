"""Follows a pull request through its base's merge queue."""

from chernabog_tui.engine import wait
from chernabog_tui.engine.ending import HandOver
from chernabog_tui.engine.journal import Step
from chernabog_tui.engine.run import LiveRun
from chernabog_tui.engine.write import once
from chernabog_tui.github import graphql
from chernabog_tui.github.model import Pull
from chernabog_tui.github.repository import Repository, tolerating
from chernabog_tui.policy.merge import PullFacts, decide, open_concerns
from chernabog_tui.policy.moves import Move
from chernabog_tui.sdk.blocks.reading import polled_facts, read_facts
from chernabog_tui.text import listed

STEP = "merge-queue"
RECHECK_SECONDS = 600
"""How often the queue is asked about when nothing else shows a change. Each time costs quota."""


async def has(github: Repository, number: int) -> bool:
    with tolerating(403, 404, 422):  # an older server has no merge queues
        return (await graphql.queue_state(github, number)).queued
    return False


async def may_have(github: Repository, pull: Pull) -> bool:
    """False if neither the base's rules nor the pull request's events show a merge queue."""
    was_added = any(
        each.kind == "added_to_merge_queue" for each in await github.events(pull.number)
    )
    return was_added or (await github.rules(pull.base)).merge_queue


async def follow(run: LiveRun, pull: Pull) -> str:
    """Wait until it has merged. If it should no longer merge, take it out and return why."""
    last_seen: object = None
    last_look = 0.0

    async def probe(step: Step) -> str | None:
        nonlocal last_seen, last_look
        github, polled = await run.github(), polled_facts(run, pull.number)
        events, now = await github.events(pull.number), run.shared.steady()
        seen = polled and (polled.pull, polled.details, polled.issue, events)
        if seen and seen == last_seen and now - last_look < RECHECK_SECONDS:
            return None
        last_seen, last_look = seen, now
        state = await graphql.queue_state(github, pull.number)
        facts = await read_facts(run, pull.number)
        if facts.pull.merged:
            step.summary = "merged"
            return ""
        if obstacle := _obstacle(facts, pull):
            await leave(run, pull.number)
            step.summary = f"taken out, as it {obstacle}"
            return obstacle
        if not (state.queued or state.merged or state.last_removal.lower() == "merged"):
            why = state.last_removal.rstrip(".") or "GitHub gives no reason"
            raise HandOver(f"#{pull.number} was removed from the merge queue: {why}.")
        await run.report(f"in the merge queue of {pull.base}")
        return None

    return await wait.wait(run, STEP, probe, str, run.config.limits.ci_timeout)


def _obstacle(facts: PullFacts, enqueued: Pull) -> str:
    """The queue sees to the branch's rules, and knows nothing of comments or labels."""
    if facts.pull.head != enqueued.head:
        return "has a new head"
    if facts.ci.failed:
        return f"fails {listed([check.name for check in facts.ci.failed])}"
    decision = decide(facts)
    if decision.move not in (Move.MERGE, Move.WAIT_FOR_GITHUB, Move.WAIT_FOR_CI):
        return decision.reason
    return next((each.reason for each in open_concerns(facts) if not each.is_about_ci), "")


async def leave(run: LiveRun, number: int) -> None:
    """Take it out of the queue, if it is there."""
    github = await run.github()

    async def send() -> bool:
        with tolerating(422):  # it has merged or dropped out this moment
            await graphql.dequeue(github, await github.pull(number))
        return True

    async def find() -> bool | None:
        return None if await has(github, number) else True

    await once(send, find, may_be_sent=True)
