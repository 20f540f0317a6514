"""Helpers that every kind uses to turn its tool calls into transcript events."""

import difflib
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from chernabog_tui.agents.turn import Turn
from chernabog_tui.store.agents.transcript import ToolCall


def our_call(turn: Turn, id: str, tool: str, arguments: Mapping[str, Any]) -> ToolCall:
    """The event for a call of the answer tool, or of one of the caller's tools."""
    is_answer, rest = tool == turn.answer_tool, dict(arguments)
    target = rest.pop("summary" if is_answer else next(iter(rest), ""), "")
    verb = "Answer" if is_answer else tool
    return ToolCall(id=id, verb=verb, target=str(target), detail=detail(rest), at=time.time())


def detail(arguments: Mapping[str, Any]) -> str:
    return json.dumps(arguments, indent=2, ensure_ascii=False) if arguments else ""


def relative(path: str, cwd: Path) -> str:
    for root in (cwd, cwd.resolve()):
        with suppress(ValueError):
            return str(Path(path).relative_to(root))
    return path


def hunks(old: str, new: str) -> str:
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm=""))[2:]
    return "".join(f"{line}\n" for line in lines)
