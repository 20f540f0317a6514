"""Pushing a branch and opening its pull request."""

from collections.abc import Iterable

from chernabog_tui.config.repo import RepoConfig, matching
from chernabog_tui.engine.ending import HandOver
from chernabog_tui.engine.flow import Subject
from chernabog_tui.engine.journal import Step
from chernabog_tui.engine.write import write
from chernabog_tui.github.model import Issue, Pull, same
from chernabog_tui.github.repository import tolerating
from chernabog_tui.github.stacks import stacked_on
from chernabog_tui.policy import branches, memory
from chernabog_tui.sdk import descriptions, hybrid, labels, last_pull, outgoing
from chernabog_tui.sdk.answers import Change, Commit
from chernabog_tui.sdk.blocks.stack import layer_below
from chernabog_tui.sdk.own_issue import own_issues, reword_commits
from chernabog_tui.sdk.run import Run
from chernabog_tui.sdk.session import identity_of
from chernabog_tui.text import fingerprint, is_sealed, marker
from chernabog_tui.worktrees.worktree import Worktree

NAMED_PATHS = 10


async def push(run: Run[Subject], tree: Worktree, *, since: str = "", id: str = "push") -> None:
    """Push the branch. It needs a change, no conflict markers and no `humanOnlyPaths`.

    Those are judged on what the new commits change. With `since`, the head must also have moved on
    from that commit. An agent's commit message that would close another issue is reworded first.
    """
    await _push(run, tree, since, id, required=True)


async def push_if_moved(run: Run[Subject], tree: Worktree, *, since: str, id: str) -> bool:
    """As `push`, but a head that is still at `since` is no fault. Returns whether it pushed."""
    return await _push(run, tree, since, id, required=False)


async def _push(run: Run[Subject], tree: Worktree, since: str, id: str, *, required: bool) -> bool:
    live = run._live

    async def do(step: Step) -> str | None:
        """Why nothing was pushed, if nothing was."""
        await _see_to_leftovers(run, tree)
        if not required and await tree.head() == since:
            step.summary = "no new commit"
            return step.summary
        if await tree.head() in (since, await tree.fork_point()):
            raise HandOver("The agent said it was done, but committed no change.")
        if not await tree.changed():
            raise HandOver(f"Nothing was pushed: the branch no longer differs from {tree.base}.")
        changed = await tree.changed_since_push()
        if not await hybrid.may_push_human_only(live, changed):
            refuse_human_only(live.config, changed, "pushed")
        if marked := await tree.with_conflict_markers():
            raise HandOver(f"Nothing was pushed: there are conflict markers in {_list(marked)}.")
        await reword_commits(live, tree)
        await live.claim.check()
        head = await tree.push()
        await live.update(head_sha=head)
        step.summary = f"{head[:12]} to {tree.branch}"
        return None

    await hybrid.ask_first(live, id, "There is something to push")
    return await live.journal.step(id, do, str | None) is None


async def _see_to_leftovers(run: Run[Subject], tree: Worktree) -> None:
    author = next((each for each in reversed(run._sessions) if each.tree == tree), None)
    if not (paths := await tree.uncommitted()):
        return
    message = f"Work on {run._live.record.title}"
    if author:
        answer = await author.ask("commit-work", answer=Commit, paths=paths)
        if answer.status == "done":
            return
        message = answer.summary or message
    await tree.commit_all(outgoing.title(message), await identity_of(run._live))


def refuse_human_only(config: RepoConfig, paths: Iterable[str], action: str) -> None:
    if found := matching(config.human_only_paths, paths):
        raise HandOver(f"Nothing was {action}: only a person may change {_list(found)}.")


def _list(paths: list[str]) -> str:
    more = len(paths) - NAMED_PATHS
    return ", ".join(f"`{p}`" for p in paths[:NAMED_PATHS]) + (f" and {more} more" * (more > 0))


async def open_pull_request(
    run: Run[Issue | None], change: Change, *, id: str = "open-pull-request"
) -> Pull:
    """Open the branch's pull request, or find the one that is open. `auto:ship` is copied to it."""
    live, issue = run._live, run.subject
    branch = branches.PREFIX + live.name

    async def find(step: Step) -> Pull | None:
        return await find_among(await (await live.github()).pulls_from(branch), step)

    async def find_among(every: list[Pull], step: Step) -> Pull | None:
        login = (await live.user()).login
        pulls = (pull for pull in every if same(pull.author, login))
        return next((p for p in pulls if p.is_open or marker(step.nonce) in p.body), None)

    async def send(step: Step) -> Pull:
        every = await (await live.github()).pulls_from(branch)
        if found := await find_among(every, step):
            return found
        if issue:
            await last_pull.refuse_to_go_on(live, last_pull.ended(every))
        lower = await layer_below(live)
        if lower and lower.is_open:
            with tolerating(422):  # it has merged this moment, and its branch is gone
                return await create(step, lower)
            lower = await layer_below(live)
        if issue and lower and not (lower.is_open or lower.merged):
            await live.remember(issue.number, memory.STACKED_ON, "")
            raise HandOver(
                f"This was built on #{lower.number}, which was closed without merging. "
                "Another try opens a pull request that has the commits of both."
            )
        return await create(step, lower)

    async def create(step: Step, lower: Pull | None) -> Pull:
        github = await live.github()
        base = (
            lower.branch
            if lower and lower.is_open
            else (await github.last_read_project()).default_branch
        )
        opening = (f"Closes #{issue.number}" if issue else "", stacked_on(lower) if lower else "")
        own = None if await hybrid.is_hybrid(live) else own_issues(live)
        title = outgoing.title(change.title, own) or outgoing.title(live.record.title, own)
        body = descriptions.compose(opening, change.body or change.summary, own, step.nonce)
        return await github.create_pull(branch, base, title, body)

    async def do(step: Step) -> Pull:
        pull = await write(live, "create", send, find, Pull)
        await live.update(pull=pull.number)
        if is_sealed(pull.body):  # one that was open already may have a person's edits
            await live.remember(pull.number, memory.TITLE, fingerprint(pull.title))
            await live.remember(pull.number, memory.DESCRIPTION, fingerprint(pull.body))
        if await hybrid.is_hybrid(live):
            await labels.put_on(await live.github(), pull, live.config.labels.hybrid)
        if issue and (await live.recall(issue.number)).get(memory.SHIP):
            await labels.put_on(await live.github(), pull, live.config.labels.ship)
            await live.remember(issue.number, memory.SHIP, "")
            await live.claim.bequeath({})
        step.summary = f"#{pull.number} {pull.title}"
        return pull

    return await live.journal.step(id, do, Pull)
