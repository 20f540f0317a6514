"""A commit's CI results: check runs and statuses, the newest attempt of each."""

from collections import Counter
from contextlib import suppress

from chernabog_tui.github.connection import Connection, GitHubError
from chernabog_tui.github.model import Fact, Json
from chernabog_tui.store.board import CheckState

_STATES = {
    **dict.fromkeys(("success", "neutral", "skipped"), CheckState.PASSED),
    **dict.fromkeys(("cancelled", "stale"), CheckState.CANCELLED),
    **dict.fromkeys(("pending", "action_required"), CheckState.PENDING),
}


class Check(Fact):
    id: int
    name: str
    state: CheckState
    summary: str = ""
    url: str = ""
    source: str = ""
    """The app that reported it, or the workflow where that is all that can be read."""
    suite: int | None = None

    @property
    def is_job(self) -> bool:
        """A GitHub Actions job, which has a log and can be run again."""
        return self.source == "github-actions"


class Checks(Fact):
    results: tuple[Check, ...] = ()
    unreadable: str = ""
    """Why they can't be read. That is never the same as there being none."""


async def read_checks(connection: Connection, repo_path: str, sha: str) -> Checks:
    commit = f"{repo_path}/commits/{sha}"
    workflows = f"{repo_path}/actions/runs?head_sha={sha}&per_page=100"
    try:
        statuses = await connection.every(f"{commit}/status?per_page=100", _status, "statuses")
        try:
            runs = await connection.every(f"{commit}/check-runs?per_page=100", _run, "check_runs")
        except GitHubError as error:
            if error.status != 403:
                raise
            # A fine-grained token may read workflow runs but not check runs. With none of those,
            # another app's checks may still exist, unseen.
            if not (runs := await connection.every(workflows, _workflow, "workflow_runs")):
                raise
    except GitHubError as error:
        if error.status != 403:
            raise
        return Checks(unreadable=str(error))
    workflow_of: dict[int | None, object] = {}
    if max(Counter(run.name for run in runs if run.is_job).values(), default=0) > 1:
        # Jobs of one name are attempts of one job only if they belong to one workflow.
        with suppress(GitHubError):
            found = await connection.every(workflows, _workflow, "workflow_runs")
            workflow_of = {each.suite: each.source for each in found}
    newest = {
        (run.source, workflow_of.get(run.suite, run.suite) if run.is_job else None, run.name): run
        for run in sorted([*runs, *statuses], key=lambda run: run.id)
    }
    return Checks(results=tuple(sorted(newest.values(), key=lambda check: check.name)))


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


def _workflow(data: Json) -> Check:
    return Check(
        id=data["id"],
        name=data.get("name") or "workflow",
        state=_state(data),
        url=data["html_url"],
        source=f"workflow {data['workflow_id']}",
        suite=data.get("check_suite_id"),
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
