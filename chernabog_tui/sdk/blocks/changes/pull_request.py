"""Pushes a branch and opens its pull request."""

from collections.abc import Iterable

from chernabog_tui.config.repo import RepoConfig, matching
from chernabog_tui.engine.runs.endings import HandOver
from chernabog_tui.engine.runs.journal import Step
from chernabog_tui.engine.runs.writes import write
from chernabog_tui.engine.work import Subject
from chernabog_tui.errors import UserError
from chernabog_tui.github.model import Issue, Pull, same
from chernabog_tui.github.repository import tolerating
from chernabog_tui.github.stacks import stacked_on
from chernabog_tui.policy import branches, memory
from chernabog_tui.sdk.answers import Change, CommitAnswer
from chernabog_tui.sdk.blocks.changes.stack import layer_below
from chernabog_tui.sdk.posts import descriptions, sanitize
from chernabog_tui.sdk.posts.commit_messages import own_issues, reword_commits
from chernabog_tui.sdk.run import Run
from chernabog_tui.sdk.session import identity_of
from chernabog_tui.sdk.support import hybrid, labels, last_pull
from chernabog_tui.text import fingerprint, is_sealed, marker
from chernabog_tui.workspace.protocol import Worktree

MAX_NAMED_PATHS = 10


async def push(run: Run[Subject], tree: Worktree, *, since: str = "", id: str = "push") -> None:
    """Check the branch's new commits, and push them.

    Uncommitted files first go back to the agent that worked in the tree. If an agent's commit
    message would close another issue, the message is reworded.

    Args:
        run: The current run.
        tree: The worktree whose branch is pushed.
        since: A commit that the branch must have moved on from.
        id: The step's name.

    Raises:
        HandOver: There is no change, or the new commits add conflict markers or touch
            `humanOnlyPaths`.
    """
    await push_if_moved(run, tree, since=since, id=id, required=True)


async def push_if_moved(
    run: Run[Subject], tree: Worktree, *, since: str, id: str, required: bool = False
) -> bool:
    """Like `push`, and returns whether it pushed.

    A head that is still at `since` is an error only if a push is `required`.
    """
    context, workspace = run.context, run.context.workspace(tree)

    async def do(step: Step) -> str | None:
        """Push and return None, or return why nothing was pushed."""
        await _commit_leftovers(run, tree)
        if not required and await workspace.head() == since:
            step.summary = "no new commit"
            return step.summary
        if await workspace.head() in (since, await workspace.fork_point(tree.base)):
            raise HandOver("The agent said it was done, but committed no change.")
        if not await workspace.changed(tree.base):
            raise HandOver(f"Nothing was pushed: the branch no longer differs from {tree.base}.")
        changed = await workspace.changed_since_push(tree.branch, tree.base)
        if not await hybrid.may_push_human_only(context, changed):
            refuse_human_only(context.config, changed, "pushed")
        if marked := await workspace.with_conflict_markers(tree.base):
            raise HandOver(
                f"Nothing was pushed: there are conflict markers in {_format_paths(marked)}."
            )
        await reword_commits(context, tree)
        await context.claim.check()
        if tree.branch is None:
            raise UserError("This worktree is a read-only checkout, with no branch to push.")
        head = await workspace.export_commits()
        await (await context.clone()).push(head, tree.branch)
        await context.update(head_sha=head)
        step.summary = f"{head[:12]} to {tree.branch}"
        return None

    await hybrid.ask_first(context, id, "There is something to push")
    return await context.journal.step(id, do, str | None) is None


async def _commit_leftovers(run: Run[Subject], tree: Worktree) -> None:
    """Ask the agent to commit any uncommitted files. If it can't, commit them on its behalf."""
    author = next((each for each in reversed(run.sessions) if each.tree == tree), None)
    workspace = run.context.workspace(tree)
    if not (paths := (await workspace.status()).uncommitted):
        return
    message = f"Work on {run.context.record.title}"
    if author:
        answer = await author.ask("commit-work", answer=CommitAnswer, paths=paths)
        if answer.status == "done":
            return
        message = answer.summary or message
    await workspace.commit(sanitize.title(message), await identity_of(run.context))


