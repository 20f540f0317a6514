"""The one git runner. It turns off hooks, and ignores variables that name another repository."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from chernabog_tui.git.errors import GitError

_SETTINGS = {
    "core.hooksPath": "/dev/null",
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "gc.autoDetach": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "60",
}
_INHERITED = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
)
"""Inside a git hook or alias, these name the person's repo and would override `-C`."""


def config_environment(settings: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that give git these settings. Unlike `-c`, they can hold any key."""
    env = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


@dataclass(frozen=True)
class GitResult:
    """How one git command ended."""

    code: int
    stdout: bytes
    errors: str

    @property
    def output(self) -> str:
        """Standard output as text, without its last newline."""
        return self.stdout.decode(errors="replace").removesuffix("\n")


@dataclass(frozen=True)
class Git:
    """Runs git in one folder. Every call blocks, so async code wraps it in `off_loop`."""

    folder: Path
    settings: Mapping[str, str] = field(default_factory=dict)
    """Config for every call. It adds to the safe defaults, and can override them."""
    env: Mapping[str, str] = field(default_factory=dict)
    """Environment variables for every call."""
    isolated: bool = False
    """Ignore the person's git config, and all of this process's environment except PATH."""

    def __call__(
        self, *arguments: str, env: Mapping[str, str] | None = None, stdin: bytes = b""
    ) -> str:
        """Return a command's output. Raises `GitError` if the command fails."""
        result = self.attempt(*arguments, env=env, stdin=stdin)
        if result.code:
            raise GitError(f"git {arguments[0]} failed: {result.errors or result.output}")
        return result.output

    def ask(self, *arguments: str) -> str | None:
        """Return a command's output, or None if the command fails."""
        result = self.attempt(*arguments)
        return None if result.code else result.output

    def attempt(
        self,
        *arguments: str,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        limit: int = 0,
    ) -> GitResult:
        """Run a command that may fail. After `limit` bytes of output, stop it as a success."""
        settings = {**_SETTINGS, **self.settings}
        options = [part for item in settings.items() for part in ("-c", "=".join(item))]
        try:
            process = subprocess.Popen(
                ["git", "-C", str(self.folder), *options, *arguments],
                env={**self._environment(), **(env or {})},
                stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # so that Ctrl+C in the terminal doesn't reach git
            )
        except OSError as error:
            raise GitError(f"Can't run git: {error}") from None
        with process:
            assert process.stdout
            start = process.stdout.read(limit)
            if limit and len(start) == limit:
                process.kill()
                return GitResult(0, start, "")
            rest, errors = process.communicate(stdin)
        return GitResult(process.returncode, start + rest, errors.decode(errors="replace").rstrip())

    def _environment(self) -> dict[str, str]:
        if self.isolated:
            inherited = {"PATH": os.pathsep.join(os.get_exec_path()), "GIT_CONFIG_NOSYSTEM": "1"}
        else:
            inherited = {
                name: value for name, value in os.environ.items() if name not in _INHERITED
            }
        return {
            **inherited,
            # Callers look for English phrases in git's messages.
            "LANGUAGE": "C",
            "LC_ALL": "C",
            # In a damaged worktree, git must not find a repository that contains the home.
            "GIT_CEILING_DIRECTORIES": str(self.folder.parent),
            **self.env,
        }

    def resolve(self, ref: str) -> str | None:
        """Return the hash of the object that a name refers to, or None if there is none."""
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", ref)

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None
