"""Tries a repo's `install` and `localGate` on its default branch, before a run needs them."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from chernabog_tui.config.machine import MachineConfig
from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.errors import UserError
from chernabog_tui.host.access import Access
from chernabog_tui.sandbox.environment import child_environment
from chernabog_tui.sandbox.process import Exit, Supervisor
from chernabog_tui.sdk.support.shell import in_shell
from chernabog_tui.store import Store
from chernabog_tui.workspace.worktree import Worktree


@dataclass(frozen=True)
class Preflight:
    """A checkout like those that runs get, with the same environment."""

    tree: Worktree
    _supervisor: Supervisor
    _env: Mapping[str, str]

    async def run(self, command: str, config: RepoConfig) -> Exit:
        limit = config.limits.command_timeout
        argv = in_shell(command)
        return await self._supervisor.run(argv, cwd=self.tree.path, env=self._env, timeout=limit)


@asynccontextmanager
async def open_preflight(
    access: Access, store: Store, config: MachineConfig, environ: Mapping[str, str]
) -> AsyncIterator[Preflight]:
    branch = access.project.default_branch
    tip = await access.clone.fetch_branch(branch)
    if tip is None:
        raise UserError(f"{access.project.name} has no commit yet. Push one to {branch} first.")
    with TemporaryDirectory(prefix="chernabog-trial-") as folder:
        tree = Worktree(access.clone, Path(folder, "trial"), None, branch)
        await tree.open(tip, afresh=True)
        yield Preflight(tree, Supervisor(store), child_environment(config, environ))
