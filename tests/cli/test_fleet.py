"""The fleet's commands, none of which needs a server."""

import sys

import pytest
import yaml

from chernabog_tui.fleet.invite import load_invite
from tests.support.control_room import configure


@pytest.fixture
def invite(chernabog, home):
    configure(home, "fleet: {address: '127.0.0.1:9', apiKeyEnv: KEY}")
    return chernabog("fleet", "invite", "north")


def test_a_worker_is_invited_listed_drained_and_revoked(chernabog, invite):
    assert yaml.safe_load(invite) | {"key": ""} == {
        "address": "127.0.0.1:9",
        "namespace": "default",
        "tls": True,
        "name": "north",
        "key": "",
    }
    assert chernabog("fleet", "invite", "north", "--copy-files") == invite
    chernabog("fleet", "invite", "north")
    chernabog("fleet", "drain", "north")
    (worker,) = chernabog.json("fleet", "status")
    assert {"name", "online", "slots", "items", "agents", "version"} <= worker.keys()
    assert (worker["online"], worker["draining"], worker["copyFiles"]) == (False, True, True)
    assert "no engine is running" in chernabog("fleet", "status")

    assert "Did you mean" in chernabog.fails("fleet", "revoke", "nort")
    chernabog("fleet", "revoke", "north")
    assert chernabog.json("fleet", "status") == []
    assert chernabog("fleet", "invite", "north") != invite


def test_an_invite_needs_a_server_and_a_plain_name(chernabog, home):
    assert "fleet: {address: HOST:PORT}" in chernabog.fails("fleet", "invite", "north")
    configure(home, "fleet: {address: '127.0.0.1:9'}")
    assert "can't be a worker's name" in chernabog.fails("fleet", "invite", "../North")


@pytest.mark.parametrize(
    ("setting", "why"),
    [
        ("concurrency: 0", "unless there is a `fleet`"),
        ("fleet: {address: 'http://host:7233'}", "Write it as HOST:PORT"),
        ("fleet: {address: 'host:7233', tls: {cert: a.pem}}", "both `cert` and `key`"),
    ],
)
def test_a_bad_setting_is_named(chernabog, home, setting, why):
    configure(home, setting)
    assert why in chernabog.fails("fleet", "invite", "north")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_invite_loads_as_any_shell_saves_it(invite, tmp_path, encoding):
    (path := tmp_path / "invite").write_text(invite, encoding, newline="\r\n")
    assert load_invite(path).text == invite.strip()


def test_a_bad_invite_is_refused_without_showing_its_key(chernabog, invite, tmp_path):
    key, path = yaml.safe_load(invite)["key"], tmp_path / "invite"
    assert "invite" in chernabog.fails("worker", "--join", path)
    changed = key[:10] + ("0" if key[10] != "0" else "1") + key[11:]
    for text in (invite.replace(key, key[:-3]), invite.replace(key, changed)):
        path.write_text(text)
        error = chernabog.fails("worker", "--join", path)
        assert "cut short or was changed" in error
        assert key[12:40] not in error
    for text in ("", invite[:30], invite[: invite.index("key:")], key):
        path.write_text(text)
        error = chernabog.fails("worker", "--join", path)
        assert "not a whole invite" in error
        assert key[12:40] not in error


def test_a_worker_says_which_extra_it_lacks(chernabog, invite, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "temporalio", None)
    monkeypatch.delitem(sys.modules, "chernabog_tui.fleet.wire.temporal", raising=False)
    monkeypatch.delattr("chernabog_tui.fleet.wire.temporal", raising=False)
    (path := tmp_path / "invite").write_text(invite)
    assert "with its `fleet` extra" in chernabog.fails("worker", "--join", path)
