"""JSON-RPC with a child process, where either side may send requests."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from chernabog_tui.agents.adapter import TurnJob
from chernabog_tui.agents.controls import cancel_all
from chernabog_tui.agents.transport.json_lines import Frames
from chernabog_tui.agents.turn import AgentError
from chernabog_tui.sandbox.pipes import Child
from chernabog_tui.text import one_line

Json = dict[str, Any]
T = TypeVar("T")

CLIENT = {"name": "chernabog", "version": version("chernabog-tui")}
EXIT_SECONDS = 3
_NO_SUCH_METHOD = -32601
_MISMATCH = "Update it, or correct its `kind` and `command` in this machine's config.yaml."


class RpcModel(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, defer_build=True)


class RpcFault(RpcModel):
    code: int = 0
    message: str = ""
    data: Any = None


class RpcMessage(RpcModel):
    id: int | str | None = None
    method: str | None = None
    params: Json | None = None
    result: Any = None
    error: RpcFault | None = None


class RefusedError(AgentError):
    """The agent answered a request with an error."""

    def __init__(self, method: str, fault: RpcFault) -> None:
        self.fault = fault
        self.cause = one_line(fault.message)[:300].rstrip(".")
        self.is_unknown = fault.code == _NO_SUCH_METHOD or "unknown variant" in fault.message
        super().__init__(
            f"The agent doesn't know the request `{method}`. {_MISMATCH}"
            if self.is_unknown
            else f"The agent refused `{method}`: {self.cause}. Fix that, then retry."
        )


class RpcListener(Protocol):
    async def notified(self, method: str, params: Json) -> None:
        """Called for one notification at a time, in their order."""

    async def asked(self, method: str, params: Json) -> Json | None:
        """Answer a request, or return None for an unsupported method. This may take long."""


class Peer:
    """Our end of the connection to an agent's process."""

    def __init__(self, job: TurnJob, child: Child) -> None:
        self._child = child
        self._frames = Frames(job, child, _parse)
        self._ids = itertools.count(1)
        self._replies: dict[int | str | None, asyncio.Future[RpcMessage]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._broken: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()

    @asynccontextmanager
    async def serving(self, listener: RpcListener) -> AsyncIterator[None]:
        """Pass messages to `listener`. Afterwards the agent gets a moment to save and exit."""
        self._start(self._read(listener))
        try:
            yield
        except ValidationError as error:
            raise _unreadable(error) from None
        finally:
            await cancel_all(*self._tasks)
        self._child.close_stdin()
        await asyncio.wait([self._child.exited], timeout=EXIT_SECONDS)

    def notify(self, method: str, **params: object) -> None:
        self._send(method=method, params=params)

    async def call(self, method: str, **params: object) -> Any:
        """Send a request and return its result. Raises `RefusedError` for an error reply."""
        reply = await self.until(self.request(method, **params))
        if reply.error:
            raise RefusedError(method, reply.error)
        return reply.result

    def request(self, method: str, **params: object) -> asyncio.Future[RpcMessage]:
        """Send a request now. The caller may await the reply later, or never."""
        number = next(self._ids)
        self._replies[number] = asyncio.get_running_loop().create_future()
        self._send(id=number, method=method, params=params)
        return self._replies[number]

    async def until(self, future: asyncio.Future[T]) -> T:
        """Wait for the future. Raises if the agent exits, or the listener raises, before that."""
        either: list[asyncio.Future[Any]] = [future, self._broken]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not future.done():
            raise self._broken.result()
        return future.result()

    async def _read(self, listener: RpcListener) -> None:
        while True:
            message = await self._frames.next()
            if message.method is None:
                if reply := self._replies.pop(message.id, None):
                    reply.set_result(message)
            elif message.id is None:
                await listener.notified(message.method, message.params or {})
            else:
                self._start(self._answer(listener, message))

    async def _answer(self, listener: RpcListener, request: RpcMessage) -> None:
        result = await listener.asked(request.method or "", request.params or {})
        if result is None:
            self._send(id=request.id, error={"code": _NO_SUCH_METHOD, "message": "Not offered"})
        else:
            self._send(id=request.id, result=result)

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        def ended(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()) and not self._broken.done():
                self._broken.set_result(error)

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(ended)

    def _send(self, **message: object) -> None:
        self._child.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")


def _parse(event: object) -> RpcMessage:
    match event:
        case {"method": _} | {"id": _, "result": _} | {"id": _, "error": _}:
            return RpcMessage.model_validate(event)
    raise ValueError("not JSON-RPC")


def _unreadable(error: ValidationError) -> AgentError:
    fault = error.errors()[0]
    where = ".".join(map(str, (error.title, *fault["loc"])))
    return AgentError(
        f"The agent sent a message that Chernabog can't read ({where}: {fault['msg']}). {_MISMATCH}"
    )
