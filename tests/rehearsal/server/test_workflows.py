"""Workflow runs that a test stages, beside or in place of the CI command."""

import pytest

from chernabog_tui.errors import UserError


@pytest.fixture
def head(author):
    return author.pull()["head"]["sha"]


def state_of(person, run):
    shape = person.read(f"actions/runs/{run}")
    return shape["status"], shape["conclusion"]


def test_one_workflow_runs_for_two_events_in_two_suites(server, author, head):
    server.add_workflow_run(head, event="push", jobs={"lint": "failure"})
    server.add_workflow_run(head, jobs={"lint": "skipped"})
    server.add_workflow_run(head, workflow="Docs", jobs={"build": "success"})
    docs, second, first = author.read("actions/runs", head_sha=head)["workflow_runs"]
    assert first["workflow_id"] == second["workflow_id"] != docs["workflow_id"]
    assert (first["event"], second["event"]) == ("push", "pull_request")
    suites = [check["check_suite"]["id"] for check in author.checks(head)]
    assert suites == [run["check_suite_id"] for run in (docs, second, first)]
    assert len(set(suites)) == 3
    assert author.settled()["mergeable_state"] == "unstable"


@pytest.mark.parametrize(
    ("jobs", "state"),
    [
        ({"a": "queued"}, ("queued", None)),
        ({"a": "failure", "b": "queued"}, ("in_progress", None)),
        ({"a": "cancelled", "b": "failure"}, ("completed", "failure")),
        ({"a": "success", "b": "skipped"}, ("completed", "success")),
        ({"a": "skipped"}, ("completed", "skipped")),
    ],
)
def test_a_runs_state_follows_from_its_jobs(server, author, head, jobs, state):
    assert state_of(author, server.add_workflow_run(head, jobs=jobs)) == state


def test_a_run_with_no_jobs_has_no_check_runs(server, author, head):
    broken = server.add_workflow_run(head, state="startup_failure")
    late = server.add_workflow_run(head, state="pending")
    assert state_of(author, broken) == ("completed", "startup_failure")
    assert (state_of(author, late), author.checks(head)) == (("pending", None), [])
    assert author.post(f"actions/runs/{broken}/rerun").status_code == 403
    server.finish_workflow_run(late, {"test": "success"})
    assert state_of(author, late) == ("completed", "success")


def test_a_rerun_takes_the_failed_and_cancelled_jobs(server, author, head):
    jobs = {"lint": "success", "slow": "cancelled", "unit": "failure"}
    run = server.add_workflow_run(head, jobs=jobs, on_rerun={"slow": "success"})
    author.send("POST", f"actions/runs/{run}/rerun-failed-jobs")
    listed = author.read(f"actions/runs/{run}/jobs")["jobs"]
    assert [(job["name"], job["run_attempt"], job["conclusion"]) for job in listed] == [
        ("lint", 1, "success"),
        ("slow", 2, "success"),
        ("unit", 2, "failure"),
    ]
    assert len(author.checks(head)) == 5


def log_of(person, check):
    return person.get(f"actions/jobs/{check['id']}/logs", follow_redirects=True).text


def test_a_job_has_the_log_that_it_was_given(server, author, head):
    server.add_workflow_run(head, jobs={"unit": "failure"}, logs={"unit": "It broke"})
    assert log_of(author, author.checks(head)[0]).endswith("Z It broke\n")


@pytest.mark.parametrize("options", [{"ci": "false"}])
def test_the_commands_log_goes_on_long_after_its_error(author, until):
    [check] = until(lambda: [each for each in author.checks("main") if each["conclusion"]])
    assert len(log_of(author, check).partition("##[error]")[2]) > 5000


def test_a_misspelt_state_gets_a_suggestion(server, head):
    with pytest.raises(UserError, match="Did you mean `cancelled`"):
        server.add_workflow_run(head, jobs={"unit": "canceled"})
