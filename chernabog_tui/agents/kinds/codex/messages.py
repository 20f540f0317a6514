"""The parts of Codex's app-server protocol that we read."""

from typing import Any

from pydantic import Field

from chernabog_tui.agents.transport.rpc import Json, RpcModel


class Named(RpcModel):
    id: str


class Typed(RpcModel):
    type: str


class Opened(RpcModel):
    thread: Named
    sandbox: Typed


class Login(RpcModel):
    account: Json | None = None
    requires_openai_auth: bool = False


class Servers(RpcModel):
    mcp_servers: Json | None = Field(default=None, alias="mcp_servers")


class Settings(RpcModel):
    config: Servers


class Executed(RpcModel):
    exit_code: int
    stderr: str = ""


class ChangeKind(Typed):
    move_path: str | None = Field(default=None, alias="move_path")


class Change(RpcModel):
    path: str
    kind: ChangeKind
    diff: str = ""


class Returned(RpcModel):
    content: tuple[Json, ...] = ()


class Trouble(RpcModel):
    message: str = ""
    codex_error_info: str | dict[str, Any] | None = None

    @property
    def status(self) -> int | None:
        """The HTTP status behind it, or 0 if no connection was made."""
        info = self.codex_error_info
        for facts in info.values() if isinstance(info, dict) else ():
            if isinstance(facts, dict) and "httpStatusCode" in facts:
                return int(facts["httpStatusCode"] or 0)
        return None


class Item(RpcModel):
    """Only the fields of its type are set."""

    id: str
    type: str
    status: str | None = None
    client_id: str | None = None
    text: str = ""
    command: str = ""
    aggregated_output: str | None = None
    changes: tuple[Change, ...] = ()
    tool: str = ""
    arguments: Any = None
    result: Returned | str | None = None
    error: Trouble | None = None
    query: str = ""


class Round(RpcModel):
    """What Codex calls a turn: one message of ours, and all that it does about it."""

    id: str
    status: str
    error: Trouble | None = None


class Begun(RpcModel):
    turn: Round


class Tokens(RpcModel):
    total_tokens: int
    cached_input_tokens: int = 0


class Usage(RpcModel):
    total: Tokens
    last: Tokens


class Window(RpcModel):
    used_percent: float
    resets_at: float | None = None


class Limits(RpcModel):
    primary: Window | None = None
    secondary: Window | None = None


class Approval(RpcModel):
    item_id: str
    command: str | None = None
    cwd: str | None = None
