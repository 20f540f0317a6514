"""Requests under one token: conditional reads, pages, and writes that are never sent twice."""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import httpx

from chernabog_tui.clock import backoff
from chernabog_tui.errors import UserError
from chernabog_tui.github.gateway import Gateway
from chernabog_tui.github.model import Json
from chernabog_tui.store.board import Quota

if TYPE_CHECKING:
    from githubkit import GitHub

T = TypeVar("T")

API_VERSION = "2022-11-28"
REMEMBERED_URLS = 4000
HASTY_TRIES = 3
HASTY_PAUSE_SECONDS = 0.5
"""Even a hasty caller sits out a pause this short, or one dropped connection would fail a tick."""
PAGE_SIZE = 100


class GitHubError(UserError):
    """GitHub refused, and would refuse again."""

    def __init__(self, message: str, status: int, reason: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        """In GitHub's own words."""


class UnavailableError(UserError):
    """GitHub didn't act on the request, and the caller chose not to wait."""


class UncertainError(UserError):
    """A write that GitHub may or may not have stored. Look for it before sending it again."""


@dataclass(frozen=True)
class Page(Generic[T]):
    value: T
    etag: str | None
    next: str | None
    served_at: float
    """By the server's clock."""


@dataclass(frozen=True)
class Connection:
    gateway: Gateway
    who: str
    """How messages name the token."""
    _client: "GitHub[Any]"
    _pages: OrderedDict[str, Page[Any]]
    patient: bool = True
    """Wait out rate limits and outages, for as long as they last."""
    guard: Callable[[], Awaitable[None]] | None = None
    """Called before each write, however long that had to wait. It may raise."""

    @classmethod
    async def open(cls, gateway: Gateway, token: str, who: str) -> Self:
        return cls(gateway, who, await asyncio.to_thread(_client, gateway, token), OrderedDict())

    @property
    def quota(self) -> Quota | None:
        return self.gateway.quotas.get(self._client)

    def hasty(self) -> Self:
        """The same connection for someone who is waiting at a terminal."""
        return replace(self, patient=False)

    async def get(self, path: str, read: Callable[[Any], T]) -> T:
        return (await self.page(path, read)).value

    async def page(self, path: str, read: Callable[[Any], T]) -> Page[T]:
        """A conditional read. What `read` made of the body is kept, so it goes with the path."""
        known = self._pages.get(path)
        headers = {"If-None-Match": known.etag} if known and known.etag else {}
        response = await self._send("GET", path, headers=headers)
        date = response.headers.get("date")
        served_at = parsedate_to_datetime(date).timestamp() if date else self.gateway.clock()
        if known and response.status_code == 304:
            page = replace(known, served_at=served_at)
        else:
            body, following = self._json(response), self._next(response)
            # A last page that is full can gain a next one and still keep its ETag.
            may_spill = isinstance(body, list) and len(body) >= PAGE_SIZE and not following
            etag = None if may_spill else response.headers.get("etag")
            try:
                page = Page(read(body), etag, following, served_at)
            except (KeyError, TypeError, ValueError) as error:
                raise self._not_github(response) from error
        self._pages[path] = page
        self._pages.move_to_end(path)
        if len(self._pages) > REMEMBERED_URLS:
            self._pages.popitem(last=False)
        return page

    async def pages(
        self, path: str, read: Callable[[Json], T | None], under: str | None = None
    ) -> AsyncIterator[Page[list[T]]]:
        def read_all(body: Any) -> list[T]:
            values = map(read, body[under] if under else body)
            return [value for value in values if value is not None]

        following: str | None = path
        while following:
            page = await self.page(following, read_all)
            yield page
            following = page.next

    async def every(
        self, path: str, read: Callable[[Json], T | None], under: str | None = None
    ) -> list[T]:
        return [value async for page in self.pages(path, read, under) for value in page.value]

    async def text(self, path: str) -> str:
        return (await self._send("GET", path)).text

    async def write(self, method: str, path: str, body: Json | None = None) -> Any:
        try:
            response = await self._send(method, path, body=body)
        finally:
            self.gateway.on_write(path)
        return self._json(response) if response.content else None

    async def write_idempotent(self, method: str, path: str, body: Json | None = None) -> None:
        """A write that does no harm twice, such as adding a label."""
        for tries, pause in enumerate(backoff(), start=1):
            try:
                await self.write(method, path, body)
                return
            except UncertainError:
                if not self.patient and tries == HASTY_TRIES:
                    raise
            await asyncio.sleep(pause)

    async def _send(
        self,
        method: str,
        path: str,
        *,
        headers: dict[str, str] | None = None,
        body: Json | None = None,
    ) -> httpx.Response:
        gateway, writes = self.gateway, method != "GET"
        pauses, tries = backoff(), 0
        while True:
            long_pause = gateway.paused_until > gateway.clock() + HASTY_PAUSE_SECONDS
            if long_pause and not self.patient and not tries:
                raise UnavailableError(f"{gateway.trouble}. Try again later.")
            await gateway.resumed()
            if writes and self.guard:
                await self.guard()
            async with gateway.turn_to_write() if writes else nullcontext():
                if gateway.paused:  # a write ahead of this one met a limit
                    continue
                outcome = await self._attempt(method, path, headers or {}, body)
            tries, pause = tries + 1, next(pauses)
            if isinstance(outcome, Exception):
                trouble = f"Can't reach {gateway.config.api_url} ({str(outcome) or 'timed out'})"
                if writes and not isinstance(outcome, _NEVER_SENT):
                    raise UncertainError(f"{trouble}. {method} {path} may have gone through.")
                gateway.pause(pause, trouble)
            elif (wait := _rate_limit(outcome, gateway.clock(), tries)) is not None:
                gateway.pause(wait, "GitHub's rate limit is spent")
                if not self.patient:
                    raise UnavailableError(f"{gateway.trouble}. Try again in {wait:.0f} s.")
            elif outcome.status_code >= 500:
                gateway.trouble = f"GitHub answers {outcome.status_code}"
                if writes:
                    raise UncertainError(f"{gateway.trouble}. {method} {path} may be stored.")
                await asyncio.sleep(pause)
            else:
                gateway.trouble = gateway.trouble if gateway.paused else ""
                if outcome.is_client_error:
                    raise self._refusal(outcome, f"{method} {path.partition('?')[0]}")
                return outcome
            if not self.patient and tries >= HASTY_TRIES:
                raise UnavailableError(f"{gateway.trouble}. Check the network and `github.apiUrl`.")

    async def _attempt(
        self, method: str, path: str, headers: dict[str, str], body: Json | None
    ) -> httpx.Response | Exception:
        from githubkit.exception import RequestError, RequestFailed

        headers = {**headers, "X-GitHub-Api-Version": API_VERSION}
        try:
            answer = await self._client.arequest(method, path, headers=headers, json=body)
            response: httpx.Response = answer.raw_response
        except RequestFailed as failure:
            response = failure.response.raw_response
        except RequestError as error:
            return error.exc  # type: ignore[no-any-return]
        if remaining := response.headers.get("x-ratelimit-remaining"):
            limit, reset = (response.headers[f"x-ratelimit-{part}"] for part in ("limit", "reset"))
            quota = Quota(remaining=int(remaining), limit=int(limit), resets_at=float(reset))
            self.gateway.quotas[self._client] = quota
        return response

    def _json(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise self._not_github(response) from None

    def _not_github(self, response: httpx.Response) -> UserError:
        return UserError(
            f"{self.gateway.config.api_url} doesn't answer {response.url.path} as GitHub's API "
            "does. Check `github.apiUrl`."
        )

    def _next(self, response: httpx.Response) -> str | None:
        url = response.links.get("next", {}).get("url")
        if url and not url.startswith(f"{self.gateway.config.api_url}/"):
            raise UserError(
                f"GitHub's next page is at {url}, where the token must not go. "
                "Set `github.apiUrl` to the server's own address."
            )
        return url

    def _refusal(self, response: httpx.Response, request: str) -> GitHubError:
        reason = _reason(response)
        advice = {
            401: f" Renew {self.who}.",
            403: f" Check the permissions of {self.who}.",
            404: f" Check the name, and that {self.who} has access.",
        }.get(response.status_code, "")
        message = f"GitHub refused {request} with {response.status_code}: {reason}.{advice}"
        return GitHubError(message, response.status_code, reason)


_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


def _client(gateway: Gateway, token: str) -> "GitHub[Any]":
    from githubkit import GitHub
    from githubkit.cache import MemCacheStrategy
    from githubkit.throttling import LocalThrottler

    return GitHub(
        token,
        base_url=gateway.config.api_url,
        user_agent="chernabog",
        timeout=httpx.Timeout(30, connect=10),
        http_cache=False,  # it is unbounded, and shared between tokens
        auto_retry=False,  # it would repeat a POST after a 5xx
        throttler=LocalThrottler(4),
        cache_strategy=MemCacheStrategy(),
        async_transport=gateway.pool,
        trust_env=False,
    )


def _reason(response: httpx.Response) -> str:
    try:
        body = response.json()
    except ValueError:
        body = None
    if not isinstance(body, dict) or "message" not in body:
        return response.reason_phrase
    faults = (
        fault.get("message") or fault.get("code", "") if isinstance(fault, dict) else str(fault)
        for fault in body.get("errors", ())
    )
    return ": ".join(" ".join(part.split()).rstrip(".") for part in (body["message"], *faults))


def _rate_limit(response: httpx.Response, now: float, tries: int) -> float | None:
    """How long GitHub wants to be left alone, if it does."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdigit():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0":
        return max(float(headers["x-ratelimit-reset"]) - now, 0) + 1
    if response.status_code == 429 or "rate limit" in _reason(response).lower():
        return float(min(60 * 2 ** (tries - 1), 900))
    return None
