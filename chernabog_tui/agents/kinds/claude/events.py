"""Turns Claude Code's messages and tool calls into transcript events."""

import time
from collections.abc import Iterator
from typing import Any

from chernabog_tui.agents.kinds.claude.launch import PREFIX
from chernabog_tui.agents.kinds.claude.messages import ContentBlock, MessageFrame, PermissionFrame
from chernabog_tui.agents.tool_events import detail, hunks, our_call, relative
from chernabog_tui.agents.turn import Turn
from chernabog_tui.store.agents.transcript import Event, Prose, ToolCall, ToolResult

_EDITS = ("Edit", "Write")
_TOOLS = {  # the verb, and the argument that is the target
    "Read": ("Read", "file_path"),
    "Edit": ("Edit", "file_path"),
    "Write": ("Write", "file_path"),
    "NotebookEdit": ("Edit", "notebook_path"),
    "Bash": ("Run", "command"),
    "Grep": ("Search", "pattern"),
    "Glob": ("Search", "pattern"),
    "WebFetch": ("WebFetch", "url"),
    "WebSearch": ("WebSearch", "query"),
}


class ClaudeEvents:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        # An edit is reported with its result, since only the result has the line numbers.
        self._edits: dict[str, ContentBlock] = {}

    def events(self, frame: MessageFrame) -> Iterator[Event]:
        for block in frame.blocks:
            if block.type == "text" and frame.type == "assistant" and block.text.strip():
                yield Prose(text=block.text)
            elif block.type == "tool_use" and block.name in _EDITS:
                self._edits[block.id] = block
            elif block.type == "tool_use":
                yield self._call(block)
            elif block.type == "tool_result":
                if edit := self._edits.pop(block.tool_use_id, None):
                    yield self._call(edit, _diff(edit, frame.tool_use_result))
                yield ToolResult(
                    id=block.tool_use_id, ok=not block.is_error, text=_text(block), at=time.time()
                )

    def requested(self, request: PermissionFrame) -> ToolCall:
        block = ContentBlock(type="tool_use", name=request.tool_name, input=request.input)
        return self._call(block, _diff(block, None) if block.name in _EDITS else "")

    def _call(self, call: ContentBlock, diff: str = "") -> ToolCall:
        if call.name.startswith(PREFIX):
            return our_call(self._turn, call.id, call.name.removeprefix(PREFIX), call.input)
        verb, key = _TOOLS.get(call.name, (call.name, ""))
        rest = dict(call.input)
        target = str(rest.pop(key, ""))
        if key.endswith("_path"):
            target = relative(target, self._turn.cwd)
        more = "" if call.name in (*_EDITS, "Bash") else detail(rest)
        return ToolCall(
            id=call.id, verb=verb, target=target, diff=diff, detail=more, at=time.time()
        )


def _text(result: ContentBlock) -> str:
    if isinstance(result.content, str):
        return result.content
    return "\n".join(part.text or f"[{part.type}]" for part in result.content)


def _diff(edit: ContentBlock, outcome: Any) -> str:
    """The hunks that Claude Code reports, or else the change that it asked for."""
    match outcome:
        case {"structuredPatch": [_, *_] as patch}:
            header = "@@ -{oldStart},{oldLines} +{newStart},{newLines} @@"
            lines = (line for hunk in patch for line in (header.format(**hunk), *hunk["lines"]))
            return "".join(f"{line}\n" for line in lines)
    new = edit.input.get("new_string", edit.input.get("content", ""))
    return hunks(str(edit.input.get("old_string", "")), str(new))
