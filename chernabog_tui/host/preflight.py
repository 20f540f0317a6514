"""Tries a repo's `install` and `localGate` on its default branch, before a run needs them."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import MachineConfig
from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.errors import UserError
from chernabog_tui.host.access import Access
from chernabog_tui.sandbox.command import CommandSpec, Exit
from chernabog_tui.sandbox.environment import child_environment
from chernabog_tui.sdk.support.shell import in_shell
from chernabog_tui.store import Store
from chernabog_tui.workspace.manager import open_workspaces
from chernabog_tui.workspace.protocol import Workspace


@dataclass(frozen=True)
class Preflight:
    """A checkout like those that runs get, with the same environment."""

    workspace: Workspace
    _env: Mapping[str, str]

    async def run(self, command: str, config: RepoConfig) -> Exit:
        limit = config.limits.command_timeout
        return await self.workspace.run(CommandSpec(in_shell(command), self._env, limit))


@asynccontextmanager
async def open_preflight(
    home: Home, access: Access, store: Store, config: MachineConfig, environ: Mapping[str, str]
) -> AsyncIterator[Preflight]:
    branch = access.project.default_branch
    tip = await access.clone.fetch_branch(branch)
    if tip is None:
        raise UserError(f"{access.project.name} has no commit yet. Push one to {branch} first.")
    with TemporaryDirectory(prefix="chernabog-trial-") as folder:
        async with open_workspaces(home, store, config, environ) as workspaces:
            workspace = workspaces.at(access.project.name, Path(folder, "trial"))
            await workspace.open(None, branch, tip, afresh=True)
            yield Preflight(workspace, child_environment(config, environ))
