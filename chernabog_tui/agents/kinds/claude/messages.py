"""The parts of Claude Code's stream-json that we read."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class _Wire(BaseModel):
    model_config = ConfigDict(frozen=True)


class Block(_Wire):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] = {}
    tool_use_id: str = ""
    content: "str | tuple[Block, ...]" = ""
    is_error: bool = False


class Message(_Wire):
    content: str | tuple[Block, ...] = ()


class McpServer(_Wire):
    name: str
    status: str


class Init(_Wire):
    mcp_servers: tuple[McpServer, ...] = ()
    capabilities: tuple[str, ...] = ()


class Retry(_Wire):
    error: str = "unknown"
    error_status: int | None = None


class Said(_Wire):
    """An `assistant` event, or a `user` event with the results of tools."""

    type: str
    message: Message
    error: str | None = None
    tool_use_result: Any = None

    @property
    def blocks(self) -> tuple[Block, ...]:
        return () if isinstance(self.message.content, str) else self.message.content


class Result(_Wire):
    is_error: bool = False
    terminal_reason: str | None = None
    api_error_status: int | None = None
    result: str | None = None
    errors: tuple[str, ...] = ()
    total_cost_usd: float = 0

    @property
    def text(self) -> str:
        return self.result or " ".join(self.errors)


class Spent(_Wire):
    total_cost_usd: float


class Window(_Wire):
    status: str
    resetsAt: float | None = None
    utilization: float | None = None


class RateLimit(_Wire):
    rate_limit_info: Window


class Echo(_Wire):
    """A message of ours has reached the model."""

    uuid: str


class Asking(_Wire):
    request_id: str
    tool_name: str
    input: dict[str, Any] = {}


Frame = Init | Retry | Said | Result | Spent | RateLimit | Echo | Asking


def parse(event: object) -> Frame | None:
    """None for an event that we have no use for. Raises `ValidationError` for a malformed one."""
    match event:
        case {"type": "system", "subtype": "init"}:
            return Init.model_validate(event)
        case {"type": "system", "subtype": "api_retry"}:
            return Retry.model_validate(event)
        case {"type": "user", "isReplay": True}:
            return Echo.model_validate(event)
        case {"type": "control_request", "request": {"subtype": "can_use_tool", **asked}, **frame}:
            return Asking.model_validate({**frame, **asked})
        case {"type": "control_response", "response": {"response": {"session": session}}}:
            return Spent.model_validate(session)
        case {"type": "assistant" | "user"}:
            return Said.model_validate(event)
        case {"type": "result"}:
            return Result.model_validate(event)
        case {"type": "rate_limit_event"}:
            return RateLimit.model_validate(event)
    return None
