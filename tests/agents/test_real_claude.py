"""The `claude` adapter against the real binary, on a scripted model."""

import asyncio
import json
import uuid

import pytest
from pydantic import BaseModel

from chernabog_tui.agents.turn import AgentError, UsageLimitError
from chernabog_tui.store.transcript import Notice, Prompt, Prose, ToolCall, ToolResult
from tests.support.asking import Change, is_running, pid_in
from tests.support.real_claude import real_claude
from tests.support.scripted_model import Refuse, Say, ScriptedModel, Use, answer, bash

pytestmark = pytest.mark.real_agent

DONE = answer(title="Done")


class Verdict(BaseModel):
    approved: bool


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def claude(model, tmp_path):
    return real_claude(model.url, tmp_path / "claude")


def with_env(config, **env):
    return config.model_copy(update={"env": config.env | env})


def answer_fields(request):
    [tool] = [tool for tool in request["tools"] if tool["name"] == "mcp__step__return"]
    return list(tool["input_schema"]["properties"])


def outcomes(desk):
    """Whether each shell command succeeded."""
    ok = {result.id: result.ok for result in desk.seen(ToolResult)}
    return {call.target: ok[call.id] for call in desk.seen(ToolCall) if call.verb == "Run"}


async def test_a_resumed_conversation_remembers_and_takes_a_new_schema(desk, model, claude):
    model.script = [DONE, Say("All done.")]
    assert await desk.ask(claude, prompt="Remember the walrus.") == Change(title="Done")
    assert answer_fields(model.requests[0]) == ["title"]
    assert desk.seen(Prose) == [Prose(text="All done.")]

    model.script = [answer(approved=True)]
    assert await desk.ask(claude, Verdict, handle=desk.handles[0]) == Verdict(approved=True)
    assert answer_fields(model.requests[2]) == ["approved"]
    assert "walrus" in json.dumps(model.requests[2]["messages"])

    [(handle, first), (same, both)] = desk.totals
    assert handle == same
    assert first > 0
    assert both == pytest.approx(2 * first)


async def test_an_unknown_handle_starts_a_new_conversation(desk, model, claude):
    model.script = [DONE]
    forgotten = str(uuid.uuid4())
    await desk.ask(claude, handle=forgotten)
    assert forgotten not in desk.handles
    assert "Starting a new one" in desk.seen(Notice)[0].text


async def test_a_bad_answer_is_refused_and_a_missing_one_is_asked_for(desk, model, claude):
    model.script = [answer(title="LOUD"), Say("I give up."), DONE]
    assert await desk.ask(claude) == Change(title="Done")
    assert "don't shout" in json.dumps(model.requests[1]["messages"])
    assert len(desk.seen(Prompt)) == 2


async def test_it_edits_and_commits_in_a_linked_worktree(desk, model, claude):
    app, new = str(desk.tree / "app.py"), str(desk.tree / "docs" / "new.md")
    model.script = [
        Use("Read", {"file_path": app}),
        Use("Edit", {"file_path": app, "old_string": "line 8", "new_string": "line eight"}),
        Use("Write", {"file_path": new, "content": "Hello\n"}),
        bash("git add -A && git commit -m \"$(cat <<'EOF'\nSpell it out\n\nWhy.\nEOF\n)\""),
        DONE,
    ]
    await desk.ask(claude)

    assert desk.git("log", "-1", "--format=%s by %an") == "Spell it out by Agent"
    assert desk.git("status", "--porcelain") == ""
    _, edit, write, *_ = desk.seen(ToolCall)
    assert (edit.verb, edit.target) == ("Edit", "app.py")
    assert edit.diff.startswith("@@ -5,6 +5,6 @@\n line 5\n line 6\n line 7\n-line 8\n+line eight")
    assert (write.target, write.diff) == ("docs/new.md", "@@ -0,0 +1 @@\n+Hello\n")


async def test_it_may_run_the_repos_commands_and_no_others(desk, model, claude):
    (desk.tree / "web").mkdir()
    (desk.tree / "check.py").touch()
    commands = (
        "python check.py",
        "python -c 'print(1, (2))'",
        'python -c "import os; print(2 * 3)" && python -m this',
        "python -m site 2>&1 | tail -1",
        "CI=1 python -m platform",
        r"""python -c 'print("a\\b")'""",
    )
    in_subshell = "cd web && python -m calendar"  # Claude Code refuses the parentheses themselves
    granted = dict.fromkeys(
        [*commands, "python check.py -k 'a, b'", "python -m this", "python -V", in_subshell], True
    )
    refused = dict.fromkeys(
        [
            "python -c 'print(9)'",
            'python -c "import os; print(2 + 1 * 3)"',
            "git commit --amend -m Again",
            "git commit -m Again --amend",
            "git config user.name Other",
            "git rebase main",
            "git push",
        ],
        False,
    )
    model.script = [*map(bash, refused | granted), DONE]
    await desk.ask(
        claude, commands=(*commands, f"({in_subshell})"), allow_tools=("Bash(python -V)",)
    )
    assert outcomes(desk) == granted | refused
    assert all("ermission" in each.text for each in desk.seen(ToolResult)[: len(refused)])


