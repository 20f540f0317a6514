"""The real Claude Code binary with its sandbox on."""

import shutil
import subprocess
from pathlib import Path

import pytest

from chernabog_tui.config.machine import AgentConfig
from tests.support.real_claude import real_claude


def sandboxed_claude(model_url: str, folder: Path) -> AgentConfig:
    """Skips the test where the sandbox can't start."""
    if not (shutil.which("bwrap") and shutil.which("socat")):
        pytest.skip("Claude Code's sandbox needs bubblewrap and socat. Install them.")
    argv = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    trial = subprocess.run(argv, capture_output=True, text=True)
    if trial.returncode != 0:
        pytest.skip(f"bubblewrap can't start here: {trial.stderr.strip()}")
    return real_claude(model_url, folder).model_copy(update={"sandbox": True})
