"""The parts of the Agent Client Protocol that we read."""

from typing import Any

from pydantic import Field

from chernabog_tui.agents.transport.rpc import Json, Wire

VERSION = 1
AUTH_REQUIRED = -32000


class Transports(Wire):
    http: bool = False


class Capabilities(Wire):
    load_session: bool = False
    mcp_capabilities: Transports = Transports()
    session_capabilities: Json = Field(default_factory=dict)


class Identity(Wire):
    name: str = ""


class Greeting(Wire):
    protocol_version: int
    agent_capabilities: Capabilities = Capabilities()
    agent_info: Identity | None = None


class Option(Wire):
    id: str
    category: str | None = None


class Session(Wire):
    session_id: str = ""
    config_options: tuple[Option, ...] | None = None


class Listing(Wire):
    sessions: tuple[Session, ...] = ()
    next_cursor: str | None = None


class Text(Wire):
    type: str
    text: str = ""


class Content(Wire):
    type: str
    content: Text | None = None
    path: str = ""
    old_text: str | None = None
    new_text: str = ""


class Location(Wire):
    path: str


class Call(Wire):
    """An update has only the fields that have changed."""

    tool_call_id: str
    title: str | None = None
    kind: str | None = None
    status: str | None = None
    locations: tuple[Location, ...] | None = None
    content: tuple[Content, ...] | None = None
    raw_input: Any = None
    raw_output: Any = None


class Choice(Wire):
    option_id: str
    kind: str


class Asking(Wire):
    tool_call: Call
    options: tuple[Choice, ...]


class Tokens(Wire):
    total_tokens: int = 0


class Stopped(Wire):
    stop_reason: str
    usage: Tokens | None = None
