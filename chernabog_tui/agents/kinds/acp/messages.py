"""The parts of the Agent Client Protocol that we read."""

from typing import Any

from pydantic import Field

from chernabog_tui.agents.transport.rpc import Json, RpcModel

VERSION = 1
AUTH_REQUIRED = -32000


class Transports(RpcModel):
    http: bool = False


class Capabilities(RpcModel):
    load_session: bool = False
    mcp_capabilities: Transports = Transports()
    session_capabilities: Json = Field(default_factory=dict)


class Identity(RpcModel):
    name: str = ""


class Greeting(RpcModel):
    protocol_version: int
    agent_capabilities: Capabilities = Capabilities()
    agent_info: Identity | None = None


class Option(RpcModel):
    id: str
    category: str | None = None


class Session(RpcModel):
    session_id: str = ""
    config_options: tuple[Option, ...] | None = None


class Listing(RpcModel):
    sessions: tuple[Session, ...] = ()
    next_cursor: str | None = None


class Text(RpcModel):
    type: str
    text: str = ""


class Content(RpcModel):
    type: str
    content: Text | None = None
    path: str = ""
    old_text: str | None = None
    new_text: str = ""


class Location(RpcModel):
    path: str


class Call(RpcModel):
    """An update has only the fields that have changed."""

    tool_call_id: str
    title: str | None = None
    kind: str | None = None
    status: str | None = None
    locations: tuple[Location, ...] | None = None
    content: tuple[Content, ...] | None = None
    raw_input: Any = None
    raw_output: Any = None


class Choice(RpcModel):
    option_id: str
    kind: str


class Asking(RpcModel):
    tool_call: Call
    options: tuple[Choice, ...]


class Tokens(RpcModel):
    total_tokens: int = 0


class Stopped(RpcModel):
    stop_reason: str
    usage: Tokens | None = None
