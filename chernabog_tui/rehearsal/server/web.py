"""Plain-text pages behind the `html_url`s, and the job logs. They need no token."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from chernabog_tui.rehearsal.server.records import IssueRecord, PullRecord, ReviewRecordState
from chernabog_tui.rehearsal.server.refusal import or_404
from chernabog_tui.rehearsal.server.repository import HostedRepo


async def _front_page(repo: HostedRepo, request: Request) -> Response:
    headlines = map(_headline, reversed(repo.tracker.issues.values()))
    return PlainTextResponse("\n".join([repo.name, f"git clone {repo.clone_url}", "", *headlines]))


async def _issue_page(repo: HostedRepo, request: Request) -> Response:
    issue = or_404(repo.tracker.issues.get(request.path_params["number"]))
    parts = [_headline(issue), f"{issue.user.login} wrote:\n{issue.body or ''}"]
    parts += [f"{comment.user.login} commented:\n{comment.body}" for comment in issue.comments]
    if isinstance(issue, PullRecord):
        parts += [
            f"{review.user.login} reviewed ({review.state}):\n{review.body}"
            for review in issue.reviews
            if review.state is not ReviewRecordState.PENDING
        ]
        parts += [f"{file.path}\n{file.patch}" for file in repo.bare.diff(*issue.span)]
    return PlainTextResponse("\n\n".join(parts))


async def _check_page(repo: HostedRepo, request: Request) -> Response:
    check = or_404(repo.checks.runs.get(request.path_params["check"]))
    return PlainTextResponse(check.log or f"{check.name}: {check.conclusion or check.status}")


async def _run_page(repo: HostedRepo, request: Request) -> Response:
    run = or_404(repo.actions.runs.get(request.path_params["run"]))
    jobs = [f"{job.name}: {job.conclusion or job.status}" for job in run.jobs.values()]
    return PlainTextResponse("\n".join([f"{run.workflow}: {run.state}", *jobs]))


def _headline(issue: IssueRecord) -> str:
    state = "merged" if isinstance(issue, PullRecord) and issue.merge_commit else issue.state
    facts = ", ".join([state, *(label.name for label in issue.labels)])
    return f"#{issue.number} {issue.title} ({facts})"


PAGES = [
    ("GET", "/{owner}/{repo}", _front_page),
    ("GET", "/{owner}/{repo}/issues/{number:int}", _issue_page),
    ("GET", "/{owner}/{repo}/pull/{number:int}", _issue_page),
    ("GET", "/{owner}/{repo}/runs/{check:int}", _check_page),
    ("GET", "/{owner}/{repo}/actions/runs/{run:int}", _run_page),
]
