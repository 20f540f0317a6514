"""Our entries come and go, and the person's own stay."""

import json
import os

import pytest

from chernabog_tui.bundles import claude_settings
from chernabog_tui.config.home import Home
from chernabog_tui.errors import UserError

THEIRS = {
    "model": "opus ✓",
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "say 'done && chernabog hook Stop"}]}],
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "prompt", "prompt": "Safe?"}]}],
    },
}


@pytest.fixture
def path():
    path = claude_settings.path_in(os.environ)
    path.parent.mkdir()
    return path


def commands(path, event):
    groups = json.loads(path.read_text())["hooks"][event]
    return [each["command"] for group in groups for each in group["hooks"]]


def test_install_is_safe_to_repeat_and_uninstall_leaves_what_was_there(home, path, tmp_path):
    (kept := tmp_path / "dotfiles.json").write_text(f"\ufeff{json.dumps(THEIRS)}\r\n")
    path.symlink_to(kept)
    assert claude_settings.install(home, os.environ)
    assert not claude_settings.install(home, os.environ)
    assert claude_settings.install(Home.at(tmp_path / "my home"), os.environ)
    theirs, ours = commands(path, "Stop")
    assert theirs.startswith("say")
    assert ours.startswith(f"env 'CHERNABOG_HOME={tmp_path}/my home' /")
    assert ours.endswith("/chernabog hook Stop")
    assert len(commands(path, "SessionStart")) == 1

    assert claude_settings.uninstall(os.environ)
    assert not claude_settings.uninstall(os.environ)
    assert json.loads(kept.read_text()) == THEIRS
    assert path.is_symlink()
    assert b"\r\n" in kept.read_bytes()


def test_a_hook_that_was_put_beside_ours_outlives_it(home, path):
    claude_settings.install(home, os.environ)
    settings = json.loads(path.read_text())
    settings["hooks"]["Stop"][0]["hooks"].append({"command": "lint && chernabog hook Stop"})
    path.write_text(json.dumps(settings))
    claude_settings.uninstall(os.environ)
    assert commands(path, "Stop") == ["lint && chernabog hook Stop"]


@pytest.mark.parametrize("damage", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"Stop": [1]}}'])
def test_a_damaged_file_is_never_overwritten(home, path, damage):
    path.write_text(damage)
    with pytest.raises(UserError, match="so the file was not changed"):
        claude_settings.install(home, os.environ)
    with pytest.raises(UserError, match="so the file was not changed"):
        claude_settings.uninstall(os.environ)
    assert path.read_text() == damage
