"""Merging, and the leave that it takes."""

import asyncio
from itertools import islice

from chernabog_tui.clock import backoff
from chernabog_tui.engine.ending import HandOver
from chernabog_tui.engine.journal import Step
from chernabog_tui.engine.run import LiveRun
from chernabog_tui.engine.write import write
from chernabog_tui.github.connection import GitHubError
from chernabog_tui.github.model import Pull
from chernabog_tui.github.repository import Repository
from chernabog_tui.policy import branches, memory
from chernabog_tui.policy.moves import SITUATIONS, Move
from chernabog_tui.sdk.blocks.person import ask_person
from chernabog_tui.sdk.blocks.pull_request import refuse_human_only
from chernabog_tui.sdk.blocks.reading import pull_of, read_standing
from chernabog_tui.sdk.blocks.stack import retire_branch
from chernabog_tui.sdk.run import Run
from chernabog_tui.store.inbox import EntryKind
from chernabog_tui.text import plural

LISTED_FILES = 3000
"""GitHub lists no more of a pull request's files than this."""
MERGEABILITY_LOOKS = 6
MERGE_TRIES = 3


async def next_move(run: Run[Pull], *, id: str = "next-move") -> Move:
    """The pull request's next move, from facts read this moment."""

    async def do(step: Step) -> Move:
        _, standing = await read_standing(run._live)
        step.summary = standing.move
        return standing.move

    return await run._live.journal.step(id, do, Move)


async def wait_for_leave_to_merge(run: Run[Pull]) -> None:
    """Unless it has `auto:ship`, wait in the inbox for a person. Call it without the claim."""
    live, pull = run._live, run.subject

    async def may_merge(_: Step) -> bool:
        return (await read_standing(live))[1].may_merge

    with live.journal.scope("leave-to-merge", nested=True):
        if await live.journal.step("given", may_merge, bool):
            return
    await ask_person(run, "wait-for-leave-to-merge", EntryKind.MERGE, "Merge", Move.MERGE)
    await live.remember(pull.number, memory.LEAVE_TO_MERGE, pull.head)


async def merge(run: Run[Pull], *, id: str = "merge") -> bool:
    """Merge the head that the run began with, if all is still in order. Returns whether it did.

    That takes `auto:ship` or a person's leave, green CI, a writer's approval of this head, and no
    request for changes. If GitHub refuses, the pull request goes to a person with the reason.
    """
    live = run._live
    pull = pull_of(live)

    async def find(_: Step) -> str | None:
        return "" if (await (await live.github()).pull(pull.number)).merged else None

    async def do(step: Step) -> bool:
        obstacle = await write(live, f"call-{step.nonce}", lambda _: _merge(live, pull), find, str)
        if obstacle:
            step.summary = f"not merged, as it {obstacle}"
            return False
        github = await live.github()
        merged = await github.pull(pull.number)  # it may have been retargeted since the run began
        step.summary = f"merged into {merged.base}"
        await _tidy_up(github, merged)
        return True

    return await live.journal.step(id, do, bool)


async def _merge(run: LiveRun, seen: Pull) -> str:
    """Merge, or return what is in the way and is some other move's to deal with."""
    github = await run.github()
    refusal: GitHubError | None = None
    for _ in range(MERGE_TRIES):
        pull, standing = await read_standing(run)
        if standing.move is Move.MERGE and standing.may_merge and _is_unsettled(pull):
            await _let_settle(github, seen.number)
            pull, standing = await read_standing(run)
        if pull.head != seen.head:
            return "has a new head"
        if pull.merged:
            return ""
        if standing.move is not Move.MERGE:
            return SITUATIONS.get(standing.move, f"is {standing.held}")
        if not standing.may_merge:
            return "is for a person to merge"
        if pull.mergeable_state == "unknown":
            return "is not yet known to be mergeable"
        if refusal and "was modified" not in refusal.reason:  # which only says to try again
            break
        await _check_rules(run, github, pull)
        await run.update(closing=True)
        try:
            await github.merge(pull, (await github.project()).merge_method)
        except GitHubError as error:
            await run.update(closing=False)
            if error.status not in (405, 409, 422):
                raise
            refusal = error
        else:
            return ""
    raise HandOver(f"GitHub refused the merge: {refusal and refusal.reason}.")


def _is_unsettled(pull: Pull) -> bool:
    """GitHub takes a few seconds to work out mergeability, and to count a new approval."""
    return pull.is_open and pull.mergeable_state in ("unknown", "blocked")


async def _let_settle(github: Repository, number: int) -> None:
    for pause in islice(backoff(longest=2), MERGEABILITY_LOOKS):
        await asyncio.sleep(pause)
        if not _is_unsettled(await github.pull(number)):
            return


async def _check_rules(run: LiveRun, github: Repository, pull: Pull) -> None:
    """An administrator's token may be let past a rule, so GitHub's refusal isn't relied on."""
    rules = await github.rules(pull.base)
    if rules.merge_queue:
        raise HandOver(f"{pull.base} merges through a merge queue. Add #{pull.number} to it.")
    if pull.mergeable_state == "blocked":
        needs = f" It requires {plural(rules.approvals, 'approving review')}." * bool(
            rules.approvals
        )
        raise HandOver(f"A rule of {pull.base} blocks the merge.{needs}")
    paths = await github.patches(pull.number)
    if len(paths) >= LISTED_FILES:
        raise HandOver("Nothing was merged: it changes too many files to check `humanOnlyPaths`.")
    if not pull.has_label(run.config.labels.hybrid):  # a person wrote it, and a person merges
        refuse_human_only(run.config, paths, "merged")


async def _tidy_up(github: Repository, pull: Pull) -> None:
    if (number := branches.issue_of(pull)) and (await github.issue(number)).is_open:
        await github.close_issue(number)
    await retire_branch(github, pull)
