"""An agent with `sandbox: true` doesn't start where the sandbox can't."""

import sys

import pytest

from chernabog_tui.agents.runner import missing
from chernabog_tui.agents.turn import AgentError
from chernabog_tui.config.machine import AgentConfig, load_machine_config
from chernabog_tui.errors import UserError

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux uses bubblewrap.")


def sandboxed(folder, **programs):
    """An agent that leaves a file if it starts, with only these shell scripts on its PATH."""
    for name, script in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    command = ("/bin/sh", "-c", ": > started")
    return AgentConfig(kind="claude", command=command, env={"PATH": str(folder)}, sandbox=True)


def test_the_command_kind_has_no_sandbox(home):
    home.config.write_text("agents:\n  mine: {kind: command, command: [mine], sandbox: true}\n")
    with pytest.raises(UserError, match=r"config\.yaml.*has no sandbox.*Remove `sandbox`"):
        load_machine_config(home)


@on_linux
@pytest.mark.parametrize(
    ("installed", "named"),
    [({}, "`bwrap` and `socat`"), ({"bwrap": ""}, "`socat`"), ({"socat": ""}, "`bwrap`")],
)
async def test_a_missing_program_is_named(desk, tmp_path, installed, named):
    config = sandboxed(tmp_path, **installed)
    assert f"needs {named} on PATH. Install" in missing(config, {})
    assert missing(config.model_copy(update={"sandbox": False}), {}) is None
    with pytest.raises(AgentError, match=f"needs {named} on PATH"):
        await desk.ask(config)
    assert not (desk.tree / "started").exists()


@on_linux
async def test_a_machine_that_forbids_namespaces_is_refused(desk, tmp_path):
    config = sandboxed(tmp_path, socat="", bwrap="echo 'bwrap: No permissions' >&2; exit 1")
    with pytest.raises(AgentError, match=r"can't start here: bwrap: No permissions\. Let"):
        await desk.ask(config)
    assert not (desk.tree / "started").exists()


async def test_only_placeholders_are_cleared_away(desk, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    (desk.tree / ".claude").symlink_to(elsewhere)
    placeholder, empty, full = (desk.tree / name for name in (".bashrc", ".nojekyll", ".env"))
    empty.touch()
    full.write_text("KEY=1")
    for path in (placeholder, full, elsewhere / "skills"):
        path.touch()
        path.chmod(0o444)

    with pytest.raises(AgentError, match="exited with code 0"):
        await desk.ask(sandboxed(tmp_path, bwrap="", socat=""))

    assert not placeholder.exists()
    assert all(path.exists() for path in (empty, full, elsewhere / "skills"))
