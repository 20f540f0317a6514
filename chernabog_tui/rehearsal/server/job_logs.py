"""Job logs as Actions writes them: each line has a timestamp, and cleanup output comes last."""

from datetime import UTC, datetime

CANCELLED = "##[error]The operation was canceled."

_GIT_KEYS = ("core.sshCommand", "http.extraheader", "includeIf.gitdir")
_CHECKPOINTS = 60


def failed(code: int) -> str:
    return f"##[error]Process completed with exit code {code}."


def stamped(text: str, now: int) -> str:
    stamp = f"{datetime.fromtimestamp(now, UTC):%Y-%m-%dT%H:%M:%S}.0000000Z"
    return "".join(f"{stamp} {line}\n" for line in text.splitlines())


def clean_up() -> str:
    """The log lines after the last step of a job that has a checkout and a service container."""
    lines = ["Post job cleanup.", "[command]/usr/bin/git version", "git version 2.51.0"]
    for key in _GIT_KEYS:
        query = f"git config --local --name-only --get-regexp {key}"
        lines += [f"[command]/usr/bin/{query}", f"[command]/usr/bin/git submodule foreach {query}"]
    lines += ["Print service container logs: database", "##[command]/usr/bin/docker logs database"]
    lines += [
        f" LOG:  checkpoint complete: wrote {number} buffers; 0 files added, 0 removed, 0 recycled"
        for number in range(_CHECKPOINTS)
    ]
    lines += [
        "Stop and remove container: database",
        "##[command]/usr/bin/docker rm --force database",
        "Remove container network: github_network",
        "##[command]/usr/bin/docker network rm github_network",
        "Cleaning up orphan processes",
    ]
    return "\n".join(lines)
