"""The MCP server through which agents answer: loopback HTTP, with a token for each session.

Importing this takes about a second.
"""

import asyncio
import json
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import uvicorn
from mcp import types
from mcp.server import Server, ServerRequestContext
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from chernabog_tui.agents.answer import TOOL, Answer

HOST = "127.0.0.1"
DESCRIPTION = (
    "Give your answer for this step. Call it once, when the work is done: "
    "nothing else that you say reaches the program that asked."
)


@dataclass(frozen=True)
class Endpoint:
    url: str
    authorization: str


class ToolServer:
    """Serves on the running event loop, from construction until `close`."""

    def __init__(self) -> None:
        self._answers: dict[str, Answer[Any]] = {}
        mcp = Server("chernabog", on_list_tools=self._list_tools, on_call_tool=self._call_tool)
        self._mcp_app = mcp.streamable_http_app(stateless_http=True, json_response=True)
        listener = socket.create_server((HOST, 0))
        self._url = f"http://{HOST}:{listener.getsockname()[1]}/mcp"
        config = uvicorn.Config(
            self._app, interface="asgi3", ws="none", log_config=None, access_log=False
        )
        self._server = _Embedded(config)
        self._serving = asyncio.create_task(self._server.serve([listener]))

    async def close(self) -> None:
        self._server.should_exit = True
        await self._serving

    @contextmanager
    def offer(self, answer: Answer[Any]) -> Iterator[Endpoint]:
        """An endpoint whose answer tool fills in `answer`, until the block is left."""
        authorization = f"Bearer {secrets.token_urlsafe()}"
        self._answers[authorization] = answer
        try:
            yield Endpoint(self._url, authorization)
        finally:
            del self._answers[authorization]

    async def _app(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["answer"] = self._answers.get(Headers(scope=scope).get("authorization", ""))
            if scope["answer"] is None:
                return await Response(status_code=401)(scope, receive, send)
        return await self._mcp_app(scope, receive, send)

    async def _list_tools(
        self, context: ServerRequestContext[Any], _: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        schema = _answer(context).schema
        tool = types.Tool(name=TOOL, description=DESCRIPTION, input_schema=schema)
        return types.ListToolsResult(tools=[tool])

    async def _call_tool(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if call.name != TOOL:
            return _reply(f"There is no tool `{call.name}`. Call `{TOOL}`.", ok=False)
        answer = _answer(context)
        if answer.submit(json.dumps(call.arguments or {})):
            return _reply("Accepted. End your turn.", ok=True)
        return _reply(f"{answer.complaint} Correct it and call again.", ok=False)


class _Embedded(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the host's to handle."""
        yield


def _answer(context: ServerRequestContext[Any]) -> Answer[Any]:
    assert context.request is not None
    answer: Answer[Any] = context.request.scope["answer"]
    return answer


def _reply(text: str, ok: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=not ok)
