"""Gates at which a person reviews a pull request, or lets it merge."""

from chernabog_tui.engine import wait
from chernabog_tui.engine.ending import Cancelled, Done, Superseded
from chernabog_tui.engine.run import LiveRun
from chernabog_tui.github.model import Pull, ReviewState
from chernabog_tui.sdk.blocks.reading import pull_of, read_standing
from chernabog_tui.sdk.blocks.review import keep_verdict
from chernabog_tui.sdk.moves import Move
from chernabog_tui.sdk.objections import (
    PERSON,
)
from chernabog_tui.sdk.run import Run
from chernabog_tui.store.inbox import Decision, EntryKind
from chernabog_tui.text import without_markers

WAIT_FOR_REVIEW = "wait-for-review"


async def wait_for_review(run: Run[Pull]) -> None:
    """Wait in the inbox for a person's verdict on this head. Call it without the claim."""
    await ask_person(run._live, WAIT_FOR_REVIEW, EntryKind.REVIEW, "Review", Move.WAIT_FOR_REVIEW)
    await _keep_persons_verdict(run._live, ReviewState.APPROVED, "")


async def ask_person(run: LiveRun, name: str, kind: EntryKind, verb: str, move: Move) -> None:
    """A gate on the run's pull request, open while `move` is next. Only an approval returns."""
    pull = pull_of(run)

    async def moot() -> bool:
        now, standing = await read_standing(run)
        merges_anyway = move is Move.MERGE and standing.may_merge
        return now.head != pull.head or standing.move is not move or merges_anyway

    body = without_markers(pull.body).strip()
    reply = await wait.gate(run, name, kind, f"{verb}: {pull.title}", body, moot)
    if reply.decision is Decision.WITHDRAWN:
        raise Superseded(f"#{pull.number} changed while it waited for a person.")
    if reply.approved:
        return
    if not reply.message.strip():
        raise Cancelled("A person rejected it.")
    await _keep_persons_verdict(run, ReviewState.CHANGES_REQUESTED, reply.message)
    raise Done("A person requested changes.")


async def _keep_persons_verdict(run: LiveRun, state: ReviewState, message: str) -> None:
    await keep_verdict(run, -run.record.id, PERSON, state, message)  # GitHub's ids are positive
