"""The `chat` kind: an OpenAI-compatible endpoint, which has our tools and no others."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx
from pydantic import BaseModel, Field, ValidationError

from chernabog_tui.agents.adapter import BUSY, Conversation, TurnJob, UnknownHandleError, briefing
from chernabog_tui.agents.tool_events import our_call
from chernabog_tui.agents.tools.calls import ToolOutcome, use
from chernabog_tui.agents.turn import AgentError, UsageLimitError
from chernabog_tui.config import files
from chernabog_tui.config.machine import LOOPBACK
from chernabog_tui.store.agents.transcript import Prose, ToolResult
from chernabog_tui.text import one_line

Json = dict[str, Any]

CONNECT_SECONDS = 10
MAX_CALLS = 50
"""The most calls of the model for one message."""
_CHECK = "Check its `url`, `model` and `keyEnv` under `agents` in this machine's config.yaml."


class _ChatFunction(BaseModel):
    name: str
    arguments: str = ""


class _ChatToolCall(BaseModel):
    id: str = ""
    type: str = "function"
    function: _ChatFunction


class _ChatMessage(BaseModel):
    content: str | None = None
    tool_calls: list[_ChatToolCall] | None = None


class _ChatChoice(BaseModel):
    message: _ChatMessage


class _ChatUsage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(BaseModel):
    choices: list[_ChatChoice] = Field(min_length=1)
    usage: _ChatUsage | None = None


@asynccontextmanager
async def converse(job: TurnJob) -> AsyncIterator[Conversation]:
    if not job.turn.read_only:
        raise AgentError(
            f"The step `{job.turn.step}` edits files, and an agent of kind `chat` can't. "
            "Give this flow or role another `agent` in the repo's config.yaml."
        )
    job.ignores(tool_list=job.turn.only_tools or None)
    path = job.chats / f"{job.handle}.json"
    try:
        history = json.loads(await asyncio.to_thread(path.read_bytes)) if job.turn.handle else []
    except (OSError, ValueError):
        raise UnknownHandleError("The earlier conversation is no longer saved.") from None
    async with _client(job) as client:
        await job.observer.began(job.handle)
        try:
            yield _ChatConversation(job, client, history)
        finally:
            files.replace_text(path, json.dumps(history))


async def examine(job: TurnJob) -> None:
    async with _client(job) as client:
        await _request(client, "GET", "models")


class _ChatConversation(Conversation):
    def __init__(self, job: TurnJob, client: httpx.AsyncClient, history: list[Json]) -> None:
        super().__init__(job, f"Call `{job.turn.answer_tool}` with your answer.")
        self._client = client
        self._history = history

    async def say(self, message: str) -> None:
        job = self._job
        self._history.append({"role": "user", "content": message})
        for _ in range(MAX_CALLS):
            reply = await self._complete()
            if reply.content and reply.content.strip():
                job.observer.event(Prose(text=reply.content))
            calls = reply.tool_calls or []
            results = [await self._run(call) for call in calls]
            # Add these together, since an endpoint refuses a history that has a call without its
            # result.
            said = {"role": "assistant", "content": reply.content or ""}
            self._history += [said | reply.model_dump(exclude_none=True), *results]
            if not calls:
                self._take_as_answer(reply.content or "")
            if not calls or any(call.function.name == job.turn.answer_tool for call in calls):
                return
        raise AgentError(f"The model called tools {MAX_CALLS} times without answering. {_CHECK}")

    async def _complete(self) -> _ChatMessage:
        job, turn = self._job, self._job.turn
        # OpenAI refuses the older name for some models, and many servers know no other.
        is_openai = self._client.base_url.host == "api.openai.com"
        settings = {
            "temperature": turn.temperature,
            "max_completion_tokens" if is_openai else "max_tokens": turn.max_output_tokens,
        }
        functions = (
            {"name": tool.name, "description": tool.description, "parameters": tool.schema}
            for tool in job.tools
        )
        body = {
            "model": job.model,
            "messages": [{"role": "system", "content": briefing(turn, "")}, *self._history],
            "tools": [{"type": "function", "function": each} for each in functions],
            **{name: value for name, value in settings.items() if value is not None},
        }
        response = await _request(self._client, "POST", "chat/completions", body)
        job.timeouts.note_activity()
        try:
            completion = _Completion.model_validate_json(response.content)
        except ValidationError:
            said = one_line(response.text[:200])
            raise AgentError(
                f"The endpoint sent no chat completion, but `{said}`. {_CHECK}"
            ) from None
        if usage := completion.usage:
            await job.count(usage.prompt_tokens + usage.completion_tokens)
        return completion.choices[0].message

    async def _run(self, call: _ChatToolCall) -> Json:
        job, name = self._job, call.function.name
        try:
            arguments = dict(json.loads(call.function.arguments or "{}"))
        except (ValueError, TypeError):
            job.observer.event(our_call(job.turn, call.id, name, {}))
            outcome = ToolOutcome("The arguments are not a JSON object.", ok=False)
        else:
            job.observer.event(our_call(job.turn, call.id, name, arguments))
            outcome = await use(job.tools, name, arguments)
        job.observer.event(ToolResult(id=call.id, ok=outcome.ok, text=outcome.text, at=time.time()))
        return {"role": "tool", "tool_call_id": call.id, "content": outcome.text}

    def _take_as_answer(self, prose: str) -> None:
        """Small models often write the answer out in place of calling the tool."""
        text = prose.strip().removeprefix("```json").strip("`\n ")
        if text.startswith("{"):
            self._job.answer.submit(text)


def _client(job: TurnJob) -> httpx.AsyncClient:
    url, name = httpx.URL(job.config.url or ""), job.config.key_env
    key = job.env.get(name or "", "").strip()
    if name and not (key and key.isascii() and key.isprintable()):
        raise AgentError(
            f"The agent's `keyEnv` is {name}, which holds no key. Export it, then retry."
        )
    return httpx.AsyncClient(
        base_url=url,
        headers={"Authorization": f"Bearer {key}"} if key else {},
        timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
        mounts={f"all://{url.netloc.decode()}": None} if url.host in LOOPBACK else None,
    )


async def _request(
    client: httpx.AsyncClient, method: str, path: str, body: Json | None = None
) -> httpx.Response:
    try:
        content, headers = body and json.dumps(body), {"Content-Type": "application/json"}
        response = await client.request(method, path, content=content or None, headers=headers)
    except httpx.RequestError as error:
        cause = str(error).rstrip(".") or type(error).__name__
        raise UsageLimitError(
            f"{client.base_url} can't be reached for now: {cause}. Check that it is running."
        ) from None
    if response.is_success:
        return response
    cause = f"{response.status_code} {one_line(response.text[:300])}".strip()
    if response.status_code in BUSY:
        wait = response.headers.get("retry-after", "")
        resets_at = time.time() + int(wait) if wait.isdecimal() else None
        raise UsageLimitError(f"The provider is refusing for now: {cause}.", resets_at)
    if response.status_code == httpx.codes.UNAUTHORIZED:
        raise AgentError(f"The endpoint needs a key, or refused the one that was sent. {_CHECK}")
    raise AgentError(f"The endpoint answered {cause}. {_CHECK}")
