"""The allow-list. It is written in Claude Code's syntax, and holds for every kind that asks."""

import re
from urllib.parse import urlsplit

from chernabog_tui.agents.controls import Permission
from chernabog_tui.agents.turn import Turn
from chernabog_tui.store.transcript import ToolCall

DENIED = (
    "Bash(git push *)",
    "Bash(git rebase *)",
    "Bash(git config *)",
    "Bash(git commit *--am*)",  # git takes any abbreviation of --amend
)
REFUSAL = "Permission was denied. Find another way, or say in your answer what you need."

_LOCAL_GIT = (
    "git add",
    "git apply",
    "git checkout --",
    "git checkout --ours",
    "git checkout --theirs",
    "git commit",
    "git merge",
    "git mv",
    "git restore",
    "git revert",
    "git rm",
)
_REDIRECTION = r"\d*[<>]+&?\s*[^\s;&|()]+"
_WORD = r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>])+"""
_TOKEN = re.compile(rf"{_REDIRECTION}|(?P<word>{_WORD})|(?P<operator>[;&|()\n])", re.DOTALL)


def allowed(turn: Turn) -> tuple[str, ...]:
    """The rules of a turn that may edit."""
    commands = (*_LOCAL_GIT, *(part for line in turn.commands for part in _parts(line)))
    return (*(_bash(command, " *") for command in commands), *turn.allow_tools)


def keeps(turn: Turn, tool: str) -> bool:
    """Whether `only_tools` leaves the agent this one."""
    return turn.only_tools is None or tool.lower() in map(str.lower, turn.only_tools)


def permission(turn: Turn, call: ToolCall) -> Permission:
    """The request for a call, with the narrowest rules that would allow it again."""
    match call.verb:
        case "Run":
            rules = [_bash(part) for part in _parts(call.target)]
        case "Read" | "Edit" | "Write":
            tool = "Read" if call.verb == "Read" else "Edit"
            rules = [f"{tool}(/{(turn.cwd / call.target).resolve()})"]
        case "WebFetch":
            rules = [f"WebFetch(domain:{urlsplit(call.target).hostname})"]
        case _:
            rules = []
    return Permission(call.verb, call.target, call.diff, call.detail, tuple(dict.fromkeys(rules)))


def _parts(line: str) -> list[str]:
    """The simple commands in a shell line, less redirections: each is judged alone."""
    parts: list[list[str]] = [[]]
    for token in _TOKEN.finditer(line):
        if token["word"]:
            parts[-1].append(token["word"])
        elif token["operator"]:
            parts.append([])
    return [" ".join(words) for words in parts if words]


def _bash(command: str, wildcard: str = "") -> str:
    pattern = re.sub(r"[\\*]", r"\\\g<0>", command) + wildcard
    escaped = re.sub(r"[\\()]", r"\\\g<0>", pattern)
    return f"Bash({escaped})"
