"""Saves and confirms the draft pull request that ends a person's work with an agent."""

from chernabog_tui.engine.people.takeover import require_vacant, unfinished
from chernabog_tui.engine.resources import Resources
from chernabog_tui.engine.runs.attachment import entry_for_person
from chernabog_tui.errors import UserError
from chernabog_tui.store.commands import OfferDraft, Reply
from chernabog_tui.store.inbox import Decision, EntryKind, NewEntry
from chernabog_tui.text import one_line
from chernabog_tui.workspace.inspection import is_untouched

MAX_TITLE = 250
MAX_BODY = 60_000


async def offer_draft(shared: Resources, command: OfferDraft) -> Reply:
    """Save or confirm a draft. The session must be empty to confirm, so its agent can't do that."""
    store, now, title = shared.store, shared.clock(), one_line(command.title)
    if not title or len(title) > MAX_TITLE or len(command.body) > MAX_BODY:
        raise UserError(
            f"A pull request needs a title of 1 to {MAX_TITLE} characters, and its body holds "
            f"{MAX_BODY:,}."
        )
    run = await unfinished(store, command.run)
    if await is_untouched(shared.home, run):
        raise UserError(f"Nothing has been changed in {run.worktree} yet.")
    async with store.transaction():
        earlier = await entry_for_person(store, run)
        if earlier is None or earlier.kind is EntryKind.HELD:
            raise UserError(
                f"Run {run.id} is not waiting for a draft. That is for work that "
                "`chernabog start` began, until its pull request is confirmed."
            )
        if command.confirmed:
            await require_vacant(store, run)
        await store.inbox.close(earlier.id, Decision.WITHDRAWN, "A newer draft replaced it.", now)
        entry = NewEntry(
            repo=run.repo,
            key=f"draft-{earlier.id}",
            kind=EntryKind.DRAFT,
            title=title,
            body=command.body.strip(),
            run=run.id,
            item=run.item,
        )
        draft = await store.inbox.add(entry, now)
        if not command.confirmed:
            saved = "The draft is saved. Nothing is pushed until a person confirms it."
            return Reply(message=saved, run=run.id)
        await store.inbox.close(draft.id, Decision.APPROVE, "", now)
    return Reply(message="Confirmed. The local gate runs, and then it is pushed.", run=run.id)
