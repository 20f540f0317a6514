"""A repository's workflow runs and their jobs, whether the CI command or a test drives them."""

from collections import defaultdict
from collections.abc import Mapping

from chernabog_tui.rehearsal.server import job_logs
from chernabog_tui.rehearsal.server.checks import CheckStore
from chernabog_tui.rehearsal.server.records import (
    CheckRun,
    Conclusion,
    JobState,
    PullRecord,
    RunStatus,
    WorkflowRun,
)
from chernabog_tui.rehearsal.server.site import Site

_ERRORS = {
    Conclusion.FAILURE: job_logs.failed(1),
    Conclusion.CANCELLED: job_logs.CANCELLED,
    Conclusion.TIMED_OUT: job_logs.CANCELLED,
}


class Actions:
    def __init__(self, site: Site, checks: CheckStore) -> None:
        self.runs: dict[int, WorkflowRun] = {}
        self._site = site
        self._checks = checks
        self._workflow_ids: dict[str, int] = defaultdict(site.next_id)

    def add_run(
        self, workflow: str, event: str, sha: str, branch: str, pull: PullRecord | None
    ) -> WorkflowRun:
        run = WorkflowRun(
            id=self._site.next_id(),
            number=1 + sum(each.workflow == workflow for each in self.runs.values()),
            workflow=workflow,
            workflow_id=self._workflow_ids[workflow],
            suite=self._site.next_id(),
            event=event,
            sha=sha,
            branch=branch,
            pull=pull,
            created_at=self._site.now(),
        )
        self.runs[run.id] = run
        return run

    def add_job(self, run: WorkflowRun, name: str) -> CheckRun:
        """Queue a job in the run's current attempt. The check runs of earlier attempts are kept."""
        job = CheckRun(
            id=self._site.next_id(),
            suite=run.suite,
            name=name,
            sha=run.sha,
            started_at=self._site.now(),
            workflow=run,
            attempt=run.attempt,
        )
        run.jobs[name] = self._checks.runs[job.id] = job
        return job

    def set_jobs(self, run: WorkflowRun, states: Mapping[str, JobState]) -> None:
        """Set the states of these jobs, and add any that the run doesn't have yet."""
        now = self._site.now()
        for name, state in states.items():
            job = run.jobs.get(name) or self.add_job(run, name)
            if isinstance(state, RunStatus):
                job.status, job.conclusion, job.completed_at = state, None, None
                continue
            default_log = "\n".join([f"Run {name}", _ERRORS.get(state, ""), job_logs.clean_up()])
            job.log = job_logs.stamped(
                run.script.logs.get(name, default_log) if run.script else default_log, now
            )
            job.complete(state, now)

    def rerun(self, run: WorkflowRun, *, failed_only: bool) -> None:
        """Start the next attempt. A scripted run's jobs end at once, as its script says."""
        again = {name: job for name, job in run.jobs.items() if not (failed_only and job.passed)}
        run.attempt += 1
        for name in again:
            self.add_job(run, name)
        if run.script:
            states: dict[str, JobState] = {
                name: job.conclusion or job.status for name, job in again.items()
            }
            for name, state in run.script.on_rerun.items():
                if name in again or name not in run.jobs:
                    states[name] = state
            self.set_jobs(run, states)
        if run.jobs:
            run.own_state = None
