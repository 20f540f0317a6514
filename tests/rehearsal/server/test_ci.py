"""The server's own CI, and the reports of an outside one."""

import os

import psutil
import pytest


@pytest.fixture
def options():
    return {"files": {"test": "true"}, "ci": ". ./test"}


@pytest.fixture
def finished(author, until):
    """The newest check run on a ref, once it has ended."""
    return lambda ref: until(lambda: [c for c in author.checks(ref)[:1] if c["conclusion"]])[0]


@pytest.fixture
def log(author):
    return lambda check: author.get(f"actions/jobs/{check['id']}/logs", follow_redirects=True).text


@pytest.fixture
def run_of(author):
    """The path of a check's workflow run."""

    def path(check):
        [run] = author.read("actions/runs", head_sha=check["head_sha"])["workflow_runs"]
        return f"actions/runs/{run['id']}"

    return path


@pytest.fixture
def sleeper(author, until, tmp_path):
    """The process that pull request 1's CI has started and waits for."""
    pid = tmp_path / "pid"
    author.pull(files={"test": f"sleep 600 & echo $! > {pid}; wait"})
    return psutil.Process(int(until(lambda: pid.exists() and pid.read_text())))


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_ci_runs_on_the_default_branch_and_on_each_head(author, finished):
    assert finished("main")["conclusion"] == "success"
    author.pull(files={"test": "false"})
    red = finished("topic")
    author.commit("topic", {"test": ":"})
    assert (red["conclusion"], finished("topic")["conclusion"]) == ("failure", "success")
    assert (red["name"], red["app"]["slug"]) == ("ci", "github-actions")
    [run] = author.read("actions/runs", head_sha=red["head_sha"])["workflow_runs"]
    assert (run["conclusion"], run["check_suite_id"]) == ("failure", red["check_suite"]["id"])
    assert finished(author.send("PUT", "pulls/1/merge")["sha"])["conclusion"] == "success"


def test_the_log_is_behind_a_redirect_and_needs_no_token(author, finished):
    author.pull(files={"test": "echo out; echo err >&2; exit 3"})
    redirect = author.get(f"actions/jobs/{finished('topic')['id']}/logs")
    text = author.get(redirect.headers["location"], headers={"authorization": ""}).text
    steps = text.partition("Post job cleanup.")[0].splitlines()[:-1]
    assert [line.partition("Z ")[2] for line in steps] == [
        "Run . ./test",
        "out",
        "err",
        "##[error]Process completed with exit code 3.",
    ]


@pytest.mark.parametrize("options", [{"ci": ". ./test", "environ": {"PATH": "/x", "KEY": "k"}}])
def test_ci_gets_only_the_given_path_and_a_home_of_its_own(author, finished, log, monkeypatch):
    monkeypatch.setenv("KEY", "ours")
    author.pull(files={"test": 'echo "path=$PATH key=$KEY home=$HOME "'})
    text = log(finished("topic"))
    assert "path=/x key= home=/" in text
    assert f"home={os.environ['HOME']} " not in text


def test_a_later_push_cancels_a_running_check(author, sleeper, finished, run_of, until):
    [running] = author.checks("topic")
    assert running["status"] == "in_progress"
    assert author.get(f"actions/jobs/{running['id']}/logs").status_code == 404
    assert author.post(f"{run_of(running)}/rerun-failed-jobs").status_code == 403
    author.commit("topic", {"test": ":"})
    assert finished(running["head_sha"])["conclusion"] == "cancelled"
    assert finished("topic")["conclusion"] == "success"
    until(lambda: has_ended(sleeper))


def test_closing_the_server_ends_ci_and_removes_its_checkouts(server, sleeper, until):
    server.close()
    until(lambda: has_ended(sleeper))
    assert list(server.bare.parent.iterdir()) == [server.bare]


