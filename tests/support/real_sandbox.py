"""The real binaries with their sandboxes on."""

import shutil
import subprocess
from pathlib import Path

import pytest

from chernabog_tui.config.machine import AgentConfig
from tests.support.real_agents import REAL


def require_bubblewrap() -> None:
    """Skips the test where no sandbox can start."""
    if not (shutil.which("bwrap") and shutil.which("socat")):
        pytest.skip("The sandboxes need bubblewrap and socat. Install them.")
    argv = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    trial = subprocess.run(argv, capture_output=True, text=True)
    if trial.returncode != 0:
        pytest.skip(f"bubblewrap can't start here: {trial.stderr.strip()}")


def sandboxed(name: str, model_url: str, folder: Path) -> AgentConfig:
    require_bubblewrap()
    return REAL[name](model_url, folder).model_copy(update={"sandbox": True})
