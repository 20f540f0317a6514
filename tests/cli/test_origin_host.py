"""A clone's name means nothing on another server than its own."""

from pathlib import Path

import pytest

from chernabog_tui.config.machine import load_machine_config
from chernabog_tui.git.origin import foreign_host
from chernabog_tui.git.runner import Git
from chernabog_tui.rehearsal.server import GitHubServer

PUBLIC, COMPANY = "https://api.github.com", "https://git.acme.example:8443/api/v3"


@pytest.fixture
def clone(tmp_path):
    (ssh := Path.home() / ".ssh").mkdir()
    aliases = {"work": "github.com", "github.com-me": "ssh.github.com", "lab": "gitlab.example"}
    (ssh / "config").write_text("".join(f"Host {a}\n HostName {h}\n" for a, h in aliases.items()))

    def with_origin(url):
        Git(tmp_path)("init")
        Git(tmp_path)("config", "remote.origin.url", url)
        Git(tmp_path)("config", "url.https://github.com/.insteadOf", "gh:")
        Git(tmp_path)("config", "url.https://mirror.example/.insteadOf", "https://github.com/old/")
        return tmp_path

    return with_origin


@pytest.mark.parametrize(
    ("origin", "api_url", "foreign"),
    [
        ("https://me:dummy@GitHub.com/acme/app.git", PUBLIC, None),
        ("https://www.github.com/acme/app", PUBLIC, None),
        ("git@github.com:acme/app.git", PUBLIC, None),
        ("ssh://git@ssh.github.com:443/acme/app.git", PUBLIC, None),
        ("work:acme/app", PUBLIC, None),
        ("git+ssh://git@github.com-me/acme/app", PUBLIC, None),
        ("gh:acme/app", PUBLIC, None),
        ("https://github.com/old/app", PUBLIC, None),
        ("acme@acme.ghe.com:acme/app.git", "https://api.acme.ghe.com", None),
        ("ssh://git@git.acme.example:2222/acme/app.git", COMPANY, None),
        ("http://[::1]:3000/acme/app.git", "http://localhost:4000", None),
        ("file:///srv/acme/app", PUBLIC, None),
        ("git@lab:acme/app.git", PUBLIC, "gitlab.example"),
        ("https://work/acme/app.git", PUBLIC, "work"),
        ("https://github.com@github.com.example/acme/app", PUBLIC, "github.com.example"),
        ("https://other.ghe.com/acme/app", "https://api.acme.ghe.com", "other.ghe.com"),
        ("git@github.com:acme/app.git", COMPANY, "github.com"),
    ],
)
def test_only_another_server_is_foreign(clone, origin, api_url, foreign):
    assert foreign_host(clone(origin), api_url) == foreign


@pytest.fixture
def github(home, tmp_path_factory, monkeypatch):
    with GitHubServer(tmp_path_factory.mktemp("github")) as server:
        home.config.write_text(f"github: {{apiUrl: '{server.api_url}', writeGap: 0s}}\n")
        monkeypatch.setenv("GH_TOKEN", server.tokens["maintainer"])
        yield server


@pytest.mark.parametrize("enrolled", ["not", "by name", "in this clone"])
def test_every_command_refuses_before_any_request(chernabog, github, clone, home, enrolled):
    clone(github.push_url("maintainer"))
    if enrolled != "not":
        chernabog(
            "enroll", "--builtin", *(["--repo", github.repo] if enrolled == "by name" else [])
        )
    clone(f"https://gitlab.example/{github.repo}.git")
    github.requests.clear()
    commands = ("enroll --builtin", "labels", "trust", "do Hello", "adopt 1", "start 1")
    for command in (*commands, "run implement --item 1"):
        said = chernabog.attempt(*command.split())
        assert said.code == 1, command
        assert "is on gitlab.example, but `github.apiUrl` is on 127.0.0.1" in said.err, command
    assert github.requests == []
    assert "is on gitlab.example" in chernabog.attempt("doctor").out
    if enrolled == "in this clone":
        chernabog("unenroll")
        assert not load_machine_config(home).repos
