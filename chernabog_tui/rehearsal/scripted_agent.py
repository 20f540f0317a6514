"""A program that plays a script and speaks Claude Code's stream-json.

    python scripted_agent.py SCRIPT.json [Claude Code's flags]

`script.py` writes the script. This imports only the standard library, so that it starts fast.
"""

import argparse
import difflib
import json
import os
import re
import shlex
import subprocess
import sys
import threading
import time
import urllib.request
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from queue import SimpleQueue
from typing import Any

Json = dict[str, Any]


class ToolError(Exception):
    """A tool failed. As with a real agent, the failure is reported and the turn continues."""


class Agent:
    def __init__(self, options: argparse.Namespace) -> None:
        self._script = json.loads(options.script.read_bytes())
        self._folder = options.script.parent
        self._resuming = options.resume is not None
        self._budget = options.max_budget_usd
        self._cost_file = options.script.with_name(f"{options.resume or options.session_id}.cost")
        servers = json.loads(options.mcp_config.read_bytes())["mcpServers"]
        [(self._server_name, self._server)] = servers.items()
        # Like a real model, learn from the system prompt which tool takes the answer.
        system_prompt = options.append_system_prompt_file.read_text("utf-8")
        self._answer_tool = re.findall(rf"`mcp__{self._server_name}__(.+?)`", system_prompt)[0]
        self._answered = False
        self._messages: SimpleQueue[Json | None] = SimpleQueue()
        self._permission_answers: SimpleQueue[str] = SimpleQueue()

    def converse(self) -> None:
        if self._resuming and not self._cost_file.exists():
            emit("result", is_error=True, errors=["No conversation found with that session ID"])
            sys.exit(1)
        self._cost_file.touch()
        threading.Thread(target=self._listen, daemon=True).start()
        prompt, spent = "", 0.0
        while message := self._messages.get():
            if self._answered:
                acknowledge(message)
                emit("result", total_cost_usd=self._charge(0))
                continue
            prompt += message["message"]["content"] + "\n"
            emit("user", isReplay=True, uuid=message["uuid"])
            server = {"name": self._server_name, "status": "connected"}
            emit("system", subtype="init", mcp_servers=[server])
            take = self._choose(prompt)
            spent += take["cost"]
            affordable = spent <= self._budget
            if affordable:
                for action in with_issue(take["do"]):
                    self._pause(self._script["pace"])
                    self._perform(action)
            emit(
                "result",
                is_error=not affordable,
                terminal_reason="completed" if affordable else "budget_exhausted",
                total_cost_usd=self._charge(take["cost"]),
            )

    def _listen(self) -> None:
        # Don't use `sys.stdin`: this thread would still hold its lock when the program exits.
        for frame in map(json.loads, open(0, encoding="utf-8", closefd=False)):  # noqa: SIM115
            if frame["type"] == "user":
                self._messages.put(frame)
            elif frame["type"] == "control_response":
                self._permission_answers.put(frame["response"]["response"]["behavior"])
            else:  # an interrupt
                emit("result", is_error=True, total_cost_usd=self._charge(0))
                os._exit(0)
        self._messages.put(None)

    def _pause(self, seconds: float) -> None:
        """Sleep, then acknowledge any messages that a person sent in the meantime."""
        time.sleep(seconds)
        while not self._messages.empty():
            if (message := self._messages.get()) is None:
                sys.exit()
            acknowledge(message)

    def _choose(self, prompt: str) -> Json:
        step, item = os.environ["CHERNABOG_STEP"], os.environ.get("CHERNABOG_ITEM")
        steps: dict[str, list[Json]] = self._script["steps"]
        for pattern, takes in steps.items():
            for number, take in enumerate(takes):
                for_item = "issue" not in take or item == f"issue-{take['issue']}"
                if fnmatchcase(step, pattern) and for_item and take.get("when", "") in prompt:
                    played = self._folder / f"{list(steps).index(pattern)}-{number}.played"
                    if not (take["once"] and played.exists()):
                        played.touch()
                        return take
        sys.exit(
            f"The script has no take for the step `{step}`{f' of {item}' if item else ''}. "
            "Add one under `agent` in the scenario."
        )

    def _charge(self, cost: float) -> float:
        with self._cost_file.open("a") as file:
            print(cost, file=file)
        return sum(map(float, self._cost_file.read_text().split()))

    def _perform(self, action: Json) -> None:
        match action:
            case {"say": text}:
                say(text)
            case {"read": path}:
                with tool("Read", file_path=absolute(path)) as outcome:
                    outcome["text"] = Path(path).read_text("utf-8", "replace")
            case {"edit": {"path": path, "old": old, "new": new}}:
                with tool("Edit", file_path=absolute(path), old_string=old, new_string=new) as out:
                    out |= save(Path(path), edited(Path(path).read_text("utf-8"), old, new))
            case {"write": {"path": path, "text": text}}:
                with tool("Write", file_path=absolute(path), content=text) as outcome:
                    outcome |= save(Path(path), text)
            case {"run": command}:
                run(command)
            case {"ask": command}:
                request = {"tool_name": "Bash", "input": {"command": command}}
                request["subtype"] = "can_use_tool"
                emit("control_request", request_id=uuid.uuid4().hex, request=request)
                if self._permission_answers.get() == "allow":
                    run(command)
            case {"check": name}:
                with tool(f"mcp__{self._server_name}__check", name=name) as outcome:
                    outcome["text"] = self._call("check", {"name": name})
            case {"commit": message}:
                run(f"git add -A && git commit -m {shlex.quote(message)}")
            case {"pause": seconds}:
                self._pause(seconds)
            case {"waitFor": path}:
                while not Path(path).expanduser().exists():
                    self._pause(0.02)
            case {"window": {"used": used, "resetsIn": seconds}}:
                status = "allowed" if used < 1 else "rejected"
                window = {"status": status, "utilization": used, "resetsAt": time.time() + seconds}
                emit("rate_limit_event", rate_limit_info=window)
                if used >= 1:
                    emit(
                        "result", is_error=True, api_error_status=429, result="Usage limit reached"
                    )
                    sys.exit(1)
            case {"crash": message}:
                sys.exit(message)
            case {"answer": answer}:
                with tool(f"mcp__{self._server_name}__{self._answer_tool}", answer) as outcome:
                    outcome["text"] = self._call(self._answer_tool, answer)
                    self._answered = True

    def _call(self, name: str, arguments: Json) -> str:
        params = {"name": name, "arguments": arguments}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            **self._server["headers"],
        }
        request = urllib.request.Request(self._server["url"], json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request) as response:
            reply = json.load(response)
        if "error" in reply:
            raise ToolError(reply["error"]["message"])
        text: str = reply["result"]["content"][0]["text"]
        if reply["result"].get("isError"):
            raise ToolError(text)
        return text


