"""Gives a CI failure to the agent, and sends its fix."""

from dataclasses import dataclass

from chernabog_tui.engine.ending import HandOver
from chernabog_tui.engine.flow import Subject
from chernabog_tui.engine.journal import Step
from chernabog_tui.engine.run import LiveRun
from chernabog_tui.github.checks import Check
from chernabog_tui.github.model import Pull
from chernabog_tui.github.repository import Repository
from chernabog_tui.policy import memory
from chernabog_tui.sdk import ci_logs, descriptions
from chernabog_tui.sdk.answers import Fix
from chernabog_tui.sdk.blocks.local_gate import ask_to_fix, worktree_of
from chernabog_tui.sdk.blocks.pull_request import push, push_if_moved
from chernabog_tui.sdk.briefing import Quoted, quote
from chernabog_tui.sdk.own_issue import own_issues
from chernabog_tui.sdk.run import Run
from chernabog_tui.sdk.session import Session
from chernabog_tui.text import fingerprint, without_markers
from chernabog_tui.worktrees.git import off_loop

LOGS_QUOTED = 4
LOGS_SAVED = 20


@dataclass(frozen=True)
class Result:
    head: str
    summary: str
    failed: tuple[Check, ...] = ()
    log: str = ""
    red_on_base: bool = False
    overtaken: str = ""
    """`conflict` or `push`, if one of those ended the wait."""


@dataclass(frozen=True)
class _Evidence:
    """What the fixer is shown besides the failing part of each log."""

    pull: Quoted | None
    log_files: tuple[str, ...]


async def failure_logs(github: Repository, failed: tuple[Check, ...]) -> str:
    parts = [(c.name, ci_logs.failing_part(await github.log(c))) for c in failed[:LOGS_QUOTED]]
    return "\n\n".join(f"== {name} ==\n{part or '(no log)'}" for name, part in parts)


async def fix_ci(run: Run[Subject], pull: Pull, fixer: Session, result: Result, name: str) -> bool:
    """Fix as `fix-<name>` and push as `push-<name>`. Returns whether the head has moved.

    A new title or description is sent as `edit-<name>`, and then no commit is needed.
    """
    live, tree = run._live, worktree_of(fixer)
    folder = tree.path / ci_logs.folder_for(name)

    async def gather(_: Step) -> _Evidence:
        github = await live.github()
        logs = [(check.name, await github.log(check)) for check in result.failed[:LOGS_SAVED]]
        files = await off_loop(lambda: ci_logs.write(folder, [each for each in logs if each[1]]))
        now = quote(await github.pull(pull.number))
        return _Evidence(now, tuple(f"{folder.name}/{file}" for file in files))

    with live.journal.scope(name, nested=True):
        seen = await live.journal.step("evidence", gather, _Evidence)
    try:
        fix = await ask_to_fix(
            fixer, f"fix-{name}", "fix-ci", ci=result, pull=seen.pull, log_files=seen.log_files
        )
    except HandOver:  # after any other break the turn is resumed, and needs the files
        await off_loop(lambda: ci_logs.remove(folder))
        raise
    await off_loop(lambda: ci_logs.remove(folder))
    if (fix.title or fix.body) and await _edit_pull(live, pull.number, fix, f"edit-{name}"):
        return await push_if_moved(run, tree, since=result.head, id=f"push-{name}")
    await push(run, tree, since=result.head, id=f"push-{name}")
    return True


async def _edit_pull(run: LiveRun, number: int, fix: Fix, name: str) -> bool:
    """Returns whether the fix changes the title or the description."""

    async def draft(_: Step) -> tuple[str, str] | None:
        pull = await (await run.github()).pull(number)
        title, body = descriptions.edited(pull, fix.title, fix.body, own_issues(run))
        is_same = title == pull.title and _words(body) == _words(pull.body)
        known = await run.recall(number)
        # A person's edit must still hold the merge when the agent has written over it.
        pairs = ((memory.TITLE, pull.title, title), (memory.DESCRIPTION, pull.body, body))
        for key, old, new in () if is_same else pairs:
            if known.get(key) == fingerprint(old):
                await run.remember(number, key, fingerprint(new))
        return None if is_same else (title, body)

    async def do(step: Step) -> bool:
        # Stored first: after a crash, the edit that was sent would look like no change.
        edit = await run.journal.step("draft", draft, tuple[str, str] | None)
        if edit:
            await (await run.github()).edit_pull(number, *edit)
        step.summary = edit[0] if edit else "no change"
        return bool(edit)

    return await run.journal.step(name, do, bool)


def _words(description: str) -> list[str]:
    return without_markers(description).split()