def test_a_rerun_stands_beside_the_old_failure(author, finished, run_of, tmp_path):
    author.pull(files={"test": f"test -e {tmp_path}/mended"})
    red = finished("topic")
    (tmp_path / "mended").touch()
    author.send("POST", f"{run_of(red)}/rerun-failed-jobs")
    green = finished("topic")
    assert [check["conclusion"] for check in author.checks("topic")] == ["success", "failure"]
    assert (green["id"] > red["id"], green["check_suite"]) == (True, red["check_suite"])
    assert author.settled()["mergeable_state"] == "clean"


def test_a_runs_jobs_are_those_of_its_last_attempt_unless_all_are_asked_for(
    author, finished, run_of
):
    def jobs(**query):
        listed = author.read(f"{run_of(first)}/jobs", **query)["jobs"]
        return [(job["id"], job["run_attempt"]) for job in listed]

    author.pull(files={"test": "false"})
    first = finished("topic")
    author.send("POST", f"{run_of(first)}/rerun-failed-jobs")
    second = finished("topic")
    assert jobs() == [(second["id"], 2)]
    assert jobs(filter="all") == [(first["id"], 1), (second["id"], 2)]


def test_a_run_with_no_failed_job_is_not_rerun(author, finished, run_of):
    assert author.post(f"{run_of(finished('main'))}/rerun-failed-jobs").status_code == 403
    assert author.post("actions/runs/0/rerun-failed-jobs").status_code == 404


def test_ci_skips_a_bare_branch_a_conflicted_pull_and_a_retarget(author, finished):
    author.commit("spare", {"spare.txt": "x\n"})
    author.commit("conflicted", {"test": "false"})
    author.commit("main", {"test": ":"})
    author.send("POST", "pulls", title="Conflicted", head="conflicted", base="main")
    author.send("PATCH", "pulls/1", base="spare")
    finished(author.pull("later")["head"]["sha"])  # CI starts in order, so theirs would show by now
    assert author.checks("spare") == author.checks("conflicted") == []


@pytest.mark.parametrize("options", [{}, {"ci": "true", "ci_delay": 600}])
def test_no_ci_looks_like_ci_that_is_late(author):
    author.pull()
    status = author.read("commits/topic/status")
    assert (status["state"], status["total_count"], author.checks("topic")) == ("pending", 0, [])


@pytest.mark.parametrize("options", [{"ci": "true", "ci_delay": 0.05}])
def test_late_ci_arrives(finished):
    assert finished("main")["conclusion"] == "success"


def test_the_combined_status_takes_the_latest_of_each_context(author):
    def report(context, state):
        author.send("POST", f"statuses/{author.tip('main')}", context=context, state=state)
        return author.read("commits/main/status")["state"]

    reports = [("a", "success"), ("b", "pending"), ("b", "error"), ("b", "success")]
    assert [report(*each) for each in reports] == ["success", "pending", "failure", "success"]
    assert author.read("commits/main/status")["total_count"] == 2


def test_a_writer_plays_an_outside_ci(author, outsider, finished):
    new = {"name": "lint", "head_sha": author.tip("main")}
    ours = finished("main")
    assert outsider.post("check-runs", json=new).status_code == 403
    assert author.patch(ours["url"], json={"conclusion": "failure"}).status_code == 403
    check = author.send("POST", "check-runs", **new)
    assert (check["status"], check["app"]["slug"]) == ("queued", "outside-ci")
    assert author.patch(check["url"], json={"status": "completed"}).status_code == 422
    output = {"title": "Lint", "summary": "2 faults"}
    done = author.send("PATCH", check["url"], conclusion="failure", output=output)
    assert (done["status"], done["output"]["summary"]) == ("completed", "2 faults")
    assert author.get(f"actions/jobs/{check['id']}/logs").status_code == 404


def test_checks_of_an_unknown_commit_are_an_error_and_not_an_empty_list(author):
    assert author.get(f"commits/{'f' * 40}/check-runs").status_code == 422
