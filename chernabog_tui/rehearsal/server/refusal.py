"""GitHub's REST error responses."""

from typing import Any, TypeVar

from starlette.responses import JSONResponse

T = TypeVar("T")

DOCS = "https://docs.github.com/rest"


class Refusal(Exception):
    """An error response. Raise it before changing anything, because nothing is rolled back."""

    def __init__(
        self,
        status: int,
        message: str,
        *errors: str | dict[str, str],
        headers: dict[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.errors = errors
        self.headers = headers

    def response(self) -> JSONResponse:
        body: dict[str, Any] = {"message": str(self), "documentation_url": DOCS}
        if self.errors:
            body["errors"] = self.errors
        return JSONResponse(body, self.status, self.headers)


def not_found() -> Refusal:
    return Refusal(404, "Not Found")


def or_404(record: T | None) -> T:
    """Return the record, or raise a 404 if there is none."""
    if record is None:
        raise not_found()
    return record


def forbidden(*, app: bool = False) -> Refusal:
    credential = "integration" if app else "personal access token"
    return Refusal(403, f"Resource not accessible by {credential}")


def invalid(resource: str, code: str = "custom", **detail: str) -> Refusal:
    return Refusal(422, "Validation Failed", {"resource": resource, "code": code, **detail})


def unprocessable(*reasons: object) -> Refusal:
    """The 422 of a review, whose errors are plain strings."""
    return Refusal(422, "Unprocessable Entity", *map(str, reasons))
