"""Takes a branch through the push check, has the agent mend what it can, and pushes."""

from dataclasses import dataclass, field, replace
from itertools import count

from chernabog_tui.engine.runs.context import RunContext
from chernabog_tui.engine.runs.endings import HandOver
from chernabog_tui.engine.runs.journal import Step
from chernabog_tui.engine.work import Subject
from chernabog_tui.errors import UserError
from chernabog_tui.git.clone import tracking_ref
from chernabog_tui.git.external.transfer import fetch_for_check, upload_for_push
from chernabog_tui.github import sanitize
from chernabog_tui.outgoing.push import PushFault, PushRefusal, PushRequest, check_push
from chernabog_tui.sdk.answers import CommitAnswer, Fix
from chernabog_tui.sdk.blocks.changes import base_fault
from chernabog_tui.sdk.blocks.changes.local_gate import ask_to_fix, gate_as_committed
from chernabog_tui.sdk.blocks.changes.prove_tests import note_request_for_proof, prove_tests
from chernabog_tui.sdk.posts.commit_messages import reword_commits
from chernabog_tui.sdk.run import Run
from chernabog_tui.sdk.session import Session, identity_of
from chernabog_tui.sdk.support import gate_commands, hybrid
from chernabog_tui.threads import off_loop
from chernabog_tui.workspace.protocol import Worktree

FIX_ROUNDS = 2
"""How often the agent may mend its commits after a refusal, in one push."""
_MENDABLE = (PushFault.UNFINISHED, PushFault.REWRITTEN, PushFault.LEAK, PushFault.DANGLING)


async def push(run: Run[Subject], tree: Worktree, *, since: str = "", id: str = "push") -> None:
    """Check the branch's new commits, and push them.

    Uncommitted files first go back to the agent that worked in the tree. If an agent's commit
    message would close another issue, the message is reworded. The local gate runs unless it has
    passed on this very commit. That agent also gets two chances to mend commits that hold a secret
    or one of the `copyFiles`, that rewrite what was pushed, or that are in an unfinished rebase.

    The step `prove-tests` then [tries the change's tests on the base](evidence.md). With
    `requireProof`, a change that they don't prove goes back to the agent once, as `fix-proof`.

    Args:
        run: The current run.
        tree: The worktree whose branch is pushed.
        since: A commit that the branch must have moved on from.
        id: The step's name.

    Raises:
        HandOver: There is no change, or the [push check](outgoing.md#before-a-push) refuses the
            commits and the agent can't mend them.
    """
    await push_if_moved(run, tree, since=since, id=id, required=True)


async def push_if_moved(
    run: Run[Subject], tree: Worktree, *, since: str, id: str, required: bool = False
) -> bool:
    """Like `push`, and returns whether it pushed.

    A head that is still at `since` is an error only if a push is `required`.
    """
    context, author = run.context, _author_in(run, tree)
    if not await push_unproved(run, tree, since=since, id=id, required=required):
        return False
    name = "prove-tests" if id == "push" else f"prove-tests-{id.removeprefix('push-')}"
    may_go_back = author is not None and not context.journal.has("fix-proof")
    if (missing := await prove_tests(context, tree, name, may_go_back=may_go_back)) and author:
        patterns = context.config.test_paths
        await author.ask("fix-proof", answer=Fix, result=missing.result, test_paths=patterns)
        await note_request_for_proof(context, context.record.pull)
        await push_if_moved(run, tree, since=missing.head, id="push-proof")
    return True


def _author_in(run: Run[Subject], tree: Worktree) -> Session | None:
    return next((each for each in reversed(run.sessions) if each.tree == tree), None)


async def push_unproved(
    run: Run[Subject], tree: Worktree, *, since: str = "", id: str = "push", required: bool = True
) -> bool:
    """Like `push_if_moved`, without trying the change's tests on the base."""
    context = run.context
    if (branch := tree.branch) is None:
        raise UserError("This worktree is a read-only checkout, with no branch to push.")

    async def do(step: Step) -> str | None:
        """Push and return None, or return why nothing was pushed."""
        if step.resumed:  # the checks come first, and the agent mustn't change what they read
            await context.places.stop_turns()
        head = await _Preparation(context, tree, branch, _author_in(run, tree)).checked_head(since)
        if head is None and required:
            raise HandOver("The agent said it was done, but committed no change.")
        if head is None:
            step.summary = "no new commit"
            return step.summary
        await upload_for_push(await context.clone(), tree.base, head)
        await context.claim.check()
        await (await context.clone()).push(head, branch)
        await context.update(head_sha=head)
        await context.workspace(tree).sync_refs(branch, tree.base)
        step.summary = f"{head[:12]} to {branch}"
        return None

    await hybrid.ask_first(context, id, "There is something to push")
    return await context.journal.step(id, do, str | None) is None


