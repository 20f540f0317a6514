"""What Claude Code may do in a turn. Whatever would need a person's consent is denied."""

import re
from dataclasses import dataclass

from chernabog_tui.agents.turn import Turn

SERVER = "step"
"""The name under which Claude Code knows our MCP server."""

_READING = ("Read", "Grep", "Glob", "Bash")
_EDITING = ("Edit", "Write", "NotebookEdit")
# Commands that only read need no rule. Claude Code knows them, and which flags make them write.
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
_DENIED = (
    "Bash(git push *)",
    "Bash(git rebase *)",
    "Bash(git config *)",
    "Bash(git commit *--am*)",  # git takes any abbreviation of --amend
)
_REDIRECTION = r"\d*[<>]+&?\s*[^\s;&|()]+"
_WORD = r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>])+"""
_TOKEN = re.compile(rf"{_REDIRECTION}|(?P<word>{_WORD})|(?P<operator>[;&|()\n])", re.DOTALL)


@dataclass(frozen=True)
class Permissions:
    mode: str
    tools: tuple[str, ...]
    allow: tuple[str, ...]
    deny: tuple[str, ...] = _DENIED


def permissions(turn: Turn) -> Permissions:
    ours = f"mcp__{SERVER}"
    if turn.read_only:
        return Permissions("dontAsk", _READING, (ours,))
    commands = (*_LOCAL_GIT, *(part for line in turn.commands for part in _parts(line)))
    granted = (rule.partition("(")[0] for rule in turn.allow_tools)
    return Permissions(
        "acceptEdits",
        tuple(dict.fromkeys((*_READING, *_EDITING, *granted))),
        (ours, *map(_with_any_arguments, commands), *turn.allow_tools),
    )


def _parts(line: str) -> list[str]:
    """The simple commands in a shell line, less redirections: Claude Code judges each alone."""
    parts: list[list[str]] = [[]]
    for token in _TOKEN.finditer(line):
        if token["word"]:
            parts[-1].append(token["word"])
        elif token["operator"]:
            parts.append([])
    return [" ".join(words) for words in parts if words]


def _with_any_arguments(command: str) -> str:
    pattern = re.sub(r"[\\*]", r"\\\g<0>", command) + " *"
    escaped = re.sub(r"[\\()]", r"\\\g<0>", pattern)
    return f"Bash({escaped})"
