"""Runs the repo's own checks before anything is pushed."""

from collections.abc import Sequence
from itertools import count

from chernabog_tui.engine.runs.context import RunContext
from chernabog_tui.engine.runs.endings import HandOver
from chernabog_tui.engine.runs.journal import Step
from chernabog_tui.engine.work import Subject
from chernabog_tui.errors import UserError
from chernabog_tui.sdk.answers import Fix
from chernabog_tui.sdk.blocks.changes import base_fault
from chernabog_tui.sdk.blocks.changes.base_fault import GateFailure
from chernabog_tui.sdk.posts.commit_messages import reword_commits
from chernabog_tui.sdk.run import Run
from chernabog_tui.sdk.session import Session
from chernabog_tui.sdk.support import gate_commands
from chernabog_tui.store.steps import StepKind
from chernabog_tui.text import plural
from chernabog_tui.workspace.protocol import Worktree


async def local_gate(run: Run[Subject], fixer: Session, *, id: str = "local-gate") -> None:
    """Run the repo's `localGate` commands, and have an agent fix what fails.

    If the base is red and the command fails there too, the run waits until the base is green. It
    then merges the base in, and runs the commands again.

    Args:
        run: The current run.
        fixer: The session that fixes failures. The commands run in its worktree.
        id: Names the steps: `<id>-<n>` runs the commands, and `fix-<id>-<n>` fixes a failure.

    Raises:
        HandOver: The agent gave up, or a command still fails after `limits.localGateRounds` fixes.
        UserError: The session has no worktree with a branch.
    """
    context, tree = run.context, worktree_of(fixer)

    async def first_failure(step: Step) -> GateFailure | None:
        await reword_commits(context, tree)  # so that the commit that passes is the one pushed
        workspace = context.workspace(tree)
        paths = []
        if any(gate.paths for gate in context.config.local_gate):
            paths = [*await workspace.changed(tree.base), *(await workspace.status()).uncommitted]
        due = context.config.gate_for(paths)
        return await _first_failure(context, step, tree, due, alone=False)

    fixes = 0
    with context.journal.block(id):
        for n in count(1):
            failure = await context.journal.step(
                f"{id}-{n}", first_failure, GateFailure | None, StepKind.COMMAND
            )
            if failure is None:
                return
            if await base_fault.wait_out(context, tree, failure, f"{id}-{n}"):
                continue
            if fixes >= context.config.limits.local_gate_rounds:
                after = f"after {plural(fixes, 'round')} of fixes"
                raise HandOver(f"`{failure.command}` {failure.problem} {after}.", failure.output)
            fixes += 1
            await ask_to_fix(fixer, f"fix-{id}-{n}", "fix-local-gate", failure=failure)


async def gate_as_committed(
    run: RunContext, tree: Worktree, commands: Sequence[str], name: str
) -> GateFailure | None:
    """Run commands on the last commit alone, as the step `name`. Returns the first failure.

    Uncommitted files are saved to a ref and removed, since a check might pass only thanks to them.
    """

    async def do(step: Step) -> GateFailure | None:
        return await _first_failure(run, step, tree, commands, alone=True)

    return await run.journal.step(name, do, GateFailure | None, StepKind.COMMAND)


async def _first_failure(
    run: RunContext, step: Step, tree: Worktree, commands: Sequence[str], *, alone: bool
) -> GateFailure | None:
    if commands:
        last = (await gate_commands.check_all(run, step, commands, tree, alone=alone))[-1]
        if not last.ok:
            return await base_fault.blame(run, step, tree, commands, last)
    step.summary = ", ".join(commands) or "no command applies"
    return None


async def ask_to_fix(fixer: Session, name: str, prompt: str, **given: object) -> Fix:
    """Ask the agent to fix a failure. If the agent can't, hand the run over to a person."""
    fix = await fixer.ask(name, answer=Fix, prompt=prompt, **given)
    if fix.status == "needs-human":
        raise HandOver(f"The agent can't fix it: {fix.summary}")
    return fix


def worktree_of(session: Session) -> Worktree:
    if session.tree is None or session.tree.branch is None:
        raise UserError(
            f"The `{session.role}` session has no branch. Give it a worktree from "
            "`prepare_worktree`."
        )
    return session.tree
