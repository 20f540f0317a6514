"""Turns on Claude Code's own sandbox, checks that it can start, and cleans up after it."""

import asyncio
import stat
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from chernabog_tui.agents.adapter import TurnJob
from chernabog_tui.agents.turn import AgentError
from chernabog_tui.sandbox.command import CommandSpec
from chernabog_tui.sandbox.process import locate
from chernabog_tui.text import one_line

SETTINGS = {
    "enabled": True,
    "failIfUnavailable": True,
    "allowUnsandboxedCommands": False,
    "autoAllowBashIfSandboxed": False,  # or any command would run, in a read-only step too
}
BRIEFING = (
    "Your commands run in a sandbox. It puts placeholders such as `.bashrc` in the working "
    "folder: leave them alone, and stage files by name, since `git add -A` fails on them."
)
TRIAL_SECONDS = 30

_PROGRAMS = ("bwrap", "socat")
_TRIAL = "bwrap --unshare-user --unshare-pid --unshare-net --ro-bind / / --proc /proc true"
_OPT_OUT = "or remove the agent's `sandbox` from this machine's config.yaml."


def missing(env: Mapping[str, str]) -> str | None:
    """What the sandbox needs and this machine lacks, with the fix."""
    needed = _PROGRAMS if sys.platform == "linux" else ()
    if absent := [f"`{name}`" for name in needed if not locate(name, env, Path("/"))]:
        return (
            f"Claude Code's sandbox needs {' and '.join(absent)} on PATH. "
            f"Install the packages bubblewrap and socat, {_OPT_OUT}"
        )
    return None


@asynccontextmanager
async def prepared(job: TurnJob) -> AsyncIterator[None]:
    """Run a sandboxed Claude Code inside this context. Raises if the sandbox can't start."""
    if sys.platform == "linux":
        await _try_bubblewrap(job)
    await asyncio.to_thread(_remove_placeholders, job.turn.cwd)
    try:
        yield
    finally:
        await asyncio.to_thread(_remove_placeholders, job.turn.cwd)


async def _try_bubblewrap(job: TurnJob) -> None:
    # Claude Code only checks that bubblewrap is installed, and would waste a turn if it fails.
    trial = await job.supervisor.run(
        CommandSpec(_TRIAL.split(), job.env, TRIAL_SECONDS), job.turn.cwd
    )
    if trial.code != 0:
        cause = one_line(trial.tail)[:500].rstrip(".") or f"bwrap exited with code {trial.code}"
        raise AgentError(
            f"Claude Code's sandbox can't start here: {cause}. "
            f"Let bubblewrap create user namespaces on this machine, {_OPT_OUT}"
        )


def _remove_placeholders(folder: Path) -> None:
    """Delete the mount points that a killed Claude Code leaves, before they are committed.

    They are empty and read-only, and git checks out no file as read-only.
    """
    own = folder / ".claude"
    for path in (*folder.glob(".*"), *(() if own.is_symlink() else own.glob("*"))):
        with suppress(FileNotFoundError):
            found = path.lstat()
            if stat.S_ISREG(found.st_mode) and not (found.st_size or found.st_mode & stat.S_IWUSR):
                path.unlink()