def refuse_human_only(config: RepoConfig, paths: Iterable[str], action: str) -> None:
    if found := matching(config.human_only_paths, paths):
        raise HandOver(f"Nothing was {action}: only a person may change {_format_paths(found)}.")


def _format_paths(paths: list[str]) -> str:
    named = ", ".join(f"`{path}`" for path in paths[:MAX_NAMED_PATHS])
    if len(paths) > MAX_NAMED_PATHS:
        named += f" and {len(paths) - MAX_NAMED_PATHS} more"
    return named


async def open_pull_request(
    run: Run[Issue | None], change: Change, *, id: str = "open-pull-request"
) -> Pull:
    """Open a pull request for the run's pushed branch, or find the one that is already open.

    If the issue was labelled `auto:ship`, the pull request gets that label.

    Args:
        run: The current run.
        change: Supplies the title and the description.
        id: The step's name.

    Returns:
        The pull request.

    Raises:
        HandOver: The work is stacked on a pull request that was closed without merging.
    """
    context, issue = run.context, run.subject
    branch = branches.PREFIX + context.name

    async def find(step: Step) -> Pull | None:
        return await find_among(await (await context.github()).pulls_from(branch), step)

    async def find_among(every: list[Pull], step: Step) -> Pull | None:
        login = (await context.user()).login
        pulls = (pull for pull in every if same(pull.author, login))
        return next((p for p in pulls if p.is_open or marker(step.nonce) in p.body), None)

    async def send(step: Step) -> Pull:
        every = await (await context.github()).pulls_from(branch)
        if found := await find_among(every, step):
            return found
        if issue:
            await last_pull.refuse_to_go_on(context, last_pull.ended(every))
        lower = await layer_below(context)
        if lower and lower.is_open:
            with tolerating(422):  # the layer below has just merged, and its branch is gone
                return await create(step, lower)
            lower = await layer_below(context)
        if issue and lower and not (lower.is_open or lower.merged):
            await context.remember(issue.number, memory.STACKED_ON, "")
            raise HandOver(
                f"This was built on #{lower.number}, which was closed without merging. "
                "Another try opens a pull request that has the commits of both."
            )
        return await create(step, lower)

    async def create(step: Step, lower: Pull | None) -> Pull:
        github = await context.github()
        if lower and lower.is_open:
            base = lower.branch
        else:
            base = (await github.last_read_project()).default_branch
        opening = (f"Closes #{issue.number}" if issue else "", stacked_on(lower) if lower else "")
        own = None if await hybrid.is_hybrid(context) else own_issues(context)
        title = sanitize.title(change.title, own) or sanitize.title(context.record.title, own)
        body = descriptions.compose(opening, change.body or change.summary, own, step.nonce)
        return await github.create_pull(branch, base, title, body)

    async def do(step: Step) -> Pull:
        pull = await write(context, "create", send, find, Pull)
        await context.update(pull=pull.number)
        if is_sealed(pull.body):  # a pull request that was already open may have a person's edits
            await context.remember(pull.number, memory.TITLE, fingerprint(pull.title))
            await context.remember(pull.number, memory.DESCRIPTION, fingerprint(pull.body))
        if await hybrid.is_hybrid(context):
            await labels.put_on(await context.github(), pull, context.config.labels.hybrid)
        if issue and (await context.recall(issue.number)).get(memory.SHIP):
            await labels.put_on(await context.github(), pull, context.config.labels.ship)
            await context.remember(issue.number, memory.SHIP, "")
            await context.claim.set_lease_metadata({})
        step.summary = f"#{pull.number} {pull.title}"
        return pull

    return await context.journal.step(id, do, Pull)
