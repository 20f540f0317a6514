"""The check runs and statuses on a repository's commits."""

from collections import defaultdict
from enum import StrEnum

from chernabog_tui.rehearsal.server.records import CheckRun, CommitStatus, RunStatus, StatusState
from chernabog_tui.rehearsal.server.site import Site


class CheckOutcome(StrEnum):
    """Ordered worst first. The values are the words that GitHub uses when it refuses a merge."""

    FAILING = "failing"
    RUNNING = "in progress"
    PASSING = "passing"


class CheckStore:
    def __init__(self, site: Site) -> None:
        self.runs: dict[int, CheckRun] = {}
        self.statuses: list[CommitStatus] = []
        self.outside_suites: dict[str, int] = defaultdict(site.next_id)

    def runs_on(self, sha: str) -> list[CheckRun]:
        """A commit's check runs, newest first. Earlier attempts are listed along with reruns."""
        return [run for run in reversed(self.runs.values()) if run.sha == sha]

    def statuses_on(self, sha: str) -> list[CommitStatus]:
        """The latest status of each context on a commit."""
        return list({each.context: each for each in self.statuses if each.sha == sha}.values())

    def combined_state(self, sha: str) -> StatusState:
        states = {status.state for status in self.statuses_on(sha)}
        if states & {StatusState.FAILURE, StatusState.ERROR}:
            return StatusState.FAILURE
        return StatusState.SUCCESS if states == {StatusState.SUCCESS} else StatusState.PENDING

    def outcomes(self, sha: str) -> dict[str, CheckOutcome]:
        """The outcome of each check by name.

        If a check run and a status share one, the worse wins.
        """
        newest = {(run.suite, run.name): run for run in reversed(self.runs_on(sha))}
        reports = [(run.name, _of_run(run)) for run in newest.values()]
        reports += [(status.context, _of_status(status)) for status in self.statuses_on(sha)]
        return dict(sorted(reports, key=lambda report: -list(CheckOutcome).index(report[1])))


def _of_run(run: CheckRun) -> CheckOutcome:
    if run.status is not RunStatus.COMPLETED:
        return CheckOutcome.RUNNING
    return CheckOutcome.PASSING if run.passed else CheckOutcome.FAILING


def _of_status(status: CommitStatus) -> CheckOutcome:
    if status.state is StatusState.PENDING:
        return CheckOutcome.RUNNING
    return CheckOutcome.PASSING if status.state is StatusState.SUCCESS else CheckOutcome.FAILING
