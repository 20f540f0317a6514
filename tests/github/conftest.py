"""The real client against the local GitHub, on a clock that the test turns."""

import os

import pytest

from chernabog_tui.config.machine import MachineConfig
from chernabog_tui.github.personas import open_personas
from chernabog_tui.github.repository import Repository
from chernabog_tui.rehearsal.server import GitHubServer


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def server(tmp_path, clock):
    with GitHubServer(tmp_path / "github", clock=clock) as server:
        yield server


@pytest.fixture
def post(server):
    """Write to the repo as the maintainer, past the client under test."""
    client = server.client("maintainer")
    return lambda path, **body: client.post(path, json=body).raise_for_status().json()


@pytest.fixture
def personas_with(server, clock):
    def open_(environ, personas=None, api_url=server.api_url):
        settings = {"github": {"apiUrl": api_url, "writeGap": "0s"}, "personas": personas or {}}
        config = MachineConfig.model_validate(settings)
        return open_personas(config, {"PATH": os.environ["PATH"], **environ}, clock)

    return open_


@pytest.fixture
async def personas(server, personas_with):
    named = {login: {"tokenEnv": login} for login in server.tokens}
    async with personas_with(server.tokens, named) as personas:
        yield personas


@pytest.fixture
async def github(server, personas):
    persona = await personas.get("author")
    server.requests.clear()
    return Repository(persona.connection, server.repo)
