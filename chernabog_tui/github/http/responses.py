"""Reads a response's metadata: the server's time, the quota, rate limits and error messages."""

from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from chernabog_tui.store.views.snapshots import Quota

_GRAPHQL_LIMITS = ("RATE_LIMITED", "RATE_LIMIT")


def served_at(response: httpx.Response, otherwise: float) -> float:
    """The time by the server's clock, which may differ a lot from this machine's."""
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(response.headers["date"]).timestamp()
    return otherwise


def quota(response: httpx.Response) -> Quota | None:
    with suppress(KeyError, ValueError):
        remaining, limit, reset = (
            int(response.headers[f"x-ratelimit-{part}"]) for part in ("remaining", "limit", "reset")
        )
        return Quota(remaining=remaining, limit=limit, resets_at=reset)
    return None


def errors(response: httpx.Response) -> list[dict[str, Any]]:
    """The entries under `errors`, which REST and GraphQL both use."""
    listed = _fields(response).get("errors") or []
    entries = listed if isinstance(listed, list) else [listed]
    return [each if isinstance(each, dict) else {"message": each} for each in entries]


def reason(response: httpx.Response) -> str:
    """Why a request was refused, in GitHub's own words."""
    parts = [_fields(response).get("message"), *map(_error_text, errors(response))]
    sentences = (" ".join(str(part).split()).rstrip(".") for part in parts if part)
    return ": ".join(dict.fromkeys(sentences)) or response.reason_phrase


def rate_limit(response: httpx.Response, now: float, tries: int, *, graphql: bool) -> float | None:
    """Seconds to wait if the response is a rate limit, or None. GraphQL reports one in a 200."""
    spent = response.status_code == 429 or (
        graphql and any(each.get("type") in _GRAPHQL_LIMITS for each in errors(response))
    )
    if not spent and response.status_code != 403:
        return None
    if response.headers.get("retry-after", "").isdecimal():
        return float(response.headers["retry-after"])
    if (left := quota(response)) and left.remaining == 0:
        return max(left.resets_at - served_at(response, now), 0) + 1
    if spent or any(words in reason(response).lower() for words in ("rate limit", "abuse")):
        return float(min(60 * 2 ** (tries - 1), 900))
    return None


def _error_text(error: dict[str, Any]) -> str:
    return str(error.get("message") or f"{error.get('field', '')} {error.get('code', '')}".strip())


def _fields(response: httpx.Response) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(body := response.json(), dict):
            return body
    return {}
