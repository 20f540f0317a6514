"""What is particular to Claude Code's sandbox. The rest is in `test_contract.py`."""

import asyncio
import json

import psutil
import pytest

from chernabog_tui.agents.turn import AgentError
from chernabog_tui.store.agents.transcript import ToolResult
from tests.support.asking import pid_in, until
from tests.support.real_sandbox import sandboxed
from tests.support.scripted_model import Use, answer, bash

pytestmark = pytest.mark.real_agent

DONE = answer(title="Done")
GATE = "sh gate.sh"


@pytest.fixture
def claude(model, tmp_path):
    return sandboxed("claude", model.url, tmp_path / "claude")


def succeeded(desk):
    """Whether each tool call before the answer did."""
    return [result.ok for result in desk.seen(ToolResult)[:-1]]


async def test_the_permission_rules_still_apply(desk, model, claude, tmp_path):
    outside = tmp_path / "outside"
    write = Use("Write", {"file_path": str(outside), "content": "x"})
    model.script = [write, bash("python -m this"), bash("git commit --amend -m Again"), DONE]
    await desk.ask(claude)
    assert succeeded(desk) == [False] * 3
    assert not outside.exists()


async def test_it_commits_in_a_linked_worktree_without_placeholders(desk, model, claude):
    model.script = [
        Use("Write", {"file_path": "new.md", "content": "Hello\n"}),
        bash("git add -A"),
        bash("git add new.md && git commit -m Greet"),
        DONE,
    ]
    await desk.ask(claude)
    assert "stage files by name" in json.dumps(model.requests[0]["system"])
    assert succeeded(desk) == [True, False, True]
    assert desk.git("diff", "--name-only", "main", "HEAD") == "new.md"
    assert desk.git("status", "--porcelain") == ""


async def test_a_killed_agent_leaves_no_placeholder(desk, model, claude, tmp_path):
    (desk.tree / "gate.sh").write_text("touch begun; exec sleep 600")
    model.script = [bash(GATE)]
    telling_its_pid = ("sh", "-c", 'echo $$ > "$0"; exec "$@"', str(tmp_path / "pid"))
    config = claude.model_copy(update={"command": (*telling_its_pid, *claude.command)})
    turn = asyncio.create_task(desk.ask(config, commands=(GATE,)))
    await until((desk.tree / "begun").exists)
    assert ".bashrc" in desk.git("status", "--porcelain")

    psutil.Process(await pid_in(tmp_path / "pid")).kill()

    with pytest.raises(AgentError, match="signal 9"):
        await turn
    assert desk.git("status", "--porcelain") == "?? begun\n?? gate.sh"


async def test_an_earlier_turns_placeholder_is_not_committed(desk, model, claude):
    (desk.tree / ".bashrc").touch(0o444)
    model.script = [bash("git add .bashrc; git commit --allow-empty -m Nothing"), DONE]
    await desk.ask(claude)
    assert desk.git("show", "--name-only", "--format=%s") == "Nothing"


async def test_a_read_only_turn_changes_nothing(desk, model, claude):
    refused = ["touch new", "echo more >> app.py", "git commit --allow-empty -m Mine"]
    write = Use("Write", {"file_path": "new", "content": "x"})
    model.script = [bash("git show HEAD:app.py"), *map(bash, refused), write, DONE]
    await desk.ask(claude, read_only=True)
    assert succeeded(desk) == [True, False, False, False, False]
    assert desk.git("status", "--porcelain") == ""
    assert desk.git("log", "--format=%s") == "Begin"
