"""A model on loopback that speaks the Anthropic Messages API and answers from a script."""

import json
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"input_tokens": 1000, "output_tokens": 100}


@dataclass(frozen=True)
class Say:
    """Prose, which ends the turn."""

    text: str


@dataclass(frozen=True)
class Use:
    tool: str
    arguments: dict


@dataclass(frozen=True)
class Refuse:
    status: int
    headers: dict = field(default_factory=dict)


def answer(**fields):
    return Use("mcp__step__return", fields)


def bash(command):
    return Use("Bash", {"command": command})


class ScriptedModel:
    """`script` is a function from a request's body to a step, or a list of steps.

    It can be replaced between turns. A list that has run out ends every turn.
    """

    def __init__(self, script=()):
        self.script = script if callable(script) else list(script)
        self.requests = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.reply = self._reply
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _reply(self, body):
        if not body.get("tools"):  # a side request, as for the conversation's title
            return Say("Untitled")
        self.requests.append(body)
        if callable(self.script):
            return self.script(body)
        return self.script.pop(0) if self.script else Say("Done.")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        is_messages = self.path.partition("?")[0] == "/v1/messages"
        step = self.server.reply(body) if is_messages else Refuse(404)
        if isinstance(step, Refuse):
            error = {"type": "error", "error": {"type": "api_error", "message": "Refused"}}
            self._send(step.status, "application/json", json.dumps(error), step.headers)
        else:
            stream = "".join(
                f"event: {name}\ndata: {json.dumps({'type': name, **fields})}\n\n"
                for name, fields in _events(step, body["model"]).items()
            )
            self._send(200, "text/event-stream", stream, {})

    def _send(self, status, content_type, text, headers):
        with suppress(ConnectionError):  # a stopped agent hangs up
            self.send_response(status)
            for name, value in {"content-type": content_type, **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _events(step, model):
    unique = uuid.uuid4().hex
    if isinstance(step, Say):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": step.text}
    else:
        block = {"type": "tool_use", "id": f"toolu_{unique}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        stop = "tool_use"
    message = {"id": f"msg_{unique}", "type": "message", "role": "assistant", "model": model}
    return {
        "message_start": {"message": {**message, "content": [], "usage": USAGE}},
        "content_block_start": {"index": 0, "content_block": block},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": stop}, "usage": USAGE},
        "message_stop": {},
    }
