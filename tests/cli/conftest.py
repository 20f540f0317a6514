"""The command as a person calls it: in this process where that will do, else as a child."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from textwrap import dedent

import pytest
import yaml

from chernabog_tui.cli.main import main
from chernabog_tui.git.runner import Git
from chernabog_tui.rehearsal.server import GitHubServer


@dataclass(frozen=True)
class Result:
    code: int
    out: str
    err: str


class Command:
    """Any exception but an exit, which a person would see as a traceback, fails the test."""

    def __init__(self, capsys, monkeypatch):
        self._capsys, self._monkeypatch = capsys, monkeypatch

    def attempt(self, *arguments):
        self._monkeypatch.setattr(sys, "argv", ["chernabog", *map(str, arguments)])
        with pytest.raises(SystemExit) as caught:
            main()
        out, err = self._capsys.readouterr()
        code = caught.value.code
        return Result(1, out, err + code) if isinstance(code, str) else Result(code, out, err)

    def __call__(self, *arguments):
        result = self.attempt(*arguments)
        assert result.code == 0, result
        return result.out

    def fails(self, *arguments, code=1):
        result = self.attempt(*arguments)
        assert result.code == code, result
        return result.err

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))


@pytest.fixture
def chernabog(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return Command(capsys, monkeypatch)


@pytest.fixture
def spawn():
    def start(*arguments, **streams):
        piped = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        argv = [sys.executable, "-m", "chernabog_tui", *arguments]
        process = children.enter_context(subprocess.Popen(argv, text=True, **piped | streams))
        children.callback(process.terminate)
        return process

    with ExitStack() as children:
        yield start


@pytest.fixture
def until():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            assert time.monotonic() < deadline, "the condition never held"
            time.sleep(0.05)
        return result

    return wait


@pytest.fixture
def local(chernabog, tmp_path, monkeypatch):
    """The current directory: a repo with no remote."""
    Git(tmp_path)("init", "my répo")
    monkeypatch.chdir(tmp_path / "my répo")
    return tmp_path / "my répo"


@pytest.fixture
def write_flow(local):
    def write(body):
        head = "from chernabog_tui.sdk import *\n@flow()\nasync def hello(run):\n"
        lines = "".join(f"    {line}\n" for line in dedent(body).strip().splitlines())
        (local / ".chernabog/flows").mkdir(parents=True, exist_ok=True)
        (local / ".chernabog/flows/hello.py").write_text(head + lines)

    return write


@pytest.fixture
def server(tmp_path):
    with GitHubServer(tmp_path / "github") as server:
        yield server


@pytest.fixture
def clone_from(chernabog, home, tmp_path, monkeypatch):
    """Point the home at a server, and change to a clone of its repo."""

    def clone(api_url, clone_url, token, agent=("true",)):
        config = {
            "github": {"apiUrl": api_url, "writeGap": "0s"},
            "tick": "1s",
            "agents": {"default": {"kind": "command", "command": list(agent)}},
        }
        home.config.write_text(yaml.safe_dump(config))
        monkeypatch.setenv("GH_TOKEN", token)
        Git(tmp_path)("clone", clone_url.replace("://", f"://me:{token}@"), "app")
        monkeypatch.chdir(tmp_path / "app")
        return tmp_path / "app"

    return clone


@pytest.fixture
def checkout(server, clone_from):
    return clone_from(server.api_url, server.clone_url, server.tokens["maintainer"])


@pytest.fixture
def push(tmp_path):
    def commit_and_push():
        git = Git(tmp_path / "app")
        git("add", "--all")
        git("commit", "-m", "Change the recipes")
        git("push")

    return commit_and_push


@pytest.fixture
def enrolled(chernabog, checkout, push):
    chernabog("init", "--recipes", "all")
    push()
    chernabog("trust", "--yes")
    chernabog("enroll")
    return checkout
