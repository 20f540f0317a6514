"""Loading a `.chernabog` folder, and what its author is told when it doesn't load."""

import pytest

from chernabog_tui.config.home import Home
from chernabog_tui.errors import UserError
from chernabog_tui.host.recipes.loader import load_recipes
from chernabog_tui.sdk.prompting import templates

FLOW = 'from chernabog_tui.sdk import flow\n@flow()\nasync def say_hi(run):\n    """Héllo."""\n'


def load(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return load_recipes(folder, Home.locate(), {})


@pytest.mark.parametrize(
    "saved",
    [FLOW.replace("\n", "\r\n"), f"\ufeff{FLOW}", FLOW.rstrip()],
    ids=["crlf", "bom", "no final newline"],
)
def test_a_flow_loads_however_it_was_saved_and_leaves_no_file(tmp_path, saved):
    strays = {"flows/._hi.py": "\0", "flows/_notes.py": "not python"}
    assert list(load(tmp_path / "my répo", {"flows/hi.py": saved, **strays}).flows) == ["say-hi"]
    assert not list(tmp_path.rglob("__pycache__"))


@pytest.mark.parametrize("saved", ["Für\r\n{{ who }}\r\n", "\ufeffFür\n{# all #}\n{{ who }}"])
def test_a_prompt_reads_the_same_however_it_was_saved(tmp_path, saved):
    recipes = load(tmp_path / "my répo", {"prompts/a.md": saved})
    assert templates.render(recipes.folders, "a", {"who": "dich"}) == "Für\ndich"


def test_two_snapshots_of_one_file_are_loaded_side_by_side(tmp_path):
    old = load(tmp_path / "old", {"flows/a.py": FLOW})
    new = load(tmp_path / "new", {"flows/a.py": FLOW.replace("say_hi", "wave")})
    assert (list(old.flows), list(new.flows)) == (["say-hi"], ["wave"])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"flows/a.py": "\ndef (:"}, ".chernabog/flows/a.py:2 doesn't load: invalid syntax"),
        ({"flows/a.py": "\n\nimport absent"}, "a.py:3 doesn't load: ModuleNotFoundError"),
        ({"flows/a.py": "raise SystemExit(3)"}, "a.py:1 doesn't load: SystemExit: 3"),
        ({"flows/a.py": "x = 1"}, "a.py defines no flow"),
        ({"flows/a.py": FLOW, "flows/b.py": FLOW}, "b.py: there is another flow `say-hi`"),
        ({"flows/a.py": FLOW, "config.yaml": "flows: {say_hi: {}}"}, "Did you mean `say-hi`?"),
        ({"config.yaml": "\nlocalgate: x"}, ".chernabog/config.yaml:2: unknown key `localgate`"),
        ({"prompts/a.md": "\n{% if %}"}, "prompts/a.md:2:"),
        ({"prompts/a.md": "{% for a in b %}" * 51 + "{% endfor %}" * 51}, "a.md is nested too"),
        ({"prompts/a.md": "{{" + "(" * 500 + ")" * 500 + "}}"}, "a.md is nested too deep"),
        ({"flows/land.py": FLOW, "config.yaml": "flows: {land: {from: land}}"}, "is both imported"),
        ({"config.yaml": "flows: {a: {from: acme/a}}"}, "Run `chernabog recipes install acme`"),
        ({}, "Run `chernabog init`"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, files, message):
    with pytest.raises(UserError) as caught:
        load(tmp_path / ".chernabog", files)
    assert message in str(caught.value)


def test_an_empty_prompt_is_refused(tmp_path):
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/a.md").write_text("{# to do #}\n")
    with pytest.raises(UserError, match=r"prompts/a\.md comes out empty"):
        templates.render([tmp_path], "a", {})
