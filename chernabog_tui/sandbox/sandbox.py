"""`Sandbox`: the files and ports that one command, or one agent's turn, may use."""

import asyncio
import os
import shutil
import socket
import sys
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from chernabog_tui.errors import UserError
from chernabog_tui.sandbox.homes import clear_way
from chernabog_tui.sandbox.loopback import IS_PRIVATE, Loopback
from chernabog_tui.sandbox.network.rules import RefusedHost
from chernabog_tui.sandbox.plan import Mount, MountMode, MountPlan, PrivateFolders, mounts
from chernabog_tui.sandbox.systems import bubblewrap, seatbelt
from chernabog_tui.sandbox.toolchains.programs import program_mounts

_BOOTSTRAP = Path(__file__).with_name("bootstrap.py")
_TAKE_TERMINAL = (
    "import os, signal, sys; os.login_tty(os.dup(0)); "
    "signal.signal(signal.SIGHUP, signal.SIG_DFL); os.execv(sys.argv[1], sys.argv[1:])"
)
_PYTHON = Path(sys.executable).resolve()
_PYTHON_LIBRARIES = Path(sys.base_prefix, sys.platlibdir).resolve()


@dataclass(frozen=True)
class Launch:
    """The arguments with which to start a process."""

    argv: Sequence[str]
    env: Mapping[str, str]
    cwd: Path
    pass_fds: tuple[int, ...] = ()


@dataclass
class Sandbox:
    """`Sandboxes.open` gives one with the defaults. Add to it before starting a process in it."""

    private: PrivateFolders
    mounts: list[Mount]
    loopback: Loopback
    hosts: list[str]
    """The hosts that this sandbox may reach as if the machine's config named them."""
    environ: Mapping[str, str]
    """The engine's environment."""
    translate: Callable[[Mapping[str, str]], dict[str, str]]
    """Turns a child's environment into the one that it gets inside."""
    refusals: dict[str, RefusedHost] = field(default_factory=dict)
    """The connections that the proxy has refused, by host."""
    _more_path: list[str] = field(default_factory=list)

    @property
    def home(self) -> Path:
        """The private home's path as a process inside sees it."""
        return self.private.real_home if IS_PRIVATE else self.private.home

    def share(self, paths: Iterable[Path], mode: MountMode = MountMode.READ) -> None:
        self.mounts += mounts(mode, paths)

    async def share_program(self, argv: Sequence[str]) -> list[str]:
        """Share a program and the files that its command names. Returns the command to run."""
        command, needs = await asyncio.to_thread(program_mounts, argv, self.environ)
        self.share(needs.read)
        self._more_path += needs.path
        self.share(needs.hidden, MountMode.HIDDEN)
        return command

    @asynccontextmanager
    async def launch(
        self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], *, terminal: bool = False
    ) -> AsyncIterator[Launch]:
        """Say how to start a command inside, and serve its ports for the length of the block.

        With `terminal`, the command takes its stdin as its controlling terminal. That must be a
        pseudo-terminal of its own, or it could type into the person's shell.
        """
        ours, theirs = socket.socketpair()
        with ours, theirs:
            inside = self.translate(env)
            engines = ("", *os.get_exec_path(self.environ))
            added = [
                folder for folder in env.get("PATH", "").split(os.pathsep) if folder not in engines
            ]
            inside["PATH"] = os.pathsep.join([*added, inside["PATH"], *self._more_path])
            if IS_PRIVATE:
                # Bubblewrap itself must not load a library from a folder that an agent can write.
                loader = {name: inside.pop(name) for name in list(inside) if name.startswith("LD_")}
                prefix = await asyncio.to_thread(self._bubblewrap, cwd, loader)
                ports = ",".join(map(str, self.loopback.ports))
                options = (str(theirs.fileno()), ports, "terminal" if terminal else "pipes")
                command = (*prefix, str(_PYTHON), "-I", "-S", str(_BOOTSTRAP), *options, *argv)
                # Bubblewrap starts at the root, where no relative path finds an agent's file.
                launch = Launch(command, inside, Path("/"), (theirs.fileno(),))
            else:
                prefix = seatbelt.prefix(MountPlan(tuple(self.mounts), self.private), loopback=True)
                if terminal:
                    prefix = [str(_PYTHON), "-I", "-S", "-c", _TAKE_TERMINAL, *prefix]
                launch = Launch((*prefix, *argv), inside | {"TMPDIR": str(self.private.tmp)}, cwd)
            async with self.loopback.serving(ours):
                yield launch

    def _bubblewrap(self, cwd: Path, variables: Mapping[str, str]) -> list[str]:
        if not shutil.which(bubblewrap.PROGRAM):  # or the command's own `PATH` would be searched
            raise UserError("The sandbox needs bubblewrap. Run `chernabog doctor`.")
        own = mounts(MountMode.READ, (_PYTHON, _PYTHON_LIBRARIES, _BOOTSTRAP))
        plan, private = MountPlan((*self.mounts, *own), self.private), self.private
        points = [private.real_home, *(mount.path for mount in plan.ordered())]
        for root, seen_at in ((private.tmp, Path("/tmp")), (private.home, private.real_home)):
            under = (each for each in points if each != seen_at and each.is_relative_to(seen_at))
            clear_way(root, (each.relative_to(seen_at) for each in under))
        return bubblewrap.prefix(plan, cwd, variables)
