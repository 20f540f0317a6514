"""The parts of the Agent Client Protocol that we read.

The protocol's own package is not used. Its models either reject an unknown kind of tool or silently
drop it, along with any malformed path, and permissions depend on both.
"""

from typing import Any

from pydantic import Field

from chernabog_tui.agents.transport.rpc import Json, RpcModel

VERSION = 1
AUTH_REQUIRED = -32000


class McpCapabilities(RpcModel):
    http: bool = False


class AgentCapabilities(RpcModel):
    load_session: bool = False
    mcp_capabilities: McpCapabilities = McpCapabilities()
    session_capabilities: Json = Field(default_factory=dict)


class AgentInfo(RpcModel):
    name: str = ""


class InitializeResponse(RpcModel):
    protocol_version: int
    agent_capabilities: AgentCapabilities = AgentCapabilities()
    agent_info: AgentInfo | None = None


class ConfigOption(RpcModel):
    id: str
    category: str | None = None


class AcpSession(RpcModel):
    session_id: str = ""
    config_options: tuple[ConfigOption, ...] | None = None


class SessionList(RpcModel):
    sessions: tuple[AcpSession, ...] = ()
    next_cursor: str | None = None


class TextContent(RpcModel):
    type: str
    text: str = ""


class ToolContent(RpcModel):
    type: str
    content: TextContent | None = None
    path: str = ""
    old_text: str | None = None
    new_text: str = ""


class ToolLocation(RpcModel):
    path: str


class ToolCallUpdate(RpcModel):
    """A tool call. An update to one has only the fields that have changed."""

    tool_call_id: str
    title: str | None = None
    kind: str | None = None
    status: str | None = None
    locations: tuple[ToolLocation, ...] | None = None
    content: tuple[ToolContent, ...] | None = None
    raw_input: Any = None
    raw_output: Any = None


class PermissionOption(RpcModel):
    option_id: str
    kind: str


class AcpPermissionRequest(RpcModel):
    tool_call: ToolCallUpdate
    options: tuple[PermissionOption, ...]


class PromptUsage(RpcModel):
    total_tokens: int = 0


class PromptResponse(RpcModel):
    stop_reason: str
    usage: PromptUsage | None = None
