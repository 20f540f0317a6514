"""The table of actions, and what is made from it."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from chernabog_tui.errors import UserError
from chernabog_tui.store.commands import Tick
from chernabog_tui.ui.actions import ACTIONS, PLACES, TABS, actions_in
from chernabog_tui.ui.app import ControlRoom
from chernabog_tui.ui.common import EVERYWHERE, IN_A_DIFF, MOVES
from chernabog_tui.ui.keymap import Keymap
from chernabog_tui.ui.work.actions import WORK, WorkSituation
from tests.support.control_room import configure, visit

DOCS = Path(__file__).parents[2] / "docs" / "keys.md"


def test_the_key_tables_in_the_docs_are_current(request):
    common = {"Everywhere": EVERYWHERE, "Moving": MOVES, "In a diff": IN_A_DIFF}
    listed = {action.id for actions in common.values() for action in actions}
    own = {
        place.name: [each for each in place.actions.values() if each.id not in listed]
        for place in PLACES
    }
    tables = ""
    for title, actions in (common | own).items():
        tables += f"\n## {title}\n\n| Action | Keys | Id |\n|---|---|---|\n" * bool(actions)
        for action in actions:
            keys = " ".join(f"`{key}`" for key in action.keys).replace("|", "\\|")
            tables += f"| {action.help} | {keys} | `{action.id}` |\n"
    if request.config.getoption("--snapshot-update"):
        DOCS.write_text(DOCS.read_text().partition("\n## ")[0] + tables)
    assert DOCS.read_text().endswith(tables), "Run this test with --snapshot-update"


def test_an_id_has_the_same_keys_and_words_wherever_it_is():
    for place in PLACES:
        for action in place.actions.values():
            assert replace(action, obstacles=()) == replace(ACTIONS[action.id], obstacles=())


async def test_a_persons_keys_replace_the_defaults_everywhere(seed):
    configure(seed.home, "keys: {tick: [',', f5], previous-hunk: [], queue: Q}\ntheme: nord")
    async with visit(seed) as person:
        await person.sees("Q queue issue", "Idle. , looks", "Press Q to queue")
        await person.press("t", "n", ",")
        assert await person.reply() == Tick()
        await person.press("?", "pagedown", "pagedown")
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
        assert screen.handlers().keys() == {action.id for action in EVERYWHERE} | {"close"}
        leaving = {"quit", "queue", "palette", "help", "filter"} | {place.tab for place in PLACES}
        for place in reversed(TABS):
            await screen.action_press(place.tab)
            view = screen.view
            assert view.handlers().keys() == view.place.actions.keys()
            for action in sorted(actions_in(view.place).keys() - leaving):
                if screen.view is not view:
                    await screen.action_press(view.place.tab)
                await screen.action_press(action)
        await screen.action_press("work")
        await person.press(":", *"diff")
        await person.sees("⊘ Nothing is selected.")


def test_a_reason_names_the_persons_own_key():
    reason = WORK.actions["next-hunk"].why_not(WorkSituation(place=WORK))
    assert Keymap({"diff": ["f2"]}).say(reason) == "Open the diff first, with f2."
