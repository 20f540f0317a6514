"""Lets a person work on an issue together with an agent."""

from chernabog_tui.engine.runs.attachment import entry_for_person
from chernabog_tui.engine.runs.context import RunContext
from chernabog_tui.engine.runs.journal import Step
from chernabog_tui.engine.runs.waits import until
from chernabog_tui.github.model import Issue
from chernabog_tui.policy import memory
from chernabog_tui.sdk.answers import Change
from chernabog_tui.sdk.run import Run
from chernabog_tui.sdk.session import Session
from chernabog_tui.sdk.support import hybrid
from chernabog_tui.store.inbox import Decision, Entry, EntryKind, NewEntry
from chernabog_tui.store.steps import StepKind

_SESSION_ENTRY_BODY = (
    "The issue is claimed, and its worktree and conversation are kept for you. The work ends "
    "when you confirm a draft of its pull request."
)


async def work_with_person(
    run: Run[Issue], session: Session, *, id: str = "work-with-person"
) -> Change:
    """Leave a session to a person, and wait until they confirm a draft of the pull request.

    From then on the branch is theirs. Its pull request is labelled `hybrid`, and failures go to
    their inbox.

    Args:
        run: The current run.
        session: The session that the person steps into.
        id: The step's name.

    Returns:
        The title and description that the person confirmed.
    """
    context = run.context

    async def open_session(_: Step) -> None:
        await session.prepare_for_person(id, "work-with-person", {})

    async def do(step: Step) -> Change:
        await context.journal.step("open-session", open_session, None)
        await context.remember(run.subject.number, memory.SHIP, "")  # a person merges
        await context.claim.set_lease_metadata({})
        draft = await until(context, lambda: _confirmed_draft(context, step))
        step.summary = draft.title
        return Change(status="done", summary=draft.title, title=draft.title, body=draft.body)

    change = await context.journal.step(id, do, Change, StepKind.GATE)
    await hybrid.grant_permission(context)
    return change


async def _confirmed_draft(run: RunContext, step: Step) -> Entry | None:
    """The draft pull request that the person has confirmed, or None.

    Until there is one, this keeps an entry in the inbox: a draft, or else the session itself.
    """
    store = run.store
    await run.report("waits for you")
    async with store.transaction():
        if await entry_for_person(store, run.record):
            return None
        last = await store.inbox.last_of_run(run.record.id)
        is_ours = last and last.kind is EntryKind.DRAFT and last.opened_at >= step.started_at
        if last and is_ours and last.decision is Decision.APPROVE:
            return last
        entry = NewEntry(
            repo=run.record.repo,
            key=f"session-{step.nonce}-{last.id if last else 0}",
            kind=EntryKind.SESSION,
            title=run.record.title,
            body=_SESSION_ENTRY_BODY,
            run=run.record.id,
            item=run.record.item,
        )
        await store.inbox.add(entry, run.clock())
    return None
