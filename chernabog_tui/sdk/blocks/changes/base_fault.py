"""Keeps an agent from being paid to fix a gate that fails because the base is red."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from chernabog_tui.engine.flow import REVERT
from chernabog_tui.engine.runs import waits
from chernabog_tui.engine.runs.context import RunContext
from chernabog_tui.engine.runs.endings import HandOver
from chernabog_tui.engine.runs.journal import Step
from chernabog_tui.git.clone import tracking_ref
from chernabog_tui.git.external.transfer import fetch_for_checkout
from chernabog_tui.github import base_commits
from chernabog_tui.github.base_commits import CheckedCommit
from chernabog_tui.policy import branches, memory, red_base
from chernabog_tui.sdk.facts.red_bases import failing_checks
from chernabog_tui.sdk.session import identity_of
from chernabog_tui.sdk.support import hybrid, trial_gate
from chernabog_tui.sdk.support.shell import ShellResult
from chernabog_tui.store.steps import StepKind
from chernabog_tui.text import listed
from chernabog_tui.threads import off_loop
from chernabog_tui.workspace.protocol import Worktree


@dataclass(frozen=True)
class GateFailure(ShellResult):
    red_commit: str = ""
    """The commit at which the branch left its base, if the command fails there too."""


async def blame(
    run: RunContext, step: Step, tree: Worktree, commands: Sequence[str], failed: ShellResult
) -> GateFailure:
    """Try the commands on the base, if its CI is red or still running where the branch left it."""
    failure, workspace = GateFailure(**vars(failed)), run.workspace(tree)
    github, clone, status = await run.github(), await run.clone(), await workspace.status()
    is_layer = branches.is_engine_branch(tree.base, github.branch_prefixes)
    if is_layer or status.modified or status.operation or await _is_to_mend_the_base(run):
        return failure
    head = await workspace.export_commits()
    if not (fork := await off_loop(clone.git.ask, "merge-base", head, tracking_ref(tree.base))):
        return failure
    commits = await base_commits.down_to_ended(github, fork)
    running = red_base.running(commits[0], run.config, run.clock())
    if not (running or await failing_checks(github, run.config, tree.base, commits)):
        return failure

    async def base_commit() -> str:
        await fetch_for_checkout(clone, tree.base, fork)
        return fork

    notice = f"Trying {tree.base} by itself, in case the failure is not this change's."
    on_base = await trial_gate.outcome(  # on a copy of the step, which keeps its own output
        run, replace(step), fork, commands, tree.base, base_commit, notice=notice
    )
    return replace(failure, red_commit=fork) if on_base.command == failed.command else failure


async def wait_out(run: RunContext, tree: Worktree, failure: GateFailure, gate: str) -> bool:
    """If the base is to blame, wait until it is green and merge it in.

    Returns whether the gate should run again, with no fix. `gate` is the step that failed.
    """
    if not failure.red_commit:
        return False

    async def is_green() -> bool | None:
        github = await run.github()
        branch = await github.branch(tree.base)
        commits = await base_commits.newest_commits(github, branch) if branch else ()
        fork = CheckedCommit(failure.red_commit, (await github.checks(failure.red_commit)).results)
        if red := await failing_checks(github, run.config, tree.base, commits):
            state = f"which is red: {listed([check.name for check in red])} failed"
        elif red_base.running(fork, run.config, run.clock()):
            state = "whose checks are running"
        else:
            return True
        await run.report(f"waits for {tree.base}, {state}. `{failure.command}` fails there too")
        return None

    async def wait(step: Step) -> bool:
        if step.resumed and not await is_green():
            return False  # a person may have stepped in, and mended the branch
        return await waits.until(run, is_green)

    if not await run.journal.step(f"{red_base.WAIT_STEP}-{gate}", wait, bool, StepKind.WAIT):
        return True
    name = f"merge-base-{gate}"
    await hybrid.ask_first(run, name, f"{tree.base} is to be merged in")
    return await run.journal.step(name, lambda step: _merge(run, step, tree, failure), bool)


async def _merge(run: RunContext, step: Step, tree: Worktree, failure: GateFailure) -> bool:
    """Returns whether the base had moved. If not, its CI passes what the gate doesn't."""
    workspace, clone = run.workspace(tree), await run.clone()
    if await clone.fetch_branch(tree.base) == failure.red_commit:
        step.summary = f"{tree.base} has no new commit"
        return False
    await fetch_for_checkout(clone, tree.base)
    merge = await workspace.begin_merge(tree.branch, tree.base, await identity_of(run))
    if merge.conflicts:
        if saved := await workspace.reset(merge.ours):
            await run.update(saved_ref=saved)
        raise HandOver(
            f"`{failure.command}` failed because of {tree.base}. That is green again, but "
            f"conflicts with this branch in {listed(merge.conflicts)}.",
            failure.output,
        )
    await run.update(base_sha=await workspace.fork_point(tree.base))
    step.summary = "no conflict"
    return True


async def _is_to_mend_the_base(run: RunContext) -> bool:
    known = await run.recall(run.record.item) if run.record.item is not None else {}
    return run.record.recipe == REVERT or bool(known.get(memory.FIXES_BASE))
