"""What costs quota, what is slow, and what changes under a client's feet."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from chernabog_tui.config import yamlfile
from chernabog_tui.config.machine import MachineConfig
from chernabog_tui.errors import UserError
from chernabog_tui.rehearsal.scenario import Scenario
from chernabog_tui.rehearsal.scenario_setup import set_stage
from chernabog_tui.rehearsal.server import BranchRules, Fault


def test_any_push_changes_the_answers_that_embed_the_repo(author, clock):
    author.pull()
    author.issue()
    author.send("POST", "issues/2/sub_issues", sub_issue_id=author.issue()["id"])
    author.settled()
    paths = ("", "pulls", "pulls/1", "issues/2/sub_issues", "issues")
    tags = {path: {"if-none-match": author.get(path).headers["etag"]} for path in paths}
    clock.now += 1
    author.commit("elsewhere", {"x": "x\n"})
    statuses = [author.get(path, headers=tag).status_code for path, tag in tags.items()]
    assert statuses == [200, 200, 200, 200, 304]


@pytest.mark.parametrize(("options", "tags"), [({}, 1), ({"private": True}, 2)])
def test_a_private_repos_answer_never_repeats(author, tags):
    assert len({author.get("").headers["etag"] for _ in range(2)}) == tags


def test_refusals_are_counted(server, author):
    server.refuse_rulesets()
    server.refuse_check_runs()
    assert "Upgrade to GitHub Pro" in author.get("rules/branches/main").json()["message"]
    refused = author.get("commits/main/check-runs")
    assert (refused.status_code, refused.headers["x-ratelimit-used"]) == (403, "2")


@pytest.mark.parametrize(("status", "used"), [(403, 1), (404, 1), (401, 0), (429, 0), (502, 0)])
def test_an_injected_refusal_is_counted_too(server, author, status, used):
    server.add_fault(Fault(status=status))
    assert author.get("issues").headers["x-ratelimit-used"] == str(used)
    assert server.requests[0].counted == bool(used)


def test_writes_have_an_hourly_limit(server, author, clock):
    server.set_rate_limit(writes_per_hour=1)
    author.issue()
    clock.now += 600
    assert author.post("issues", json={"title": "More"}).headers["retry-after"] == "3000"


def test_slow_answers_overlap(server):
    server.set_latency(0.5)
    started = time.monotonic()
    with ThreadPoolExecutor(10) as pool:
        assert all(
            each.is_success for each in pool.map(server.client("author").get, ["issues"] * 10)
        )
    assert 0.5 <= time.monotonic() - started < 4


def test_reads_and_labels_trail_a_write(server, author, clock):
    def label(number):
        return author.post(f"issues/{number}/labels", json=["bug"]).status_code

    author.issue()
    server.set_lag(2)
    author.issue()
    author.pull()
    assert [label(number) for number in (1, 2, 3)] == [200, 404, 422]
    assert [author.get(path).status_code for path in ("issues/2", "pulls/3")] == [404, 404]
    assert author.read("issues/1/events") == []
    clock.now += 2
    assert (label(2), label(3), len(author.read("issues/1/events"))) == (200, 200, 1)


def test_mergeability_takes_its_time(server, author, clock):
    server.set_mergeability_delay(120)
    author.pull()
    author.read("pulls/1")
    clock.now += 119
    assert author.settled()["mergeable"] is None
    clock.now += 1
    assert author.read("pulls/1")["mergeable"]


def test_pulls_and_rules_follow_a_renamed_default_branch(server, author, git):
    server.protect(BranchRules(required_approvals=1))
    author.pull()
    with pytest.raises(UserError, match="taken"):
        server.rename_default_branch("topic")
    server.rename_default_branch("trunk")
    pull = author.settled()
    assert (pull["base"]["ref"], pull["mergeable_state"]) == ("trunk", "blocked")
    assert author.read("")["default_branch"] == "trunk"
    assert author.get("git/ref/heads/main").status_code == 404
    assert "refs/heads/trunk" in git("ls-remote", "--symref", server.clone_url, "HEAD")


def test_a_scenario_sets_the_conditions():
    given = {
        "bots": ["reviewer"],
        "private": True,
        "mergeMethods": "rebase",
        "rulesets": False,
        "checkRuns": False,
        "lag": "1m",
        "rules": {"mergeMethods": ["rebase"], "resolvedThreads": True},
    }
    with set_stage(Scenario.model_validate({"given": given}), os.environ) as stage:
        client = stage.server.client("author")
        repo = client.get("").json()
        assert (repo["private"], repo["allow_squash_merge"]) == (True, False)
        client.post("issues", json={"title": "A task"})
        paths = ("rules/branches/main", "commits/main/check-runs", "issues/1")
        assert [client.get(path).status_code for path in paths] == [403, 403, 404]
        personas = yamlfile.load(stage.home.config, MachineConfig).personas
        assert [login for login, each in personas.items() if each.bot] == ["reviewer"]
