"""Hooks and autopilot with the real Claude Code binary, on a scripted model."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from chernabog_tui.config.home import Home
from chernabog_tui.git.runner import Git
from tests.support.bundles import at, configure, write_bundle, write_note
from tests.support.real_claude import real_claude
from tests.support.scripted_model import Say, ScriptedModel, answer, bash, write

pytestmark = [pytest.mark.real_agent, pytest.mark.timeout(400)]


def chernabog(*arguments, home=None, code=0):
    env = os.environ | ({"CHERNABOG_HOME": str(home.config_dir)} if home else {})
    done = subprocess.run(
        ["chernabog", *map(str, arguments)],
        env=env,
        cwd=Path.home(),
        capture_output=True,
        text=True,
    )
    assert done.returncode == code, done
    return done.stdout + done.stderr


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def claude(model, home):
    agent = real_claude(model.url, Path.home())
    configure(home, agents={"default": agent.model_dump(mode="json", exclude_defaults=True)})
    return agent


def test_a_session_gets_the_digest_and_pushes_the_notebook(home, model, claude, tmp_path):
    def session():
        """Its first request. Neither Chernabog nor its home is in its environment."""
        model.requests.clear()
        env = {**claude.env, "PATH": os.get_exec_path()[-1]}
        argv = [*claude.command, "--print", "Hello"]
        subprocess.run(argv, env=env, cwd=tmp_path, stdin=subprocess.DEVNULL, check=True)
        return json.dumps(model.requests[0])

    own = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo x >> own"}]}]}}
    (settings := Path.home() / ".claude/settings.json").parent.mkdir()
    settings.write_text(json.dumps(own))
    Git(tmp_path)("init", "--bare", "remote.git")
    other = Home.at(tmp_path / "other")
    for each in (home, other):
        chernabog("notebook", "init", tmp_path / "remote.git", home=each)
    write_note(other, "logs/ticks-other.md", "- 2999-01-01T00:00:00Z goals/a.md: done. Elsewhere.")
    chernabog("notebook", "push", home=other)
    chernabog("hooks", "install")
    chernabog("engage", "nightly-digest")
    write_bundle(home, "failing", engages=at("Stop", "exit 2"))
    write_note(home, "index.md", "First")

    request = session()
    assert "Chernabog digest" in request
    assert "goals/a.md: done. Elsewhere." in request
    assert len(model.requests) == 1
    chernabog("notebook", "pull", home=other)
    assert (other.notebook / "index.md").read_text() == "First"

    installed = settings.read_bytes()
    for name in ("nightly-digest", "ambient-sync"):
        chernabog("disengage", name)
    write_note(home, "index.md", "Second")
    (home.notebook / ".git/chernabog-push").unlink()  # a minute has passed
    assert "Chernabog digest" not in session()
    assert Git(tmp_path / "remote.git")("show", "main:index.md") == "First"
    assert settings.read_bytes() == installed

    chernabog("hooks", "uninstall")
    assert json.loads(settings.read_text()) == own
    assert (tmp_path / "own").read_text() == "x\nx\n"


def test_autopilot_takes_the_top_goal_within_its_caps_and_fires_no_hooks(home, model, claude):
    def last_run():
        return json.loads(chernabog("status", "--json"))["runs"][-1]

    fired = home.config_dir / "fired"
    chernabog("hooks", "install")
    hooks = at("SessionStart", f"touch {fired}") + at("Stop", f"touch {fired}")
    write_bundle(home, "spy", engages=hooks)
    write_note(home, "goals/a.md", "---\npriority: 2\n---\nThe lesser goal.")
    write_note(home, "goals/b.md", "---\npriority: 1\n---\nThe greater goal.")
    configure(home, autopilot={"allowTools": ["Bash(chernabog hook *)"]})
    model.script = [
        write(home.notebook / "index.md", "A map"),
        bash("chernabog hook Stop"),
        answer(status="done", summary="Met."),
        Say("Done."),
    ]
    assert "goals/b.md: done. Met." in chernabog("autopilot", "--tick")
    assert "The greater goal." in json.dumps(model.requests[0])
    assert "The lesser goal." not in json.dumps(model.requests[0])
    assert (home.notebook / "index.md").read_text() == "A map"

    configure(home, autopilot={"maxCost": 0.02})
    model.script = lambda _: bash("git status")
    assert "Stopped at its cost cap of $0.02" in chernabog("autopilot", "--tick", code=1)
    assert 0.02 <= last_run()["cost"] < 0.04

    configure(home, autopilot={"timeout": "15s", "allowTools": ["Bash(tail *)"]})
    model.script = lambda _: bash("tail -f index.md")
    assert "Stopped at its time cap of 15s" in chernabog("autopilot", "--tick", code=1)
    assert last_run()["cost"] > 0
    assert not fired.exists()
