"""Assembles an ACP agent's partial updates into transcript events."""

import re
import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from chernabog_tui.agents.kinds.acp.messages import ToolCallUpdate
from chernabog_tui.agents.tool_events import detail, hunks, our_call, relative
from chernabog_tui.agents.tools.calls import SERVER
from chernabog_tui.agents.turn import Turn
from chernabog_tui.store.agents.transcript import Event, Prose, ToolCall, ToolResult

_VERBS = {
    "read": "Read",
    "edit": "Edit",
    "delete": "Edit",
    "move": "Edit",
    "execute": "Run",
    "search": "Search",
    "fetch": "WebFetch",
}
_TARGETS = {"Run": "command", "Search": "pattern", "WebFetch": "url"}
_OURS = re.compile(rf"(?:mcp__)?{SERVER}(?:__|[_./])([\w-]+)")


@dataclass
class _OpenCall:
    call: ToolCallUpdate
    ours: str | None
    """The tool's name, if it is one of ours."""
    reported: bool = False


class AcpEvents:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._prose: list[str] = []
        self._open: dict[str, _OpenCall] = {}

    def add_chunk(self, chunk: str) -> None:
        self._prose.append(chunk)

    def flush(self) -> Iterator[Event]:
        """Yield the message that the chunks so far make up, and start a new one."""
        text, self._prose = "".join(self._prose), []
        if text.strip():
            yield Prose(text=text)

    def events(self, update: ToolCallUpdate) -> Iterator[Event]:
        yield from self.flush()
        known = self._merge(update)
        call = known.call
        over = call.status in ("completed", "failed")
        # An edit is reported with its result, because its diff is known only then.
        running = call.status == "in_progress" and call.kind != "edit"
        if not known.reported and (over or running):
            known.reported = True
            yield self._tool_call(known)
        if over:
            del self._open[call.tool_call_id]
            text = "\n".join(each.content.text for each in call.content or () if each.content)
            yield ToolResult(id=call.tool_call_id, ok=_succeeded(call), text=text, at=time.time())

    def requested(self, asked: ToolCallUpdate) -> list[ToolCall]:
        """The calls that a permission request covers: one per file, and none for our own tools."""
        seen = self._open.get(asked.tool_call_id)
        if seen and seen.call.kind in _VERBS and asked.kind == "other":
            # opencode is asking to leave the worktree, before it asks about the call itself.
            verb, place = _VERBS[seen.call.kind], next(self._paths(asked), "")
            verb = verb if verb in ("Read", "Edit") else "Enter"
            return [ToolCall(id=asked.tool_call_id, verb=verb, target=place)]
        known = self._merge(asked.model_copy(update={"status": None}))
        if known.ours:
            return []
        call = self._tool_call(known)
        if call.verb not in ("Read", "Edit"):
            return [call]
        paths = dict.fromkeys(self._paths(known.call))
        return [call.model_copy(update={"target": path}) for path in paths] or [call]

    def _merge(self, update: ToolCallUpdate) -> _OpenCall:
        if update.tool_call_id not in self._open:
            named = _OURS.fullmatch(update.title or "") if update.kind in ("other", None) else None
            self._open[update.tool_call_id] = _OpenCall(update, named and named[1])
        known = self._open[update.tool_call_id]
        changes = {name: value for name, value in update if value}
        if diffs := [each for each in known.call.content or () if each.type == "diff"]:
            changes["content"] = (*diffs, *(c for c in update.content or () if c.type != "diff"))
        known.call = known.call.model_copy(update=changes)
        return known

    def _tool_call(self, known: _OpenCall) -> ToolCall:
        call = known.call
        arguments: dict[str, Any] = call.raw_input if isinstance(call.raw_input, dict) else {}
        if known.ours:
            return our_call(self._turn, call.tool_call_id, known.ours, arguments)
        verb = _VERBS.get(call.kind or "", "Use")
        target = arguments.get(_TARGETS.get(verb, ""), call.title or "")
        if verb in ("Read", "Edit"):
            target = next(self._paths(call), "")
        diffs = (each for each in call.content or () if each.type == "diff")
        return ToolCall(
            id=call.tool_call_id,
            verb=verb,
            target=shlex.join(map(str, target)) if isinstance(target, list) else str(target),
            diff="".join(hunks(each.old_text or "", each.new_text) for each in diffs),
            detail=detail(arguments) if verb == "Use" else "",
            at=time.time(),
        )

    def _paths(self, call: ToolCallUpdate) -> Iterator[str]:
        paths = [each.path for each in call.locations or ()]
        paths += [each.path for each in call.content or ()]
        return (relative(path, self._turn.cwd) for path in paths if path)


def _succeeded(call: ToolCallUpdate) -> bool:
    match call.raw_output:
        case {"metadata": {"exit": code}}:  # opencode says "completed" whatever the exit code
            return bool(code == 0)
    return call.status == "completed"
