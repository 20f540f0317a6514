"""The REST API. Paths and their parameters are named as in GitHub's OpenAPI description."""

from chernabog_tui.rehearsal.server.routes import (
    account,
    checks,
    comments,
    issues,
    labels,
    pulls,
    repos,
    reviews,
    sub_issues,
)

ENDPOINTS = [
    endpoint
    for module in (account, repos, issues, sub_issues, labels, comments, pulls, reviews, checks)
    for endpoint in module.route.endpoints
]
