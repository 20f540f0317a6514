"""Running git: off the event loop, with no hooks, and with the token only where it is needed."""

import asyncio
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from chernabog_tui.config.machine import LOOPBACK
from chernabog_tui.errors import UserError

T = TypeVar("T")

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
"""Under a git hook or alias these name the person's repo, and would win over `-C`."""
_CREDENTIAL_HELPER = (
    '!f() { test "$1" = get && '
    "printf 'username=x-access-token\\npassword=%s\\n' \"$CHERNABOG_GIT_TOKEN\"; }; f"
)
_PASSING_FAULT = re.compile(
    r"unable to access(?!.*(error: 40\d|certificate))|RPC failed(?!; HTTP 4)|early EOF|hung up"
)


class GitError(UserError):
    @property
    def may_pass(self) -> bool:
        """The network or the server was at fault, and not the request."""
        return bool(_PASSING_FAULT.search(str(self)))


@dataclass(frozen=True)
class Identity:
    name: str
    email: str

    @property
    def env(self) -> dict[str, str]:
        return {
            f"GIT_{role}_{part}": value
            for role in ("AUTHOR", "COMMITTER")
            for part, value in (("NAME", self.name), ("EMAIL", self.email))
        }


ENGINE = Identity("Chernabog", "chernabog@localhost")


@dataclass(frozen=True)
class Remote:
    url: str
    token: str = field(repr=False)

    @property
    def env(self) -> dict[str, str]:
        """By environment, the token is in no argv and no config file."""
        url = urlsplit(self.url)
        return {
            "CHERNABOG_GIT_TOKEN": self.token,
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_CONFIG_COUNT": "2",
            "GIT_CONFIG_KEY_0": "credential.helper",
            "GIT_CONFIG_VALUE_0": "",
            "GIT_CONFIG_KEY_1": f"credential.{url.scheme}://{url.netloc}.helper",
            "GIT_CONFIG_VALUE_1": _CREDENTIAL_HELPER,
            **({"no_proxy": "*"} if url.hostname in LOOPBACK else {}),
        }


@dataclass(frozen=True)
class Git:
    """Git in one folder. Its calls block: make them inside `off_loop`."""

    folder: Path

    def __call__(self, *arguments: str, env: Mapping[str, str] | None = None) -> str:
        code, output, errors = self.attempt(*arguments, env=env)
        if code:
            raise GitError(f"git {arguments[0]} failed: {errors or output}")
        return output

    def ask(self, *arguments: str) -> str | None:
        """The output of a question that git may answer with no."""
        code, output, _ = self.attempt(*arguments)
        return None if code else output

    def attempt(
        self, *arguments: str, env: Mapping[str, str] | None = None
    ) -> tuple[int, str, str]:
        import git

        settings = [part for item in _SETTINGS.items() for part in ("-c", "=".join(item))]
        unset = [f"-u{name}" for name in _INHERITED if name not in (env or {})]
        code, output, errors = git.Git().execute(
            ["env", *unset, "git", "-C", str(self.folder), *settings, *arguments],
            # The ceiling keeps a damaged worktree from being taken for a repo that holds the home.
            env={"GIT_CEILING_DIRECTORIES": str(self.folder.parent), **(env or {})},
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            start_new_session=True,  # a person's Ctrl+C is not for it
        )
        return code, output.decode(errors="replace"), errors

    def resolve(self, ref: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", ref)

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None


async def off_loop(work: Callable[[], T]) -> T:
    """Run on a thread. Cancelling waits for the work to end, so that none goes on unseen."""
    future = asyncio.get_running_loop().run_in_executor(None, work)
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        await asyncio.gather(future, return_exceptions=True)
        raise
