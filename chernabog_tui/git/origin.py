"""Checks whether a clone's `origin` is on the server that an API address belongs to."""

import os
import re
import shlex
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from chernabog_tui.config.machine import LOOPBACK
from chernabog_tui.git.runner import Git

_ADDRESS = re.compile(
    r"(?:(?P<scheme>[\w+.-]+)://)?(?:[^/]*@)?(?P<host>\[[^]/]+\]|[^/:@]+)(?(scheme)[:/]|:(?!//))"
)
_SERVICE = re.compile(r"^(?:api|ssh|www)\.")
SSH_SECONDS = 5


def foreign_host(root: Path, api_url: str) -> str | None:
    """Return the host of `origin` if it is another server. Ports are ignored, as ssh's differs."""
    git, ours = Git(root), _server(urlsplit(api_url).hostname or "")
    found = None
    # `url.<base>.insteadOf` may expand a shorthand, or send the real address to a mirror.
    for url in (git.ask("config", "remote.origin.url"), git.ask("remote", "get-url", "origin")):
        if match := _ADDRESS.match(url or ""):
            found = match["host"].strip("[]")
            if _server(found) != ours and "ssh" in (match["scheme"] or "ssh"):
                found = _behind_alias(git, found)
            if _server(found) == ours:
                return None
    return found


def _server(host: str) -> str:
    return "localhost" if host in LOOPBACK else _SERVICE.sub("", host.lower().rstrip("."))


def _behind_alias(git: Git, host: str) -> str:
    """Return the host that ssh would connect to. With `-G`, ssh only prints its settings."""
    custom = os.environ.get("GIT_SSH_COMMAND") or git.ask("config", "core.sshCommand")
    own_config = Path.home() / ".ssh/config"
    command = custom or shlex.join(
        ["ssh", *(["-F", str(own_config)] if own_config.exists() else [])]
    )
    try:
        settings = subprocess.run(
            ["sh", "-c", f'{command} -G -- "$0"', host],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=SSH_SECONDS,
            check=False,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return host
    match = re.search(r"^hostname (\S+)$", settings, re.MULTILINE)
    return match[1] if match else host
