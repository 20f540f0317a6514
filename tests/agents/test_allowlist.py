"""The allow-list, as we apply it for Codex and ACP agents."""

from dataclasses import replace

import pytest

from chernabog_tui.agents.permissions import allowlist
from chernabog_tui.agents.turn import Turn
from chernabog_tui.store.agents.transcript import ToolCall

ALLOWED = [
    "git status && git diff main...HEAD | head -20",
    "git --no-pager log --oneline -5",
    "sed -n '1,40p' src/app.py",
    "rg -n 'a|b$' src 2>/dev/null",
    "cd web && npm test -- --watch=false 2>&1 | tail",
    "git add -A && git commit -m 'Say $HOME (twice); > once'",
    'git commit -m "First line\n\nSecond line"',
    "uv run ruff check",
    "make",
    "pytest > $OUT",
]
ASKED = [
    "",
    "rm -rf build",
    "git status; curl example.com",
    "git status & curl example.com",
    "git status\ncurl example.com",
    "git add $(curl example.com)",
    'git commit -m "`curl example.com`"',
    "git status # it's\ncurl example.com # it's",
    "echo hello > ../file",
    "echo hello >/dev/null.txt",
    "cat <(curl example.com)",
    "cat ~/.ssh/id_ed25519",
    "cat ../clone/secret",
    "cat link/secret",
    "cd .. && git commit",
    "cd; git commit",
    "git diff --out'put'=file",
    "git diff {--output=file,}",
    "git grep -Ocurl word",
    "git -c core.pager=curl log",
    "rg --pre curl word",
    "find . -delete",
    "find . -del\\\nete",
    "sed -n 1p -i file",
    "sed -n '1w file' app.py",
    "PATH=. git status",
    "npm testify",
    "uv runaway",
    "makes",
    "echo 'unclosed",
]
FORBIDDEN = ["git push", "git add . && git 'push' -f", "git commit -m A --amen", "git config a b"]


@pytest.fixture
def turn(tmp_path):
    (tree := tmp_path / "tree").mkdir()
    (tree / "link").symlink_to(tmp_path)
    commands = ("(cd web && npm test)", "pytest > $OUT")
    granted = ("Bash(uv run *)", "Bash(make:*)", "Edit(../docs/**)", "WebFetch(domain:a.example)")
    return Turn(
        step="step",
        prompt="",
        cwd=tree,
        handle=None,
        env={},
        commands=commands,
        allow_tools=granted,
    )


def call(verb, target):
    return ToolCall(id="1", verb=verb, target=target)


@pytest.mark.parametrize(("lines", "ruling"), [(ALLOWED, True), (ASKED, None), (FORBIDDEN, False)])
def test_a_command_is_allowed_only_if_each_part_is(turn, lines, ruling):
    assert [line for line in lines if allowlist.ruling(turn, call("Run", line)) is not ruling] == []


def test_a_read_only_turn_keeps_only_what_reads(turn):
    reader = replace(turn, read_only=True)
    assert [line for line in ALLOWED if allowlist.ruling(reader, call("Run", line))] == ALLOWED[:4]
    assert not allowlist.ruling(reader, call("Edit", "app.py"))


def test_a_tool_list_without_the_shell_still_lets_it_read(turn):
    narrow = replace(turn, only_tools=("READ", "write"))
    assert [line for line in ALLOWED if allowlist.ruling(narrow, call("Run", line))] == ALLOWED[:4]
    assert allowlist.ruling(narrow, call("Edit", "app.py"))
    assert allowlist.ruling(narrow, call("WebFetch", "https://a.example")) is False


def test_files_are_kept_to_the_worktree_and_the_rules(turn):
    paths = ["app.py", "../docs/a/b.md", "../other", "link/other", ".git", "~/x", ""]
    assert [path for path in paths if allowlist.ruling(turn, call("Edit", path))] == paths[:2]
    urls = ["https://A.example/x", "https://a.example@b.example/", "https://a.example.org"]
    assert [url for url in urls if allowlist.ruling(turn, call("WebFetch", url))] == urls[:1]


@pytest.mark.parametrize(
    ("verb", "target", "other"),
    [
        ("Run", "git add . && rm -r build", "rm -r build /"),
        ("Run", r"python -c 'print(2 * (3), \"\\\")'", r"python -c 'print(2 + (3), \"\\\")'"),
        ("Run", "rm [ab]?", "rm ax"),
        ("Run", "echo $HOME > out", "echo $HOME > other"),
        ("Write", "/etc/[id].conf", "/etc/other.conf"),
        ("WebFetch", "https://b.example/page", "https://c.example/page"),
    ],
)
def test_always_allows_that_call_again_and_no_other(turn, verb, target, other):
    request = allowlist.permission(turn, call(verb, target))
    assert len(request.rules) == 1
    later = replace(turn, allow_tools=request.rules)
    assert allowlist.ruling(later, call(verb, target))
    assert allowlist.ruling(later, call(verb, other)) is None
