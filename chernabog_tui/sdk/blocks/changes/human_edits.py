"""Edits that a person makes in a pull request's worktree while it waits for them."""

import hashlib
from collections.abc import Awaitable, Callable
from pathlib import Path

from chernabog_tui.engine.runs import waits
from chernabog_tui.engine.runs.attachment import STEPPED_IN
from chernabog_tui.engine.runs.context import RunContext
from chernabog_tui.engine.runs.endings import Done, Superseded
from chernabog_tui.engine.runs.journal import Step
from chernabog_tui.engine.work import Subject
from chernabog_tui.github.model import Pull
from chernabog_tui.policy import memory
from chernabog_tui.sdk.blocks.changes.local_gate import local_gate
from chernabog_tui.sdk.blocks.changes.pull_request import push
from chernabog_tui.sdk.blocks.changes.worktree import prepare_worktree
from chernabog_tui.sdk.blocks.claim import claim
from chernabog_tui.sdk.run import Run
from chernabog_tui.sdk.session import identity_of
from chernabog_tui.sdk.support import hybrid
from chernabog_tui.store.inbox import Decision, EntryKind
from chernabog_tui.text import fenced, plural
from chernabog_tui.workspace.protocol import Unpushed, Worktree
from chernabog_tui.workspace.stored import unpushed_work

_OFFER = (
    "The worktree has edits that are not in #{pull}:\n\n{edits}\n\n"
    "Approve to put them through the local gate and push them. CI and the review then begin "
    "again. Reject to go on without them: they are saved to a ref."
)
LISTED = 50


async def take_up_worktree(run: RunContext) -> None:
    """Make the item's worktree this run's, as it is: whoever steps in is working for it."""
    workspace = run.workspaces.worktree(run.repo, run.name)
    if await workspace.exists():
        await run.update(worktree=str(workspace.path))


async def offer_to_push_edits(
    run: Run[Subject], pull: Pull, moot: Callable[[], Awaitable[bool]]
) -> None:
    """Return if there are none, or they are to be left out. Pushing them ends the run."""
    context, inbox = run.context, run.context.store.inbox
    edits, left_out = await _edits(context), await _left_out(context, pull)
    name = f"offer-edits-{len(left_out) + 1}"
    if not context.journal.has(name) and (not edits or _digest(edits) in left_out):
        return

    async def is_moot() -> bool:
        return not await _edits(context) or await moot()

    for entry in await inbox.open(context.record.repo):
        if entry.run == context.record.id and entry.kind in (EntryKind.REVIEW, EntryKind.MERGE):
            why = "The inbox asks about your edits first."
            await inbox.close(entry.id, Decision.WITHDRAWN, why, context.clock())
    lines = [*edits.commits, *(f"uncommitted: {path}" for path in edits.files)]
    if len(lines) > LISTED:
        lines[LISTED:] = [f"and {len(lines) - LISTED} more"]
    body = _OFFER.format(pull=pull.number, edits=fenced("\n".join(lines)))
    title = f"Push your edits first? {pull.title}"
    reply = await waits.gate(context, name, EntryKind.APPROVAL, title, body, is_moot)
    if reply.decision is Decision.WITHDRAWN:
        raise Superseded(f"#{pull.number} or its worktree changed while it waited for a person.")
    if reply.approved:
        await _push(run, pull)
        raise Done("A person's edits were pushed.")
    await context.remember(
        pull.number, memory.EDITS_LEFT_OUT, " ".join([*left_out, _digest(edits)])
    )


async def hand_edits_to_agent(run: RunContext, pull: Pull) -> None:
    """Whoever edits and then asks for changes means the agent to go on from there."""
    if (edits := await _edits(run)) and _digest(edits) not in await _left_out(run, pull):
        await run.remember(pull.number, memory.EDITS_KEPT, pull.head)


async def _left_out(run: RunContext, pull: Pull) -> list[str]:
    return (await run.recall(pull.number)).get(memory.EDITS_LEFT_OUT, "").split()


def _digest(edits: Unpushed) -> str:
    return hashlib.sha256(repr((edits.commits, edits.files)).encode()).hexdigest()[:12]


async def _edits(run: RunContext) -> Unpushed:
    """A new file from before this run is one that the agent was asked about, and left out."""
    return await unpushed_work(run.home, run.record)


async def _push(run: Run[Subject], pull: Pull) -> None:
    context = run.context

    async def commit(step: Step) -> None:
        """Asked to, the agent might take a file that it has never seen for litter."""
        if files := (await _edits(context)).files:
            folder = Path(context.record.worktree or "")
            tree = Worktree(folder, pull.branch, pull.base)
            step.summary = plural(len(files), "file")
            await context.workspace(tree).commit(
                "Add a maintainer's edits", await identity_of(context), *files
            )

    await claim(run, pull=pull, id="claim-edits")
    if pull.has_label(context.config.labels.hybrid):
        await hybrid.give_leave(context)
    await context.remember(pull.number, STEPPED_IN, "yes")  # if only with an editor
    await context.remember(pull.number, memory.EDITS_KEPT, pull.head)
    await context.journal.step("commit-edits", commit, None)  # before `install` can add to them
    tree = await prepare_worktree(run, pull=pull, id="prepare-edits")
    await local_gate(run, run.session("author", tree), id="local-gate-edits")
    await push(run, tree, since=pull.head, id="push-edits")
