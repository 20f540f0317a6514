"""A commit's CI results: its workflow runs, check runs and statuses, and which of them count."""

import re
from collections.abc import Awaitable, Sequence

from chernabog_tui.github.connection import Connection, GitHubError
from chernabog_tui.github.model import Fact, Json, timestamp
from chernabog_tui.store.board import CheckState

ACTIONS = "github-actions"
STATUS = "status"
_UNFINISHED = ("queued", "in_progress", "waiting", "requested", "pending")
_STATES = {
    **dict.fromkeys(("success", "neutral", "skipped"), CheckState.PASSED),
    **dict.fromkeys(("failure", "error", "timed_out", "startup_failure"), CheckState.FAILED),
    **dict.fromkeys(("cancelled", "stale"), CheckState.CANCELLED),
    **dict.fromkeys((*_UNFINISHED, "action_required"), CheckState.PENDING),
}
_ADVICE = {
    "check runs": "Fine-grained tokens have no permission for them. A classic token with the "
    "`repo` scope has, and so has the one from `gh auth login`.",
    "workflow runs": "Give it read access to Actions.",
    "statuses": "Give it read access to commit statuses.",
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
    event: str = ""
    """What started its workflow run, such as `push`."""
    branch: str = ""
    skipped: bool = False
    started_at: float | None = None

    @property
    def is_job(self) -> bool:
        """A GitHub Actions job, which has a log."""
        return self.source == ACTIONS

    @property
    def is_workflow_run(self) -> bool:
        return self.attempt is not None and not self.is_job


class Checks(Fact):
    results: tuple[Check, ...] = ()
    unreadable: str = ""
    """Why there may be more than `results`. A refusal is never the same as there being none."""


async def read_checks(connection: Connection, repo_path: str, sha: str) -> Checks:
    commit, refused = f"{repo_path}/commits/{sha}", []

    async def unless_refused(what: str, reading: Awaitable[list[Check]]) -> list[Check]:
        try:
            return await reading
        except GitHubError as error:
            if what == "workflow runs" and error.status == 404:  # the server has no Actions
                return []
            if error.status != 403:
                raise
            refused.append(what)
            return []

    # Workflow runs are read first: one that has ended by then has all of its jobs to show.
    path, what = f"{repo_path}/actions/runs?head_sha={sha}&per_page=100", "workflow runs"
    workflows = await unless_refused(
        what, connection.every(path, _workflow_run, "workflow_runs", refusal=what)
    )
    path, what = f"{commit}/check-runs?per_page=100", "check runs"
    runs = await unless_refused(
        what, connection.every(path, _check_run, "check_runs", refusal=what)
    )
    if what in refused:
        runs = await _read_jobs(connection, repo_path, workflows)
    path, what = f"{commit}/status?per_page=100", "statuses"
    statuses = await unless_refused(what, connection.every(path, _status, what, refusal=what))
    unreadable = (
        f"GitHub refuses {what} to {connection.who} with 403. {_ADVICE[what]}" for what in refused
    )
    return Checks(results=counted([*runs, *statuses], workflows), unreadable=" ".join(unreadable))


def counted(checks: Sequence[Check], workflows: Sequence[Check]) -> tuple[Check, ...]:
    """The results that count, by name. Only another go at the same job replaces a result.

    One workflow often runs twice on a commit, for `push` and for `pull_request`. Those are two
    jobs. A workflow run counts too, wherever it says more than its jobs do.
    """
    by_suite = {workflow.suite: workflow for workflow in workflows}
    results: dict[tuple[object, ...], Check] = {}
    for check in sorted(checks, key=lambda check: check.id):
        key: tuple[object, ...] = (check.source, check.suite if check.is_job else None, check.name)
        if check.suite and (run := by_suite.get(check.suite)):
            # A newer run cancels the one before, and may give its jobs other names.
            gave_way = check.state is CheckState.CANCELLED and _has_successor(run, workflows)
            if gave_way and not any(_skips(each, check) for each in checks):
                continue
            check = check.model_copy(update={"attempt": run.attempt, "event": run.event})
            key = (*_trigger(run), check.name)
        earlier = results.get(key)
        if not (earlier and check.skipped and earlier.suite != check.suite):
            results[key] = check
    runs = (run for run in workflows if _says_more(run, list(results.values()), workflows))
    return tuple(sorted((*results.values(), *runs), key=lambda check: (check.name, check.id)))


def _skips(other: Check, job: Check) -> bool:
    """A skipped job is listed once, without the suffixes of its matrix or its called workflow."""
    stem = re.split(r" \(| / |\$\{\{", other.name)[0]
    return other.skipped and other.id > job.id and job.name.startswith(stem)


def _trigger(run: Check) -> tuple[str, str, str]:
    return run.source, run.event, run.branch


def _has_successor(run: Check, workflows: Sequence[Check]) -> bool:
    return any(
        other.id > run.id and _trigger(other) == _trigger(run) and not other.skipped
        for other in workflows
    )


def _says_more(run: Check, jobs: Sequence[Check], workflows: Sequence[Check]) -> bool:
    """Such as a run that has no job yet, is between two jobs, or could not start."""
    states = {job.state for job in jobs if job.suite == run.suite}
    if run.state is CheckState.PENDING:
        return CheckState.PENDING not in states
    if run.state is CheckState.PASSED or _has_successor(run, workflows):
        return False
    return states <= {CheckState.PASSED}


async def _read_jobs(
    connection: Connection, repo_path: str, workflows: Sequence[Check]
) -> list[Check]:
    checks: list[Check] = []
    for workflow in workflows:
        # Without `filter=all`, the jobs that a rerun left alone can be missing.
        path = f"{repo_path}/actions/runs/{workflow.id}/jobs?filter=all&per_page=100"
        jobs = await connection.every(path, _job, "jobs")
        checks += [job.model_copy(update={"suite": workflow.suite}) for job in jobs]
    return checks


def _state(word: str) -> CheckState:
    if word not in _STATES:
        raise ValueError(f"`{word}` is no state of a check that Chernabog knows")
    return _STATES[word]


def _job(data: Json) -> Check:
    """What jobs, check runs and workflow runs have in common."""
    word = data["conclusion"] if data["status"] == "completed" else data["status"]
    started = data.get("created_at") or data.get("started_at")
    return Check(
        id=data["id"],
        name=data.get("name") or "workflow",
        state=_state(word),
        url=data["html_url"] or "",
        source=ACTIONS,
        skipped=word == "skipped",
        started_at=started and timestamp(started),
    )


def _check_run(data: Json) -> Check:
    fields = {
        "summary": data["output"]["summary"] or data["output"]["title"] or "",
        "source": (data["app"] or {}).get("slug", ""),
        "suite": (data["check_suite"] or {}).get("id"),
    }
    return _job(data).model_copy(update=fields)


def _workflow_run(data: Json) -> Check:
    fields = {
        "source": f"workflow {data['workflow_id']}",
        "suite": data.get("check_suite_id"),
        "attempt": Attempt(run=data["id"], number=data.get("run_attempt", 1)),
        "event": data["event"],
        "branch": data["head_branch"] or "",
    }
    return _job(data).model_copy(update=fields)


def _status(data: Json) -> Check:
    return Check(
        id=data["id"],
        name=data["context"],
        state=_state(data["state"]),
        summary=data["description"] or "",
        url=data["target_url"] or "",
        source=STATUS,
        started_at=timestamp(data["created_at"]),
    )
