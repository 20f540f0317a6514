"""A commit's CI results: check runs and statuses, the newest attempt of each."""

from collections.abc import Sequence
from contextlib import suppress

from chernabog_tui.github.connection import Connection, GitHubError
from chernabog_tui.github.model import Fact, Json
from chernabog_tui.store.board import CheckState

_ACTIONS = "github-actions"
_STATES = {
    **dict.fromkeys(("success", "neutral", "skipped"), CheckState.PASSED),
    **dict.fromkeys(("cancelled", "stale"), CheckState.CANCELLED),
    **dict.fromkeys(("pending", "action_required"), CheckState.PENDING),
}


class Attempt(Fact):
    """One go of a workflow run. GitHub reruns failed jobs together, as the run's next attempt."""

    run: int
    number: int


class Check(Fact):
    id: int
    name: str
    state: CheckState
    summary: str = ""
    url: str = ""
    source: str = ""
    """The app that reported it, or the workflow whose run stands in for its jobs."""
    suite: int | None = None
    attempt: Attempt | None = None
    """The latest attempt of its workflow run, if it has one that can be read."""

    @property
    def is_job(self) -> bool:
        """A GitHub Actions job, which has a log and can be run again."""
        return self.source == _ACTIONS


class Checks(Fact):
    results: tuple[Check, ...] = ()
    unreadable: str = ""
    """Why they can't be read. That is never the same as there being none."""


async def read_checks(connection: Connection, repo_path: str, sha: str) -> Checks:
    commit = f"{repo_path}/commits/{sha}"
    try:
        statuses = await connection.every(f"{commit}/status?per_page=100", _status, "statuses")
        runs, workflows = await _read_runs(connection, repo_path, sha)
    except GitHubError as error:
        if error.status != 403:
            raise
        return Checks(unreadable=str(error))
    return Checks(results=newest([*runs, *statuses], workflows))


def newest(checks: Sequence[Check], workflows: Sequence[Check]) -> tuple[Check, ...]:
    """The checks that count, by name, given the workflow runs that the jobs belong to."""
    by_suite = {workflow.suite: workflow for workflow in workflows if workflow.suite}
    counted: dict[tuple[object, ...], Check] = {}
    for check in sorted(checks, key=lambda check: check.id):
        # Jobs of one name are attempts of one job only if they belong to one workflow.
        if check.suite and (workflow := by_suite.get(check.suite)):
            counted[workflow.source, check.name] = check.model_copy(
                update={"attempt": workflow.attempt}
            )
        else:
            counted[check.source, check.suite if check.is_job else None, check.name] = check
    results = list(counted.values())
    for suite, workflow in by_suite.items():
        # Between two jobs, or just after a rerun, only the run shows that more is to come.
        states = {check.state for check in results if check.suite == suite}
        if workflow.state is CheckState.PENDING and states and CheckState.PENDING not in states:
            results.append(workflow)
    return tuple(sorted(results, key=lambda check: check.name))


async def _read_runs(
    connection: Connection, repo_path: str, sha: str
) -> tuple[list[Check], list[Check]]:
    """A commit's check runs and its workflow runs."""
    runs_path = f"{repo_path}/commits/{sha}/check-runs?per_page=100"
    workflows_path = f"{repo_path}/actions/runs?head_sha={sha}&per_page=100"
    try:
        runs = await connection.every(runs_path, _run, "check_runs")
    except GitHubError as error:
        if error.status != 403:
            raise
        # A fine-grained token may read Actions but not check runs. With no workflow run,
        # another app's checks may still exist, unseen.
        if not (workflows := await connection.every(workflows_path, _workflow, "workflow_runs")):
            raise
        return await _read_jobs(connection, repo_path, workflows), workflows
    if any(run.is_job for run in runs):
        with suppress(GitHubError):
            return runs, await connection.every(workflows_path, _workflow, "workflow_runs")
    return runs, []


async def _read_jobs(
    connection: Connection, repo_path: str, workflows: Sequence[Check]
) -> list[Check]:
    """A workflow's last run stands in for its jobs if it has none, as when it can't start."""
    last = {each.source: each for each in sorted(workflows, key=lambda each: each.id)}
    checks: list[Check] = []
    for workflow in workflows:
        # Without `filter=all`, the jobs that a rerun left alone can be missing.
        path = f"{repo_path}/actions/runs/{workflow.id}/jobs?filter=all&per_page=100"
        if jobs := await connection.every(path, _job, "jobs"):
            checks += [job.model_copy(update={"suite": workflow.suite}) for job in jobs]
        elif workflow is last[workflow.source]:
            checks.append(workflow)
    return checks


def _state(data: Json) -> CheckState:
    if data["status"] != "completed":
        return CheckState.PENDING
    return _STATES.get(data["conclusion"], CheckState.FAILED)


def _run(data: Json) -> Check:
    return Check(
        id=data["id"],
        name=data["name"],
        state=_state(data),
        summary=data["output"]["summary"] or data["output"]["title"] or "",
        url=data["html_url"] or "",
        source=(data["app"] or {}).get("slug", ""),
        suite=(data["check_suite"] or {}).get("id"),
    )


def _job(data: Json) -> Check:
    url = data["html_url"] or ""
    return Check(id=data["id"], name=data["name"], state=_state(data), url=url, source=_ACTIONS)


def _workflow(data: Json) -> Check:
    return Check(
        id=data["id"],
        name=data.get("name") or "workflow",
        state=_state(data),
        url=data["html_url"],
        source=f"workflow {data['workflow_id']}",
        suite=data.get("check_suite_id"),
        attempt=Attempt(run=data["id"], number=data.get("run_attempt", 1)),
    )


def _status(data: Json) -> Check:
    return Check(
        id=data["id"],
        name=data["context"],
        state=_STATES.get(data["state"], CheckState.FAILED),
        summary=data["description"] or "",
        url=data["target_url"] or "",
        source="status",
    )
