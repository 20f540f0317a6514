"""CI: a shell command run on a fresh checkout, and reported as GitHub Actions reports a job."""

import asyncio
import os
import signal
import subprocess
from collections import defaultdict
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from chernabog_tui.rehearsal.server.checks import Checks
from chernabog_tui.rehearsal.server.records import (
    CheckRun,
    Conclusion,
    Progress,
    Pull,
    WorkflowRun,
)
from chernabog_tui.rehearsal.server.site import Site

CI_CHECK = "ci"
"""The name of the check run, as branch rules would require it."""

_POLL = 0.01
_JOB = """
git clone --quiet --shared --no-checkout --template= "$1" checkout && cd checkout &&
git checkout --quiet --detach "$2" && PATH=$3 exec /bin/sh -c "$4"
"""


@dataclass(frozen=True)
class Workflow:
    command: str
    delay: float
    search_path: str


class CI:
    def __init__(self, site: Site, bare: Path, checks: Checks, workflow: Workflow | None) -> None:
        self.runs: list[WorkflowRun] = []
        self._site = site
        self._bare = bare
        self._checks = checks
        self._workflow = workflow
        self._jobs: dict[Pull | None, set[asyncio.Task[None]]] = defaultdict(set)

    def start(self, sha: str, branch: str, pull: Pull | None = None) -> None:
        """Test a pull request's new head, or the default branch's, in place of the one before."""
        self.cancel(pull)
        if self._workflow:
            self._spawn(pull, self._first_attempt(self._workflow, sha, branch, pull))

    def cancel(self, pull: Pull | None) -> None:
        for job in self._jobs[pull]:
            job.cancel()

    def rerun(self, run: WorkflowRun) -> None:
        assert self._workflow
        self._queue(self._workflow, run)

    def _spawn(self, pull: Pull | None, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        job = asyncio.create_task(work)
        self._jobs[pull].add(job)
        job.add_done_callback(self._jobs[pull].discard)
        return job

    async def _first_attempt(
        self, workflow: Workflow, sha: str, branch: str, pull: Pull | None
    ) -> None:
        await asyncio.sleep(workflow.delay)
        site = self._site
        run = WorkflowRun(site.next_id(), len(self.runs) + 1, sha, branch, pull, site.now())
        self.runs.append(run)
        self._queue(workflow, run)

    def _queue(self, workflow: Workflow, run: WorkflowRun) -> None:
        site = self._site
        check = CheckRun(
            id=site.next_id(),
            suite=run.attempts[0].suite if run.attempts else site.next_id(),
            name=CI_CHECK,
            sha=run.sha,
            started_at=site.now(),
            workflow=run,
        )
        run.attempts.append(check)
        self._checks.runs[check.id] = check

        # A callback, since a task that is cancelled before it starts runs no `except`.
        def report_cancellation(job: asyncio.Task[None]) -> None:
            if job.cancelled():
                self._finish(check, Conclusion.CANCELLED, "##[error]The operation was canceled.")

        self._spawn(run.pull, self._attempt(workflow, check)).add_done_callback(report_cancellation)

    async def _attempt(self, workflow: Workflow, check: CheckRun) -> None:
        check.status = Progress.IN_PROGRESS
        with TemporaryDirectory(dir=self._bare.parent, ignore_cleanup_errors=True) as folder:
            log = Path(folder, "log")
            process = self._launch(workflow, check.sha, log)
            try:
                # Polled, so that no await stands between starting a process and owning it.
                while process.poll() is None:  # noqa: ASYNC110
                    await asyncio.sleep(_POLL)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                code = process.wait()
                output = log.read_text("utf-8", errors="replace")
                check.log = self._stamped(f"Run {workflow.command}\n{output}")
        if code:
            self._finish(
                check, Conclusion.FAILURE, f"##[error]Process completed with exit code {code}."
            )
        else:
            self._finish(check, Conclusion.SUCCESS, "Job completed.")

    def _launch(self, workflow: Workflow, sha: str, log: Path) -> subprocess.Popen[bytes]:
        home = log.with_name("home")
        home.mkdir()
        arguments = [str(self._bare), sha, workflow.search_path, workflow.command]
        with log.open("wb") as output:
            return subprocess.Popen(
                ["/bin/sh", "-c", _JOB, CI_CHECK, *arguments],
                cwd=log.parent,
                env={"PATH": os.pathsep.join(os.get_exec_path()), "HOME": str(home), "CI": "true"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def _finish(self, check: CheckRun, conclusion: Conclusion, last_line: str) -> None:
        check.log = (check.log or "") + self._stamped(last_line)
        check.complete(conclusion, self._site.now())

    def _stamped(self, text: str) -> str:
        stamp = f"{datetime.fromtimestamp(self._site.now(), UTC):%Y-%m-%dT%H:%M:%S}.0000000Z"
        return "".join(f"{stamp} {line}\n" for line in text.splitlines())
