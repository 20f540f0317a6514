"""Turns Codex's items into transcript events."""

import time
from collections.abc import Iterator
from pathlib import Path

from chernabog_tui.agents.kinds.codex.messages import FilePatch, McpResult, ThreadItem
from chernabog_tui.agents.permissions import shell_line
from chernabog_tui.agents.tool_events import hunks, our_call, relative
from chernabog_tui.agents.turn import Turn
from chernabog_tui.store.agents.transcript import Event, Prose, ToolCall, ToolResult


def calls(turn: Turn, item: ThreadItem) -> list[ToolCall]:
    """The tool calls in an item. A patch has one call for each of its files."""
    match item.type:
        case "commandExecution":
            return [run(item.id, item.command)]
        case "fileChange":
            edits = enumerate(edit for change in item.changes for edit in _edits(change))
            return [
                ToolCall(
                    id=f"{item.id}-{n}",
                    verb=verb,
                    target=relative(path, turn.cwd),
                    diff=diff,
                    at=time.time(),
                )
                for n, (verb, path, diff) in edits
            ]
        case "mcpToolCall":
            arguments = item.arguments if isinstance(item.arguments, dict) else {}
            return [our_call(turn, item.id, item.tool, arguments)]
        case "webSearch":
            return [ToolCall(id=item.id, verb="WebSearch", target=item.query, at=time.time())]
    return []


def results(turn: Turn, item: ThreadItem) -> Iterator[Event]:
    if item.type == "agentMessage" and item.text.strip():
        yield Prose(text=item.text)
    text = item.aggregated_output or (item.error.message if item.error else "")
    if isinstance(item.result, McpResult):
        text = "\n".join(str(part.get("text", "")) for part in item.result.content)
    if item.status == "declined":
        text = "Permission was denied."
    for call in calls(turn, item):
        yield ToolResult(
            id=call.id, ok=item.status in ("completed", None), text=text, at=time.time()
        )


def run(id: str, command: str) -> ToolCall:
    match shell_line.words(command):
        case [shell, "-c" | "-lc", line] if _is_system_shell(Path(shell)):
            command = line
    return ToolCall(id=id, verb="Run", target=command, at=time.time())


def _is_system_shell(path: Path) -> bool:
    return path.is_absolute() and path.parent.name == "bin" and path.name in ("sh", "bash", "zsh")


def _edits(change: FilePatch) -> Iterator[tuple[str, str, str]]:
    """The verb, path and diff of each file that the change touches."""
    match change.kind.type:
        case "add":
            yield "Write", change.path, hunks("", change.diff)
        case "delete":
            yield "Edit", change.path, hunks(change.diff, "")
        case _:
            yield "Edit", change.path, change.diff
            if change.kind.move_path:
                yield "Write", change.kind.move_path, ""
