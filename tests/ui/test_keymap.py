"""The table of actions, and what is made from it."""

import re
from pathlib import Path

import pytest

from chernabog_tui.errors import UserError
from chernabog_tui.store.commands import Tick
from chernabog_tui.ui.actions import ACTIONS, GROUPS, Situation
from chernabog_tui.ui.app import ControlRoom
from chernabog_tui.ui.keymap import Keymap
from tests.support.control_room import configure, visit

DOCS = Path(__file__).parents[2] / "docs" / "control-room.md"


def test_the_key_table_in_the_docs_is_current(request):
    table = ""
    for title, actions in GROUPS.items():
        table += f"\n| {title} | Keys | Id |\n|---|---|---|\n"
        for action in actions:
            keys = " ".join(f"`{key}`" for key in action.keys)
            table += f"| {action.help} | {keys} | `{action.id}` |\n"
    text = DOCS.read_text()
    current = re.sub(r"(?s)(?<=<!-- keys -->\n).*(?=\n<!-- /keys -->)", lambda _: table, text)
    if request.config.getoption("--snapshot-update"):
        DOCS.write_text(current)
    assert table in DOCS.read_text(), "Run this test with --snapshot-update"


async def test_a_persons_keys_replace_the_defaults_everywhere(seed):
    configure(seed.home, "keys: {tick: [',', f5], previous-hunk: [], queue: N}\ntheme: nord")
    async with visit(seed) as person:
        await person.sees("N queue issue", "Idle. , looks", "Press N to queue")
        await person.press("t", "n", ",")
        assert await person.reply() == Tick()
        await person.press("?")
        await person.sees(", f5")
        await person.press("escape", "T")
        assert person.app.theme == "light"
        await person.press("T")
        assert person.app.theme == "nord"


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("keys: {cancle: c}", "Did you mean `cancel`?"),
        ("keys: {cancel: j}", "`j` would run both `cancel` and `down`"),
        ("keys: {cancel: question_mark}", "`?` would run both `cancel` and `help`"),
        ("keys: {cancel: ctrl+i}", "`tab` would run both"),
        ("keys: {cancel: control-x}", "`control-x` is not a key"),
        ("keys: {cancel: ''}", "is not a key"),
        ("theme: ligth", "Did you mean `light`?"),
    ],
)
def test_bad_keys_and_themes_are_refused_at_once(home, config, message):
    configure(home, config)
    with pytest.raises(UserError, match=re.escape(message)):
        ControlRoom(home)


async def test_every_action_runs_or_says_why_not_with_nothing_selected(seed):
    async with visit(seed) as person:
        screen = person.app.screen
        owners = (screen, screen.work, screen.usage)
        assert {action for each in owners for action in each.handlers()} == ACTIONS.keys()
        leaving = {"quit", "queue", "palette", "help", "filter", "usage", "work"}
        for view in ("usage", "work"):
            for action in (view, *sorted(ACTIONS.keys() - leaving)):
                await screen.action_press(action)
        await person.press(":", *"diff")
        await person.sees("⊘ Nothing is selected.")


def test_a_reason_names_the_persons_own_key():
    reason = ACTIONS["next-hunk"].why_not(Situation())
    assert Keymap({"diff": ["f2"]}).say(reason) == "Open the diff first, with f2."
