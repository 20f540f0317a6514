"""Gates at which a person reviews a pull request, or lets it merge."""

from chernabog_tui.engine import wait
from chernabog_tui.engine.ending import Cancelled, Done, Superseded
from chernabog_tui.engine.run import LiveRun
from chernabog_tui.github.model import Pull, ReviewState
from chernabog_tui.policy.moves import Move
from chernabog_tui.policy.objections import PERSON
from chernabog_tui.sdk.blocks.edits import (
    hand_edits_to_agent,
    offer_to_push_edits,
    take_up_worktree,
)
from chernabog_tui.sdk.blocks.reading import pull_of, read_standing
from chernabog_tui.sdk.blocks.review import keep_verdict
from chernabog_tui.sdk.run import Run
from chernabog_tui.store.inbox import Decision, EntryKind
from chernabog_tui.text import without_markers

WAIT_FOR_REVIEW = "wait-for-review"


async def wait_for_review(run: Run[Pull]) -> None:
    """Wait in the inbox for a person's verdict on this head. Call it without the claim."""
    await ask_person(run, WAIT_FOR_REVIEW, EntryKind.REVIEW, "Review", Move.WAIT_FOR_REVIEW)
    await _keep_persons_verdict(run._live, ReviewState.APPROVED, "")


async def ask_person(run: Run[Pull], name: str, kind: EntryKind, verb: str, move: Move) -> None:
    """A gate on the run's pull request, open while `move` is next. Only an approval returns."""
    live = run._live
    pull = pull_of(live)

    async def moot() -> bool:
        now, standing = await read_standing(live)
        merges_anyway = move is Move.MERGE and standing.may_merge
        return now.head != pull.head or standing.move is not move or merges_anyway

    body = without_markers(pull.body).strip()
    await take_up_worktree(live)
    # A hand-back or a restart comes by here again, and the person may have decided meanwhile.
    entries = await live.shared.store.inbox.of_run(live.record.id)
    if not any(each.kind is kind and each.decision is Decision.REJECT for each in entries):
        await offer_to_push_edits(run, moot)
    reply = await wait.gate(live, name, kind, f"{verb}: {pull.title}", body, moot)
    if reply.decision is Decision.WITHDRAWN:
        raise Superseded(f"#{pull.number} changed while it waited for a person.")
    if reply.approved:
        await offer_to_push_edits(run, moot)
        return
    if not reply.message.strip():
        raise Cancelled("A person rejected it.")
    await hand_edits_to_agent(run)
    await _keep_persons_verdict(live, ReviewState.CHANGES_REQUESTED, reply.message)
    raise Done("A person requested changes.")


async def _keep_persons_verdict(run: LiveRun, state: ReviewState, message: str) -> None:
    await keep_verdict(run, -run.record.id, PERSON, state, message)  # GitHub's ids are positive
