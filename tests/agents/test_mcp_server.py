"""The MCP server, as a client sees it."""

import signal
import subprocess
import sys

import httpx
import pytest

from chernabog_tui.agents.answer import AnswerSlot
from chernabog_tui.agents.tools.mcp_server import ToolServer
from tests.support.asking import Change


@pytest.fixture
async def server():
    server = ToolServer()
    yield server
    await server.close()


def offer(server, answer):
    return server.offer([answer.tool("return", "")])


async def call(endpoint, method, **params):
    headers = {"Authorization": endpoint.authorization, "Accept": "application/json"}
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    async with httpx.AsyncClient(timeout=60) as client:
        return await client.post(endpoint.url, json=body, headers=headers)


async def test_a_token_works_only_during_its_turn(server):
    async with offer(server, AnswerSlot(Change)) as endpoint:
        [tool] = (await call(endpoint, "tools/list")).json()["result"]["tools"]
    assert (tool["name"], tool["inputSchema"]["required"]) == ("return", ["title"])
    assert (await call(endpoint, "tools/list")).status_code == 401


async def test_the_last_try_is_the_answer(server):
    answer = AnswerSlot(Change)
    async with offer(server, answer) as endpoint:
        await call(endpoint, "tools/call", name="return", arguments={"title": "First"})
        await call(endpoint, "tools/call", name="other", arguments={"title": "Other"})
        assert answer.value == Change(title="First")
        reply = await call(endpoint, "tools/call", name="return")
    assert reply.json()["result"]["isError"]
    assert answer.value is None


async def test_signals_are_left_to_the_host(server):
    before = signal.getsignal(signal.SIGTERM)
    async with offer(server, AnswerSlot(Change)) as endpoint:
        await call(endpoint, "tools/list")
    assert signal.getsignal(signal.SIGTERM) == before == signal.SIG_DFL


def test_the_server_is_imported_only_when_an_agent_needs_it():
    program = "import sys, chernabog_tui.agents.runner; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"mcp", "uvicorn"} & set(imported)
