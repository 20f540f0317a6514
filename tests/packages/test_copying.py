"""Copying recipes into a repo, and suggesting its first config."""

import tomllib

import pytest

from chernabog_tui.config import yamlfile
from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.errors import UserError
from chernabog_tui.packages.copying import copy_recipes
from chernabog_tui.packages.package import Manifest, built_in, program_version
from chernabog_tui.packages.starter import starter_config, suggest_commands

LAND = "flows/land.py"


def origins(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text())["tool"]["chernabog"]["copied"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_recipe_comes_with_its_prompts_what_it_requires_and_their_origins(tmp_path):
    copied = copy_recipes(built_in(), ["chernabog-recipes/implement"], tmp_path)
    assert copied.written == ["flows/implement.py", "prompts/implement.md", LAND]
    origin = {"package": "chernabog-recipes", "version": program_version()}
    assert origins(tmp_path) == dict.fromkeys(copied.written, origin)
    assert (tmp_path / ".upstream" / LAND).read_bytes() == (tmp_path / LAND).read_bytes()


def test_copying_again_changes_nothing(tmp_path):
    copy_recipes(built_in(), ["land"], tmp_path)
    (tmp_path / LAND).write_text("edited")
    before = contents(tmp_path)
    assert copy_recipes(built_in(), ["land"], tmp_path).kept == [LAND]
    assert contents(tmp_path) == before


def test_a_file_with_no_origin_is_adopted_as_an_edited_copy(tmp_path):
    (tmp_path / "flows").mkdir()
    (tmp_path / LAND).write_text("mine")
    copy_recipes(built_in(), [], tmp_path)
    assert ((tmp_path / LAND).read_text(), list(origins(tmp_path))) == ("mine", [LAND])


def test_nothing_is_written_through_a_broken_link(tmp_path):
    (tmp_path / "flows").mkdir()
    (tmp_path / LAND).symlink_to(tmp_path / "elsewhere")
    assert copy_recipes(built_in(), ["land"], tmp_path).kept == [LAND]
    assert not (tmp_path / "elsewhere").exists()


def test_the_project_file_keeps_its_comments_and_line_endings(tmp_path):
    (tmp_path / "pyproject.toml").write_bytes(b"# ours\r\n[tool.uv]\r\npackage = false")
    copy_recipes(built_in(), ["land"], tmp_path)
    edited = (tmp_path / "pyproject.toml").read_bytes()
    assert edited.startswith(b"# ours\r\n[tool.uv]\r\npackage = false\r\n")
    assert list(origins(tmp_path)) == [LAND]


@pytest.mark.parametrize(
    ("project", "name", "message"),
    [
        ("", "reveiw", "Did you mean `review`"),
        ("[tool", "land", "not valid TOML"),
        ("[tool.chernabog]\ncopied = []", "land", "`copied` must be a table"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, project, name, message):
    (tmp_path / "pyproject.toml").write_text(project)
    before = contents(tmp_path)
    with pytest.raises(UserError, match=message):
        copy_recipes(built_in(), ["land", name], tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("path", ["../x.py", "/x.py"])
def test_a_manifest_names_no_file_outside_its_package(path):
    with pytest.raises(UserError, match="outside the package"):
        yamlfile.parse(f"recipes: {{a: {{description: A, flow: {path}}}}}", Manifest, "m")


@pytest.mark.parametrize(
    ("marks", "install", "gate"),
    [
        ([], [], []),
        (["pyproject.toml", "uv.lock"], ["uv sync"], ["uv run pytest -q"]),
        (
            ["go.mod", "package.json", "package-lock.json"],
            ["npm ci"],
            ["npm test", "go test ./..."],
        ),
        (["Cargo.toml", "scripts/test"], [], ["scripts/test"]),
    ],
)
def test_the_first_config_suggests_commands_from_what_the_repo_holds(
    tmp_path, marks, install, gate
):
    (tmp_path / "scripts").mkdir()
    for mark in marks:
        (tmp_path / mark).touch()
    config = yamlfile.parse(starter_config(*suggest_commands(tmp_path)), RepoConfig, "c")
    assert (list(config.install), [command.run for command in config.local_gate]) == (install, gate)