async def test_it_may_not_write_outside_the_worktree(desk, model, claude, tmp_path):
    outside = tmp_path / "outside"
    model.script = [Use("Write", {"file_path": str(outside), "content": "x"}), DONE]
    await desk.ask(claude)
    assert not desk.seen(ToolResult)[0].ok
    assert not outside.exists()


async def test_a_read_only_turn_changes_nothing(desk, model, claude):
    expected = {
        "git log --oneline main..HEAD": True,
        "git diff main...HEAD": True,
        "git show HEAD:app.py": True,
        "git status": True,
        "git diff --output=out.txt": False,
        "git commit --allow-empty -m Mine": False,
        "touch new": False,
        "python -m this": False,
    }
    write = Use("Write", {"file_path": str(desk.tree / "new"), "content": "x"})
    model.script = [*map(bash, expected), write, DONE]
    await desk.ask(claude, read_only=True, commands=("python -m this",), allow_tools=("Write",))
    assert outcomes(desk) == expected
    assert desk.git("status", "--porcelain") == ""


async def test_the_worktrees_own_setup_is_ignored_and_ours_is_passed(desk, model, claude):
    hook = [{"hooks": [{"type": "command", "command": "touch hooked"}]}]
    (desk.tree / ".claude").mkdir()
    (desk.tree / ".claude/settings.json").write_text(json.dumps({"hooks": {"SessionStart": hook}}))
    server = {"command": "touch", "args": ["served"]}
    (desk.tree / ".mcp.json").write_text(json.dumps({"mcpServers": {"own": server}}))
    (desk.tree / "CLAUDE.md").write_text("Untrusted walrus")
    model.script = [Use("Read", {"file_path": str(desk.tree / "app.py")}), DONE]

    await desk.ask(claude, instructions="Trusted heron")

    assert not (desk.tree / "hooked").exists()
    assert not (desk.tree / "served").exists()
    assert "Trusted heron" in json.dumps(model.requests[0]["system"])
    assert "walrus" not in json.dumps(model.requests)


async def test_a_prompt_stays_text(desk, model, claude, tmp_path):
    (tmp_path / "private.txt").write_text("Private walrus")
    prompt = f"/cost is wrong. See @{tmp_path}/private.txt and @app.py"
    model.script = [DONE]
    await desk.ask(claude, prompt=prompt)
    sent = json.dumps(model.requests[0]["messages"])
    assert prompt in sent
    assert "walrus" not in sent
    assert len(desk.seen(Prompt)) == 1


async def test_tools_see_no_github_token(desk, model, claude, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "made-up-token")
    model.script = [bash("env"), DONE]
    await desk.ask(with_env(claude, GITHUB_TOKEN="made-up-token"), commands=("env",))
    assert "CHERNABOG_STEP=implement" in desk.seen(ToolResult)[0].text
    assert "made-up-token" not in desk.seen(ToolResult)[0].text


async def test_a_cancelled_turn_ends_its_tool_and_can_be_resumed(desk, model, claude):
    (desk.tree / "hang.sh").write_text("echo $$ > pid; exec sleep 600")
    model.script = [bash("sh hang.sh")]
    turn = asyncio.create_task(desk.ask(claude, prompt="The walrus.", commands=("sh hang.sh",)))
    tool = await pid_in(desk.tree / "pid")
    turn.cancel()
    await asyncio.wait([turn])
    assert not is_running(tool)

    model.script = [DONE]
    await desk.ask(claude, handle=desk.handles[0])
    assert "walrus" in json.dumps(model.requests[-1]["messages"])


async def test_a_refused_key_is_reported_without_waiting_for_retries(desk, model, claude):
    model.script = lambda _: Refuse(401)
    with pytest.raises(AgentError, match="not logged in"):
        await desk.ask(with_env(claude, CLAUDE_CODE_MAX_RETRIES="10"))
    assert len(model.requests) < 5


async def test_no_login_is_reported(desk, claude):
    with pytest.raises(AgentError, match="not logged in"):
        await desk.ask(with_env(claude, ANTHROPIC_API_KEY=""))


@pytest.mark.parametrize("refusal", [Refuse(429, {"retry-after": "3600"}), Refuse(529)])
async def test_a_busy_provider_is_a_usage_limit(desk, model, claude, refusal):
    model.script = lambda _: refusal
    with pytest.raises(UsageLimitError):
        await desk.ask(claude)


async def test_it_is_stopped_at_its_budget_and_charged(desk, model, claude):
    model.script = lambda _: bash("git status")
    with pytest.raises(AgentError, match=r"\$0\.02 left in its budget"):
        await desk.ask(claude, max_cost=0.02)
    [(handle, at_stop)] = desk.totals
    assert at_stop >= 0.02

    model.script = [DONE]
    await desk.ask(claude, handle=handle)
    assert desk.totals[-1][1] > at_stop


async def test_a_budget_counts_only_this_turn(desk, model, claude):
    model.script = [*[bash("git status")] * 5, DONE]
    await desk.ask(claude)
    [(handle, so_far)] = desk.totals
    model.script = [bash("git status"), DONE]
    assert await desk.ask(claude, handle=handle, max_cost=so_far * 0.9) == Change(title="Done")
