"""Check runs and statuses. Here any writer may report a check run. On GitHub only an app can."""

from pydantic import BaseModel, Field

from chernabog_tui.rehearsal.server.records import (
    CheckRun,
    CommitStatus,
    Conclusion,
    RunStatus,
    StatusState,
)
from chernabog_tui.rehearsal.server.refusal import Refusal, forbidden, invalid, or_404
from chernabog_tui.rehearsal.server.routes.call import ApiCall, Body, Routes
from chernabog_tui.rehearsal.server.shapes import checks as shapes
from chernabog_tui.rehearsal.server.shapes.repos import minimal_repository
from chernabog_tui.rehearsal.server.shapes.values import Json, user

route = Routes()


class CheckRunOutput(BaseModel):
    title: str | None = None
    summary: Body
    text: Body | None = None


class CheckRunReport(BaseModel):
    status: RunStatus | None = None
    conclusion: Conclusion | None = None
    details_url: str | None = None
    output: CheckRunOutput | None = None

    def apply(self, check: CheckRun, now: int) -> None:
        if self.conclusion in (Conclusion.STALE, Conclusion.STARTUP_FAILURE):
            raise invalid("CheckRun", "invalid", field="conclusion")
        if self.conclusion:
            check.complete(self.conclusion, now)
        elif self.status is RunStatus.COMPLETED:
            raise invalid("CheckRun", "missing_field", field="conclusion")
        elif self.status:
            check.status, check.conclusion, check.completed_at = self.status, None, None
        check.details_url = self.details_url or check.details_url
        if output := self.output:
            check.title, check.summary, check.text = output.title, output.summary, output.text


class NewCheckRun(CheckRunReport):
    name: str = Field(min_length=1)
    head_sha: str


class NewStatus(BaseModel):
    state: StatusState
    context: str = "default"
    description: str | None = Field(default=None, max_length=140)
    target_url: str | None = None


@route("GET", "/commits/{ref:path}/check-runs")
def list_check_runs(call: ApiCall) -> Json:
    if call.repo.refuses_check_runs:
        raise forbidden()
    runs = call.repo.checks.runs_on(_commit(call, call.path("ref")))
    shown = [shapes.check_run(call.repo, run) for run in call.page(runs)]
    return {"total_count": len(runs), "check_runs": shown}


@route("POST", "/check-runs", 201)
def create_check_run(call: ApiCall) -> Json:
    call.require_writer_or_app()
    checks, new = call.repo.checks, call.body(NewCheckRun, "CheckRun")
    sha, now = _commit(call, new.head_sha), call.site.now()
    check = CheckRun(
        id=call.site.next_id(),
        suite=checks.outside_suites[sha],
        name=new.name,
        sha=sha,
        started_at=now,
    )
    new.apply(check, now)
    checks.runs[check.id] = check
    return shapes.check_run(call.repo, check)


@route("PATCH", "/check-runs/{check_run_id:int}")
def update_check_run(call: ApiCall) -> Json:
    call.require_writer_or_app()
    check = or_404(call.repo.checks.runs.get(call.path("check_run_id")))
    if check.workflow:
        raise forbidden()
    call.body(CheckRunReport, "CheckRun").apply(check, call.site.now())
    return shapes.check_run(call.repo, check)


@route("GET", "/commits/{ref:path}/status")
def get_combined_status(call: ApiCall) -> Json:
    repo = call.repo
    if not (sha := repo.resolve(call.path("ref"))):
        raise Refusal(404, "Ref not found")
    statuses = repo.checks.statuses_on(sha)
    return {
        "state": repo.checks.combined_state(sha),
        "sha": sha,
        "total_count": len(statuses),
        "statuses": [shapes.status(repo, status) for status in call.page(statuses)],
        "repository": minimal_repository(repo),
        "commit_url": f"{repo.url}/commits/{sha}",
        "url": f"{repo.url}/commits/{sha}/status",
    }


@route("POST", "/statuses/{sha}", 201)
def create_status(call: ApiCall) -> Json:
    call.require_writer_or_app()
    status = CommitStatus(
        id=call.site.next_id(),
        sha=_commit(call, call.path("sha")),
        created_at=call.site.now(),
        **dict(call.body(NewStatus, "Status")),
    )
    call.repo.checks.statuses.append(status)
    return shapes.status(call.repo, status) | {"creator": user(call.site, call.user)}


def _commit(call: ApiCall, ref: str) -> str:
    if sha := call.repo.resolve(ref):
        return sha
    raise Refusal(422, f"No commit found for SHA: {ref}")