def emit(kind: str, **fields: Any) -> None:
    sys.stdout.write(json.dumps({"type": kind, **fields}) + "\n")  # one write, as two threads emit
    sys.stdout.flush()


def say(text: str) -> None:
    emit("assistant", message={"content": [{"type": "text", "text": text}]})


def acknowledge(message: Json) -> None:
    emit("user", isReplay=True, uuid=message["uuid"])
    say("I hear you. A real agent would act on that, but I am a script and go on as written.")


@contextmanager
def tool(name: str, arguments: Json | None = None, /, **named: str) -> Iterator[Json]:
    """Report a tool call, then the outcome that the `with` block fills in, or its failure."""
    call = f"toolu_{uuid.uuid4().hex}"
    use = {"type": "tool_use", "id": call, "name": name, "input": arguments or named}
    emit("assistant", message={"content": [use]})
    outcome: Json = {"text": "Done."}
    failed = False
    try:
        yield outcome
    except (ToolError, OSError, UnicodeError) as error:
        outcome, failed = {"text": str(error)}, True
    text = outcome.pop("text")
    result = {"type": "tool_result", "tool_use_id": call, "content": text, "is_error": failed}
    emit("user", message={"content": [result]}, tool_use_result=outcome)


def run(command: str) -> None:
    with tool("Bash", command=command) as outcome:
        done = subprocess.run(
            command,
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode:
            raise ToolError(f"Exit code {done.returncode}\n{done.stdout}")
        outcome["text"] = done.stdout


def edited(text: str, old: str, new: str) -> str:
    """Apply the edit unless it is already applied, since a take is replayed after a kill."""
    if new in text and (old in new or old not in text):
        return text
    if old not in text:
        raise ToolError(f"The text to replace is not in the file: {old}")
    return text.replace(old, new, 1)


def save(path: Path, text: str) -> Json:
    before = path.read_text("utf-8").splitlines() if path.exists() else []
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return {"structuredPatch": list(hunks(before, text.splitlines()))}


def hunks(before: list[str], after: list[str]) -> Iterator[Json]:
    for group in difflib.SequenceMatcher(None, before, after).get_grouped_opcodes():
        lines = []
        for tag, old_from, old_to, new_from, new_to in group:
            old, new = before[old_from:old_to], after[new_from:new_to]
            if tag == "equal":
                lines += [f" {line}" for line in old]
            else:
                lines += [f"-{line}" for line in old] + [f"+{line}" for line in new]
        old_start, new_start = group[0][1], group[0][3]
        yield {
            "oldStart": old_start + bool(before),
            "oldLines": old_to - old_start,
            "newStart": new_start + bool(after),
            "newLines": new_to - new_start,
            "lines": lines,
        }


def absolute(path: str) -> str:
    return str(Path(path).absolute())


def with_issue(actions: list[Json]) -> list[Json]:
    number = os.environ.get("CHERNABOG_ITEM", "").removeprefix("issue-")
    filled: list[Json] = json.loads(
        json.dumps(actions).replace("{issue}", json.dumps(number)[1:-1])
    )
    return filled


def main() -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("script", type=Path)
    parser.add_argument("--mcp-config", type=Path, required=True)
    parser.add_argument("--append-system-prompt-file", type=Path, required=True)
    parser.add_argument("--session-id")
    parser.add_argument("--resume")
    parser.add_argument("--max-budget-usd", type=float, default=float("inf"))
    Agent(parser.parse_known_args()[0]).converse()


if __name__ == "__main__":
    main()
