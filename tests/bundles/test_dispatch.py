"""Firing bundles at a hook, with no engine."""

import os

import psutil
import pytest

from chernabog_tui.bundles.dispatch import fire
from chernabog_tui.config import switch
from chernabog_tui.store import open_store
from chernabog_tui.store.agents.transcript import Transcript
from chernabog_tui.store.views import history
from tests.support.bundles import at, write_bundle


@pytest.fixture
def fired(home, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    async def fired(event, payload=b""):
        await fire(home, os.environ, event, payload)
        return capsys.readouterr()

    return fired


async def firings(home):
    async with open_store(home.store) as store:
        assert await store.runs.unsettled() == []
        return (await store.runs.finished(limit=100))[::-1]


async def test_only_what_succeeds_at_session_start_reaches_the_agent(home, fired):
    actions = ("echo half; exit 2", 'cat; echo " $CHERNABOG_BUNDLE"; echo aside >&2')
    write_bundle(home, "a", engages=at("SessionStart", "echo last"), requires="b")
    write_bundle(home, "b", engages=at("SessionStart", *actions) + at("Stop", "echo block"))
    write_bundle(home, "broken", engages="nonsense")
    write_bundle(home, "off", engages=at("SessionStart", "echo off"), on=False)

    out, err = await fired("SessionStart", b'{"source": "startup"}')
    assert out == '{"source": "startup"} b\nlast\n'
    assert "b: `echo half; exit 2` exited with 2. half" in err
    assert "broken.md:2" in err
    assert (await fired("Stop")).out == ""
    runs = await firings(home)
    assert [(r.repo, r.recipe, r.key, r.status) for r in runs] == [
        ("machine", "broken", "SessionStart", "failed"),
        ("machine", "b", "SessionStart", "failed"),
        ("machine", "a", "SessionStart", "done"),
        ("machine", "b", "Stop", "done"),
    ]
    assert Transcript(home.transcript(runs[1].id)).read()[0][-1].text.endswith("aside")

    switch.set_engaged(home, ["b"], on=False)
    out, err = await fired("SessionStart")
    assert out == ""
    assert "`a` requires `b`, which is not engaged" in err


async def test_a_circle_of_requirements_stops_no_other_bundle(home, fired):
    write_bundle(home, "a", requires="b")
    write_bundle(home, "b", requires="a")
    write_bundle(home, "c", engages=at("SessionStart", "echo fired"))
    assert (await fired("SessionStart")).out == "fired\n"


async def test_a_slow_action_is_ended_and_one_in_the_background_goes_on(home, fired, tmp_path):
    slow = at("Stop", "sleep 600 & echo $! > slow; wait", timeout="1s")
    write_bundle(home, "a", engages=at("Stop", "sleep 600 & echo $! > left") + slow)
    assert "was stopped after 1s" in (await fired("Stop")).err
    left = psutil.Process(int((tmp_path / "left").read_text()))
    assert left.status() != psutil.STATUS_ZOMBIE
    left.kill()
    pid = int((tmp_path / "slow").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


async def test_the_history_of_a_hook_is_bounded(home, fired, monkeypatch):
    monkeypatch.setattr(history, "HOOK_RUNS_KEPT", 3)
    write_bundle(home, "a", engages=at("Stop", "cat"))
    for said in (b"one", b"", b"", b"two", b"three", b""):
        await fired("Stop", said)
    assert [run.reason for run in await firings(home)] == ["two", "three", ""]
    assert len(list(home.transcript(0).parent.iterdir())) == 3
