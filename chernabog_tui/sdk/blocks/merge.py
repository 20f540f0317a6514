"""Merges a pull request, after a person's approval if it needs one."""

import asyncio
from itertools import islice

from chernabog_tui.clock import backoff
from chernabog_tui.engine.ending import HandOver
from chernabog_tui.engine.journal import Step
from chernabog_tui.engine.run import LiveRun
from chernabog_tui.engine.write import write
from chernabog_tui.github import graphql
from chernabog_tui.github.connection import GitHubError, UnavailableError
from chernabog_tui.github.model import Comment, Pull
from chernabog_tui.policy import branches, memory
from chernabog_tui.policy.feedback import Post, key_of
from chernabog_tui.policy.merge import Action, PullFacts, decide
from chernabog_tui.policy.moves import Move
from chernabog_tui.policy.reviews import PERSON
from chernabog_tui.policy.rules import unmet_rules
from chernabog_tui.sdk.blocks import merge_queue
from chernabog_tui.sdk.blocks.person import ask_person, read_card
from chernabog_tui.sdk.blocks.reading import is_persons_login, pull_of, read_facts
from chernabog_tui.sdk.blocks.stack import retire_branch
from chernabog_tui.sdk.cards import Card
from chernabog_tui.sdk.run import Run
from chernabog_tui.store.inbox import EntryKind

MERGEABILITY_LOOKS = 6
MERGE_TRIES = 3
_ENQUEUED = "is in the merge queue"


async def next_move(run: Run[Pull], *, id: str = "next-move") -> Move:
    """The pull request's next move, from facts read this moment."""
    live = run._live

    async def do(step: Step) -> Move:
        step.summary = move = decide(await _settled_facts(live, pull_of(live).number)).move
        return move

    return await live.journal.step(id, do, Move)


async def wait_for_leave_to_merge(run: Run[Pull]) -> None:
    """If the merge takes a person's word, wait for it in the inbox. Call it without the claim."""
    live, pull = run._live, run.subject
    card = await read_card(live, "leave-to-merge")
    if not card.concerns:
        return
    await ask_person(run, "wait-for-leave-to-merge", EntryKind.MERGE, card)

    async def settle(_: Step) -> None:
        for key in (*card.concerns, *await _own_words(live, pull, card)):
            await live.remember(pull.number, memory.settled(key), "yes")

    with live.journal.scope("leave-to-merge", nested=True):
        await live.journal.step("settle", settle, None)


async def _own_words(run: LiveRun, pull: Pull, card: Card) -> list[str]:
    """The person's word overrides all that they said before it, even what the card didn't show."""
    entries = await run.shared.store.inbox.of_run(run.record.id)
    decided_at = max(each.closed_at or 0 for each in entries if each.kind is EntryKind.MERGE)

    def came_before(post: Post) -> bool:
        if isinstance(post, Comment):
            return max(post.at, post.edited_at) < decided_at
        # GitHub gives no time for the edit of a review, so only the card's version counts.
        was_shown = any(key.startswith(f"post {post.id} ") for key in card.concerns)
        return post.at < decided_at and not was_shown

    return [
        key_of(post)
        for post in (await read_facts(run, pull.number)).feedback.unsettled
        if came_before(post) and (post.author == PERSON or is_persons_login(run, post.author))
    ]


async def merge(run: Run[Pull], *, id: str = "merge") -> bool:
    """Merge the head that the run began with, if all is still in order. Returns whether it did.

    Where the base has a merge queue, this adds the pull request to it and follows it there.
    If GitHub refuses, the pull request goes to a person with the reason.
    """
    live = run._live
    pull = pull_of(live)

    async def find(_: Step) -> str | None:
        github = await live.github()
        if (await github.pull(pull.number)).merged:
            return ""
        queued = await merge_queue.may_have(github, pull) and await merge_queue.has(
            github, pull.number
        )
        return _ENQUEUED if queued else None

    async def do(step: Step) -> bool:
        obstacle = await write(live, f"call-{step.nonce}", lambda _: _merge(live, pull), find, str)
        if obstacle == _ENQUEUED:
            obstacle = await merge_queue.follow(live, pull)
        if obstacle:
            await live.update(closing=False)
            step.summary = f"not merged, as it {obstacle}"
            return False
        merged = await (await live.github()).last_read_pull(pull.number)
        step.summary = f"merged into {merged.base}"
        await _tidy_up(live, merged)
        return True

    return await live.journal.step(id, do, bool)


async def _merge(run: LiveRun, seen: Pull) -> str:
    """Merge or enqueue it. Otherwise, return what is in the way, for some other move to see to."""
    github = await run.github()
    refusals: list[GitHubError] = []
    while len(refusals) < MERGE_TRIES:
        methods = (
            await (github.project() if refusals else github.last_read_project())
        ).merge_methods
        facts = await _settled_facts(run, seen.number)
        pull, decision = facts.pull, decide(facts)
        if pull.head != seen.head:
            return "has a new head"
        if pull.merged:
            return ""
        if decision.action is not Action.MERGE:
            return decision.reason
        # A merge can pin the head and nothing else, so the base is looked at last of all.
        if (await github.pull(pull.number)).base != pull.base:
            return "has a new base"
        # Classic protection shows its merge queue only by refusing a merge.
        by_queue = facts.details.rules.merge_queue or any(map(_names_queue, refusals))
        if refusals and not _may_pass(refusals):
            break
        await run.update(closing=True)
        try:
            # Hasty, since after a wait for the rate limit the facts must be read again.
            if by_queue:
                await graphql.enqueue(github.hasty(), pull)
                return _ENQUEUED
            await github.hasty().merge(pull, _method(facts, methods))
        except UnavailableError:
            await run.update(closing=False)
        except GitHubError as error:
            await run.update(closing=False)
            if error.status not in (405, 409, 422):
                raise
            if by_queue and await merge_queue.has(github, pull.number):
                return _ENQUEUED
            refusals.append(error)
        else:
            return ""
    raise HandOver(f"GitHub refused the merge: {refusals[-1].reason}.")


def _names_queue(refusal: GitHubError) -> bool:
    return refusal.status == 405 and "merge queue" in refusal.reason.lower()


def _may_pass(refusals: list[GitHubError]) -> bool:
    """The repo's merge methods are read afresh only after a refusal."""
    reason = refusals[-1].reason
    return "was modified" in reason or "not allowed" in reason or _names_queue(refusals[-1])


def _method(facts: PullFacts, allowed: tuple[str, ...]) -> str:
    if method := facts.details.rules.method_among(allowed):
        return method
    raise HandOver(
        f"The repo allows merging by {', '.join(allowed)}, and the rules of {facts.pull.base} "
        "allow none of those."
    )


async def _settled_facts(run: LiveRun, number: int) -> PullFacts:
    """GitHub takes a few seconds to work out mergeability, and to count a new approval."""
    github, facts = await run.github(), await read_facts(run, number)
    state = facts.pull.mergeable_state
    lags = state == "unknown" or (state == "blocked" and not unmet_rules(facts.pull, facts.details))
    if lags and decide(facts).move is Move.WAIT_FOR_GITHUB:
        for pause in islice(backoff(longest=2), MERGEABILITY_LOOKS):
            await asyncio.sleep(pause)
            if (await github.pull(number)).mergeable_state != state:
                return await read_facts(run, number)
    return facts


async def _tidy_up(run: LiveRun, pull: Pull) -> None:
    github = await run.github()
    if (number := branches.issue_of(pull)) and (await github.issue(number)).is_open:
        await github.close_issue(number)
    await retire_branch(run, pull)
