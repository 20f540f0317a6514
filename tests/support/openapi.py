"""Hold the rehearsal server's answers to the shapes that GitHub publishes.

openapi.json is cut from @octokit/openapi 24.0.0 by openapi_prune.py. See openapi.LICENSE.
"""

import json
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator
from starlette.routing import compile_path

from chernabog_tui.rehearsal.server.routes import ENDPOINTS

DOCUMENT = Path(__file__).with_name("openapi.json")

SERVED = {
    (endpoint.method, pattern): f"{endpoint.method} {template.removesuffix('/')}"
    for endpoint in ENDPOINTS
    for pattern, template, _ in [compile_path(endpoint.path)]
}
"""From the requests that a route takes to its operation in the description."""


def operation_of(request):
    for (method, pattern), operation in SERVED.items():
        if method == request.method and pattern.match(request.url.path):
            return operation
    return None


def check_shape(response):
    """Fail unless GitHub could give this answer. Fit to be an httpx response hook."""
    operation, status = operation_of(response.request), response.status_code
    if operation is None or status == 304:
        return
    response.read()
    answers = _document()["operations"][operation]
    if response.is_error and str(status) not in answers:  # GitHub lists only some of its errors
        assert response.json().keys() >= {"message", "documentation_url"}
    elif schema := answers[str(status)]:
        Draft202012Validator({**schema, "$defs": _document()["$defs"]}).validate(response.json())
    elif not response.is_error:
        assert not response.content


@cache
def _document():
    return json.loads(DOCUMENT.read_bytes())
