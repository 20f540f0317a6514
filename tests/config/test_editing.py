"""Edits to the machine's files: whole or not at all, and with what the person wrote kept."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from chernabog_tui.config import files, switch
from chernabog_tui.config.machine import Enrolment, load_machine_config, set_enrolment
from chernabog_tui.errors import UserError

APP = Enrolment(name="acme/app", checkout=Path("/my clones/é: #1"), personas={"me": ("land",)})


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# mine",
        "# mine\ntick: 5s  # quick\n",
        "# mine\r\ntick: 5s  # quick\r\n",
        "\ufeff# mine\ntick: 5s",
        "---\n# mine\ntick: 5s\n...\n",
        "repos: []  # mine\ntick: 5s\n",
        "repos:\n# mine\ntick: 5s\n",
        "repos: [{name: x/y, personas: {bob: land}}]\n",
        "repos:\n- name: x/y  # mine\n  personas:\n    bob: land  # quick\n  checkout: /y\n",
        "repos:\n    # mine\n    -   name: x/y\n        personas: {bob: land}\n# quick\n",
        "repos:\n  - name: x/y  # mine\n    personas: {bob: [land]}\ntick: 5s  # quick\n",
    ],
)
def test_enrolling_again_and_unenrolling_keep_the_rest_of_the_file(home, text):
    home.config.write_bytes(text.encode())
    before = load_machine_config(home)
    changed = APP.model_copy(update={"personas": {"me": ("implement", "land"), "42": ("on",)}})
    for enrolment in (APP, changed, None, APP, None):
        set_enrolment(home, "acme/app", enrolment)
        assert load_machine_config(home).enrolment("Acme/App") == enrolment
        edited = home.config.read_bytes().decode()
        assert all((note in edited) == (note in text) for note in ("# mine", "# quick"))
        assert edited.count("\r\n") == edited.count("\n") * ("\r\n" in text)
    assert load_machine_config(home) == before


def test_a_config_with_a_fault_is_not_edited(home):
    home.config.write_text("tik: 5s\n")
    with pytest.raises(UserError, match="Did you mean `tick`"):
        set_enrolment(home, "acme/app", APP)
    assert home.config.read_text() == "tik: 5s\n"


def test_a_linked_file_stays_a_link_and_keeps_its_mode(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    files.replace_text(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_a_new_file_has_the_mode_that_any_other_would(tmp_path):
    (tmp_path / "other").touch()
    files.replace_text(tmp_path / "new", "")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "other").stat().st_mode


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(UnicodeEncodeError):
        files.replace_text(tmp_path / "file", "\ud800")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_engages_at_the_same_time_all_count(home):
    names = {f"acme/app:flow-{n}" for n in range(8)}
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda name: switch.set_engaged(home, [name], on=True), names))
    assert switch.engaged(home) == names
    switch.set_engaged(home, ["acme/app:flow-0", "unknown"], on=False)
    assert switch.engaged(home) == names - {"acme/app:flow-0"}


@pytest.mark.parametrize("damage", ["", '["a", ', '{"a": true}', "[1]"])
def test_a_damaged_switch_is_never_overwritten(home, damage):
    home.switch.write_text(damage)
    with pytest.raises(UserError, match="Fix it"):
        switch.set_engaged(home, ["acme/app:land"], on=True)
    assert home.switch.read_text() == damage
