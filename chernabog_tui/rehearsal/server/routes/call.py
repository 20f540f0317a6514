"""`ApiCall`, the argument of every handler, and the decorator that registers a handler's route."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar
from urllib.parse import quote, urlencode

from pydantic import BaseModel, StringConstraints, ValidationError
from starlette.requests import Request

from chernabog_tui.rehearsal.server.limits import RateLimit, Resource
from chernabog_tui.rehearsal.server.records import IssueRecord, PullRecord
from chernabog_tui.rehearsal.server.refusal import Refusal, forbidden, invalid, not_found, or_404
from chernabog_tui.rehearsal.server.repository import HostedRepo
from chernabog_tui.rehearsal.server.site import Account, Site

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)

Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=256)]
Body = Annotated[str, StringConstraints(max_length=65_536)]

PER_PAGE = 30
MAX_PER_PAGE = 100


@dataclass(frozen=True)
class ApiCall:
    site: Site
    request: Request
    content: bytes
    user: Account
    rate_limit: Callable[[Resource], RateLimit]
    find_repo: Callable[[], HostedRepo]
    headers: dict[str, str] = field(default_factory=dict)
    """Headers to add to the response."""

    @property
    def repo(self) -> HostedRepo:
        return self.find_repo()

    @property
    def issue(self) -> IssueRecord:
        return or_404(self.repo.tracker.issues.get(self.path("issue_number")))

    @property
    def pull(self) -> PullRecord:
        if isinstance(pull := self.repo.tracker.issues.get(self.path("pull_number")), PullRecord):
            return pull
        raise not_found()

    def issue_with_id(self, issue_id: int) -> IssueRecord:
        for issue in self.repo.tracker.issues.values():
            if issue.id == issue_id:
                return issue
        raise not_found()

    def path(self, name: str) -> Any:
        return self.request.path_params[name]

    def require_visible(self, issue: IssueRecord) -> None:
        if self.site.lags(issue.visible_at):
            raise not_found()

    def require_writer(self, *, unless: Account | None = None) -> None:
        if not self.user.can_write and self.user != unless:
            raise forbidden(app=self.user.is_bot)

    def require_writer_or_app(self) -> None:
        if not self.user.is_bot:
            self.require_writer()

    def body(self, model: type[Model], resource: str) -> Model:
        try:
            return model.model_validate_json(self.content or b"{}", strict=True)
        except ValidationError as error:
            raise _refusal(error, resource) from None

    def query(self, model: type[Model], resource: str) -> Model:
        try:
            return model.model_validate(dict(self.request.query_params))
        except ValidationError as error:
            raise _refusal(error, resource) from None

    def page(self, items: Sequence[T]) -> Sequence[T]:
        """The page that was asked for. The links to the others go in the headers."""
        size = min(self._positive("per_page", PER_PAGE), MAX_PER_PAGE)
        page, last = self._positive("page", 1), math.ceil(len(items) / size)
        others = {"prev": page - 1, "first": 1} if page > 1 else {}
        others |= {"next": page + 1, "last": last} if page < last else {}
        if others:
            url = self.site.url + quote(self.request.scope["path"])
            query = self.request.query_params
            self.headers["link"] = ", ".join(
                f'<{url}?{urlencode({**query, "page": number})}>; rel="{relation}"'
                for relation, number in others.items()
            )
        return items[(page - 1) * size : page * size]

    def _positive(self, name: str, default: int) -> int:
        text = self.request.query_params.get(name, "")
        return (int(text) if text.isdecimal() else 0) or default


def _refusal(error: ValidationError, resource: str) -> Refusal:
    fault = error.errors()[0]
    name = str(fault["loc"][0]) if fault["loc"] else "request"
    match fault["type"]:
        case "json_invalid":
            return Refusal(400, "Problems parsing JSON")
        case "missing" | "string_too_short":
            return invalid(resource, "missing_field", field=name)
        case "string_too_long":
            most = fault["ctx"]["max_length"]
            problem = f"{name} is too long (maximum is {most} characters)"
            return invalid(resource, field=name, message=problem)
        case _:
            return invalid(resource, "invalid", field=name, message=fault["msg"])


Handler = Callable[[ApiCall], object]
"""Returns the response's JSON, or None for no body."""


@dataclass(frozen=True)
class ApiEndpoint:
    method: str
    path: str
    handler: Handler
    status: int
    writers_only: bool
    free: bool
    """The endpoint doesn't count toward the rate limit, and is never limited."""


class Routes:
    """A decorator that collects a module's endpoints."""

    def __init__(self, prefix: str = "/repos/{owner}/{repo}") -> None:
        self.endpoints: list[ApiEndpoint] = []
        self._prefix = prefix

    def __call__(
        self,
        method: str,
        path: str,
        status: int = 200,
        *,
        writers_only: bool = False,
        free: bool = False,
    ) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            endpoint = ApiEndpoint(method, self._prefix + path, handler, status, writers_only, free)
            self.endpoints.append(endpoint)
            return handler

        return register
