"""Reading a commit's CI results, and a branch's rules."""

import pytest

from chernabog_tui.github.checks import Attempt, Check, counted
from chernabog_tui.policy.ci import judge
from chernabog_tui.rehearsal.server import Fault, Rules
from tests.support.pull_facts import pull_facts


@pytest.fixture
async def head(github):
    return await github.branch_head("main")


async def states(github, head):
    return sorted((check.name, check.state) for check in (await github.checks(head)).results)


def job(id, name, state, suite=1):
    return Check(id=id, name=name, state=state, source="github-actions", suite=suite)


def workflow(state, suite=1, source="workflow 1"):
    attempt = Attempt(run=100 + suite, number=1)
    return Check(
        id=attempt.run, name="Tests", state=state, source=source, suite=suite, attempt=attempt
    )


def verdict(jobs, workflows, replaced=()):
    facts = pull_facts(checks=counted(jobs, workflows))
    replaced = [each for each in jobs if each.id in replaced]
    return judge(facts.pull, facts.details, facts.config, grace_is_over=False, replaced=replaced)


async def test_a_commit_with_no_ci_has_no_checks(github, head):
    checks = await github.checks(head)
    assert (checks.results, checks.unreadable) == ((), "")


async def test_the_newest_attempt_counts(github, head, post):
    post("check-runs", name="test", head_sha=head, conclusion="failure")
    post("check-runs", name="test", head_sha=head)
    assert await states(github, head) == [("test", "pending")]
    post("check-runs", name="test", head_sha=head, conclusion="success")
    assert await states(github, head) == [("test", "passed")]


async def test_a_status_and_a_check_of_one_name_both_count(github, head, post):
    post(f"statuses/{head}", context="test", state="error")
    post("check-runs", name="test", head_sha=head, conclusion="success")
    assert await states(github, head) == [("test", "failed"), ("test", "passed")]


async def test_only_success_neutral_and_skipped_pass(github, head, post):
    expected = {"action_required": "pending", "cancelled": "cancelled", "timed_out": "failed"}
    expected |= dict.fromkeys(("neutral", "skipped", "success"), "passed")
    for conclusion in expected:
        post("check-runs", name=conclusion, head_sha=head, conclusion=conclusion)
    assert dict(await states(github, head)) == expected


@pytest.mark.parametrize("path", ["*/check-runs", "*/status", "*/actions/runs"])
async def test_a_403_is_never_no_checks(server, github, head, path):
    server.add_fault(Fault(path=path, status=403))
    assert "with 403" in (await github.checks(head)).unreadable


@pytest.mark.parametrize("check_runs", ["readable", "refused"])
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (("push", "failure"), ("pull_request", "skipped"), ["failed", "passed"]),
        (("push", "failure"), ("pull_request", "success"), ["failed", "passed"]),
        (("pull_request", "failure"), ("pull_request", "skipped"), ["failed"]),
        (("pull_request", "cancelled"), ("pull_request", "skipped"), ["cancelled"]),
        (("pull_request", "failure"), ("pull_request", "success"), ["passed"]),
        (("pull_request", "cancelled"), ("pull_request", "success"), ["passed"]),
    ],
)
async def test_only_another_go_at_the_same_job_replaces_its_result(
    server, github, head, check_runs, first, second, expected
):
    if check_runs == "refused":
        server.refuse_check_runs()
    for event, state in (first, second):
        server.add_workflow_run(head, event=event, jobs={"lint": state, "label": "success"})
    assert [state for name, state in await states(github, head) if name != "label"] == expected


@pytest.mark.parametrize(
    ("state", "expected"),
    [("pending", "pending"), ("action_required", "pending"), ("startup_failure", "failed")],
)
async def test_a_workflow_run_with_no_jobs_counts(server, github, head, state, expected):
    server.add_workflow_run(head, workflow="Labeller", jobs={"label": "success"})
    server.add_workflow_run(head, workflow="Tests", state=state)
    assert await states(github, head) == [("Tests", expected), ("label", "passed")]


async def test_a_skipped_matrix_does_not_replace_its_cancelled_jobs(server, github, head):
    server.add_workflow_run(head, jobs={"changes": "success", "test (3.11)": "cancelled"})
    server.add_workflow_run(head, jobs={"changes": "success", "test": "skipped"})
    assert ("test (3.11)", "cancelled") in await states(github, head)


def test_a_failed_run_counts_where_a_twin_of_its_failed_job_hides_that():
    jobs = [job(1, "test", "failed"), job(2, "test", "passed")]
    assert verdict(jobs, [workflow("failed")]).summary == "Tests failed"


def test_jobs_of_one_name_replace_each_other_only_within_a_workflow():
    jobs = [job(suite, "test", "failed", suite) for suite in (1, 2, 3)]
    workflows = [workflow("failed", 1), workflow("failed", 2), workflow("failed", 3, "workflow 2")]
    results = counted(jobs, workflows)
    assert [(check.id, check.attempt.run) for check in results] == [(2, 102), (3, 103)]


def test_a_fail_fast_matrix_is_pending_from_its_rerun_until_the_run_ends():
    jobs = [job(1, "linux", "failed"), job(2, "mac", "cancelled"), job(3, "pack", "passed")]
    assert verdict(jobs, [workflow("failed")]).summary == "linux failed"
    assert verdict(jobs, [workflow("failed")], [1]).state == "pending"
    for rerun in (job(4, "linux", "passed"), job(5, "mac", "passed"), job(6, "pack", "passed")):
        assert verdict(jobs, [workflow("pending")], [1]).state == "pending"
        jobs.append(rerun)
    assert verdict(jobs, [workflow("passed")], [1]).summary == "3 of 3 passed"


def test_a_rerun_that_fails_is_red_beside_a_cancelled_job():
    jobs = [job(1, "linux", "failed"), job(2, "mac", "cancelled"), job(3, "linux", "failed")]
    assert [check.id for check in verdict(jobs, [workflow("failed")], [1]).failed] == [3]


async def test_a_branchs_rules_are_read(server, github):
    server.protect(Rules(required_checks=("test",), required_approvals=2))
    rules = await github.rules("main")
    assert (rules.checks, rules.approvals) == ({"test"}, 2)


async def test_the_merge_method_is_one_that_the_repo_and_its_rules_both_allow(server, github):
    server.protect(Rules(merge_methods=("merge", "rebase")))
    server.allow_merge_methods("squash", "rebase")
    rules = await github.rules("main")
    assert rules.method_among((await github.project()).merge_methods) == "rebase"
    assert rules.method_among(["squash"]) is None


async def test_a_maintainer_is_a_writer(github):
    assert [await github.is_writer(login) for login in ("keeper", "outsider")] == [True, False]
