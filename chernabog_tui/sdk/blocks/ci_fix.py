"""Gives a CI failure to the agent, and sends its fix."""

from dataclasses import dataclass

from chernabog_tui.engine.flow import Subject
from chernabog_tui.github.checks import Check
from chernabog_tui.github.model import Pull
from chernabog_tui.github.repository import Repository
from chernabog_tui.sdk.blocks.local_gate import ask_to_fix, worktree_of
from chernabog_tui.sdk.blocks.pull_request import push
from chernabog_tui.sdk.run import Run
from chernabog_tui.sdk.session import Session
from chernabog_tui.text import clean

LOG_TAIL = 6000
LOGS_READ = 4


@dataclass(frozen=True)
class Result:
    head: str
    summary: str
    failed: tuple[Check, ...] = ()
    log: str = ""
    red_on_base: bool = False
    overtaken: str = ""
    """`conflict` or `push`, if one of those ended the wait."""


async def failure_logs(github: Repository, failed: tuple[Check, ...]) -> str:
    tails = [(c.name, clean(await github.log(c))[-LOG_TAIL:].strip()) for c in failed[:LOGS_READ]]
    return "\n\n".join(f"== {name} ==\n{tail or '(no log)'}" for name, tail in tails)


async def fix_ci(run: Run[Subject], pull: Pull, fixer: Session, result: Result, name: str) -> bool:
    """Fix as `fix-<name>` and push as `push-<name>`. Returns whether the head has moved."""
    await ask_to_fix(fixer, f"fix-{name}", "fix-ci", ci=result)
    await push(run, worktree_of(fixer), since=result.head, id=f"push-{name}")
    return True