@dataclass
class _Preparation:
    """Repeats the push check until it passes, and does what each refusal calls for."""

    run: RunContext
    tree: Worktree
    branch: str
    author: Session | None
    permitted: set[str] = field(default_factory=set)
    left_out: set[str] = field(default_factory=set)
    """The uncommitted files that the agent was asked about, and chose not to commit."""
    fixes: int = 0
    gates: int = 0
    excused: int = 0
    """The gates that failed because of the base."""

    async def checked_head(self, since: str) -> str | None:
        """Return the commit that passed the check, or None if the branch has nothing new."""
        clone, rounds = await self.run.clone(), count(1)
        while True:
            n = next(rounds)
            suffix = f"-{n}" if n > 1 else ""
            request = await self._request(suffix)
            await self.run.claim.check()  # a run that lost its claim has nothing to hand over
            private = await self.run.private_data()
            refusal = await off_loop(check_push, clone, request, self.run.config, private)
            if await self._has_nothing_new(request, since, refusal):
                return None
            if refusal is None:
                return request.head
            if refusal.fault is PushFault.UNGATED:
                await self._run_gate(refusal)
            elif refusal.fault is PushFault.HUMAN_ONLY:
                await self._ask_person(refusal, suffix)
            else:
                await self._ask_agent(request, refusal)

    async def _request(self, suffix: str) -> PushRequest:
        """Bring the workspace's commits and the server's branches into the engine's clone."""
        run, workspace = self.run, self.run.workspace(self.tree)
        await workspace.complete_checkout()  # the agent may have merged, and left submodules behind
        status = await workspace.status()
        if status.branch == self.branch and not status.operation:
            await self._commit_leftovers(status.uncommitted, suffix)
            if status.uncommitted:  # the agent may have had a turn
                status = await workspace.status()
            await reword_commits(run, self.tree)
        head, clone = await workspace.export_commits(), await run.clone()
        await clone.fetch_branch(self.tree.base)
        await fetch_for_check(clone, self.tree.base, head)
        return PushRequest(
            head=head,
            branch=self.branch,
            base=self.tree.base,
            pushed=await clone.fetch_branch(self.branch),
            checked_out=status.branch,
            operation=status.operation,
            passed=await gate_commands.passed_on(run, head),
            permitted=self.permitted,
        )

    async def _commit_leftovers(self, paths: list[str], suffix: str) -> None:
        """Ask the agent to commit any uncommitted files. If it can't, commit them on its behalf."""
        if self.left_out.issuperset(paths):
            return
        workspace, message = self.run.workspace(self.tree), f"Work on {self.run.record.title}"
        if self.author:
            answer = await self.author.ask(f"commit-work{suffix}", answer=CommitAnswer, paths=paths)
            if answer.status == "done":
                self.left_out = {*(await workspace.status()).uncommitted}
                return
            message = answer.summary or message
        await workspace.commit(sanitize.title(message), await identity_of(self.run))

    async def _has_nothing_new(
        self, request: PushRequest, since: str, refusal: PushRefusal | None
    ) -> bool:
        if refusal and refusal.fault in (PushFault.UNFINISHED, PushFault.BASE_REWRITTEN):
            return False
        if refusal and refusal.fault is PushFault.NO_CHANGE:
            since_fork = await self.run.workspace(self.tree).fork_point(self.tree.base)
            return request.head in (since, since_fork)
        return request.head == since

    async def _run_gate(self, refusal: PushRefusal) -> None:
        self.gates += 1
        rounds = self.run.config.limits.local_gate_rounds + self.excused
        if self.gates > rounds + 2:  # a formatter needs one run to make its changes, then another
            raise _hand_over(refusal, "The command keeps changing files that git tracks.")
        name = f"gate-{self.gates}"
        if failure := await gate_as_committed(self.run, self.tree, refusal.details, name):
            if await base_fault.wait_out(self.run, self.tree, failure, name):
                self.excused += 1
                return
            if self.author is None or self.gates > rounds:
                reason = f"Nothing was pushed: `{failure.command}` {failure.problem}."
                raise HandOver(reason, failure.output)
            self.left_out.clear()
            await ask_to_fix(self.author, f"fix-{name}", "fix-local-gate", failure=failure)

    async def _ask_person(self, refusal: PushRefusal, suffix: str) -> None:
        if not await hybrid.may_push_human_only(self.run, refusal.details, f"human-only{suffix}"):
            raise _hand_over(refusal)
        self.permitted.update(refusal.details)

    async def _save_submodules(self, refusal: PushRefusal) -> PushRefusal:
        """Save the work in submodules before the agent drops it, and add where it is."""
        notes = []
        for ref, path in (await self.run.workspace(self.tree).save_submodules()).items():
            await self.run.update(saved_ref=ref)
            notes.append(f"The work in `{path}` is saved as {ref}.")
        return replace(refusal, details=[*refusal.details, *notes])

    async def _ask_agent(self, request: PushRequest, refusal: PushRefusal) -> None:
        pushed_by_another = request.pushed not in (None, self.run.record.head_sha)
        if refusal.fault is PushFault.REWRITTEN and pushed_by_another:
            raise HandOver(f"Nothing was pushed: someone else pushed to {self.branch} meanwhile.")
        if refusal.fault in (PushFault.DANGLING, PushFault.NEW_ADDRESS):
            refusal = await self._save_submodules(refusal)
        if refusal.fault not in _MENDABLE or self.author is None or self.fixes == FIX_ROUNDS:
            raise _hand_over(refusal, "\n".join(refusal.details))
        self.fixes += 1
        git, base = (await self.run.clone()).git, tracking_ref(request.base)
        fork_point = await off_loop(git.ask, "merge-base", base, request.head)
        await ask_to_fix(
            self.author,
            f"fix-push-{self.fixes}",
            "fix-push",
            fault=refusal.fault.name.lower(),
            problems=refusal.details or [refusal.reason],
            branch=self.branch,
            kept=request.pushed or fork_point or self.run.record.base_sha,
        )


def _hand_over(refusal: PushRefusal, detail: str = "") -> HandOver:
    return HandOver(f"Nothing was pushed: {refusal.reason}.", detail)
