"""Workflow runs, their jobs and logs, and running them again."""

from pydantic import BaseModel

from chernabog_tui.rehearsal.server.records import Conclusion, RunStatus, WorkflowRun
from chernabog_tui.rehearsal.server.refusal import Refusal, not_found, or_404
from chernabog_tui.rehearsal.server.routes.call import ApiCall, Routes
from chernabog_tui.rehearsal.server.shapes import checks as shapes
from chernabog_tui.rehearsal.server.shapes.values import Json

route = Routes()


class RunListing(BaseModel):
    head_sha: str | None = None
    event: str | None = None
    branch: str | None = None

    def admits(self, run: WorkflowRun) -> bool:
        pairs = ((self.head_sha, run.sha), (self.event, run.event), (self.branch, run.branch))
        return all(wanted in (None, actual) for wanted, actual in pairs)


@route("GET", "/actions/runs")
def list_runs(call: ApiCall) -> Json:
    listing = call.query(RunListing, "WorkflowRun")
    runs = [run for run in reversed(call.repo.actions.runs.values()) if listing.admits(run)]
    shown = [shapes.workflow_run(call.repo, run) for run in call.page(runs)]
    return {"total_count": len(runs), "workflow_runs": shown}


@route("GET", "/actions/runs/{run_id:int}")
def get_run(call: ApiCall) -> Json:
    return shapes.workflow_run(call.repo, _run(call))


@route("GET", "/actions/runs/{run_id:int}/jobs")
def list_jobs(call: ApiCall) -> Json:
    run = _run(call)
    jobs = list(run.jobs.values())
    if call.request.query_params.get("filter") == "all":
        jobs = [job for job in call.repo.checks.runs.values() if job.workflow is run]
    shown = [shapes.job(call.repo, run, job) for job in call.page(jobs)]
    return {"total_count": len(jobs), "jobs": shown}


@route("GET", "/actions/jobs/{job_id:int}/logs", 302)
def get_job_log(call: ApiCall) -> None:
    job = call.repo.checks.runs.get(call.path("job_id"))
    if not job or not job.workflow or job.status is not RunStatus.COMPLETED:
        raise not_found()
    call.headers["location"] = shapes.page_url(call.repo, job)


@route("POST", "/actions/runs/{run_id:int}/rerun", 201, writers_only=True)
def rerun(call: ApiCall) -> Json:
    return _rerun(call, failed_only=False)


@route("POST", "/actions/runs/{run_id:int}/rerun-failed-jobs", 201, writers_only=True)
def rerun_failed_jobs(call: ApiCall) -> Json:
    return _rerun(call, failed_only=True)


def _rerun(call: ApiCall, *, failed_only: bool) -> Json:
    run = _run(call)
    if isinstance(run.state, RunStatus):
        raise Refusal(403, "This workflow is already running")
    nothing_failed = all(job.passed for job in run.jobs.values())
    if run.state is Conclusion.STARTUP_FAILURE or (failed_only and nothing_failed):
        raise Refusal(403, "This workflow run cannot be retried")
    call.repo.actions.rerun(run, failed_only=failed_only)
    if not run.script:
        call.repo.ci.run_job(run)
    return {}


def _run(call: ApiCall) -> WorkflowRun:
    return or_404(call.repo.actions.runs.get(call.path("run_id")))
