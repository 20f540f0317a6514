"""Reading a commit's CI results, and a branch's rules."""

import pytest

from chernabog_tui.rehearsal.server import Fault, Rules


@pytest.fixture
async def head(github):
    return await github.branch_head("main")


async def states(github, head):
    return sorted((check.name, check.state) for check in (await github.checks(head)).results)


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


@pytest.mark.parametrize("path", ["*/check-runs", "*/status"])
async def test_a_403_is_never_no_checks(server, github, head, path):
    server.add_fault(Fault(path=path, status=403))
    assert "Check the permissions" in (await github.checks(head)).unreadable


async def test_a_branchs_rules_are_read(server, github):
    server.protect(Rules(required_checks=("test",), required_approvals=2))
    rules = await github.rules("main")
    assert (rules.checks, rules.approvals) == ({"test"}, 2)
