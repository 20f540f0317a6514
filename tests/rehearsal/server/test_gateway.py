"""Tokens, ETags, pages, rate limits, faults and the request log."""

import httpx
import pytest

from chernabog_tui.config.yamlfile import parse
from chernabog_tui.rehearsal.server import Fault, RequestRecord


@pytest.mark.parametrize("header", ["", "Bearer wrong"])
def test_a_missing_or_wrong_token_is_401(author, header):
    assert author.get("issues", headers={"authorization": header}).status_code == 401


def test_a_revoked_token_fails_until_it_is_restored(server, author, reviewer):
    server.revoke("author")
    assert author.get("issues").json()["message"] == "Bad credentials"
    assert reviewer.get("issues").is_success
    server.restore("author")
    assert author.read(f"{server.api_url}/user")["login"] == "author"


@pytest.mark.parametrize("path", ["nothing", "issues/9", "issues/x", "../other/issues"])
def test_what_does_not_exist_is_404(author, path):
    response = author.get(path)
    assert (response.status_code, response.json()["message"]) == (404, "Not Found")


def test_a_body_that_is_not_json_is_400(author):
    assert author.post("labels", content=b"{").status_code == 400


def test_an_unchanged_answer_is_a_free_304(server, author):
    first = author.get("issues")
    tag = {"if-none-match": first.headers["etag"]}
    again = author.get("issues", headers=tag)
    assert (again.status_code, again.content) == (304, b"")
    assert (
        first.headers["x-ratelimit-remaining"] == again.headers["x-ratelimit-remaining"] == "4999"
    )
    author.issue()
    assert author.get("issues", headers=tag).headers["x-ratelimit-used"] == "3"
    assert [(r.status, r.counted) for r in server.requests] == [
        (200, True),
        (304, False),
        (201, True),
        (200, True),
    ]


def test_the_log_names_who_asked_for_what(server, reviewer):
    reviewer.read("issues", state="all")
    path = "/repos/acme/app/issues"
    assert server.requests == [RequestRecord("reviewer", "GET", path, 200, True, "state=all")]


def test_pages_hold_30_by_default_and_100_at_most(server):
    client = server.client("author")
    for _ in range(101):
        client.post("issues", json={"title": "A task"})
    assert len(client.get("issues").json()) == 30
    first = client.get("issues", params={"per_page": 500, "direction": "asc"})
    last = client.get(first.links["next"]["url"])
    assert [issue["number"] for issue in first.json() + last.json()] == list(range(1, 102))
    assert (len(first.json()), set(last.links)) == (100, {"prev", "first"})


def test_the_date_is_the_servers_clock(author):
    assert author.get("issues").headers["date"] == "Fri, 15 Jan 2027 08:00:00 GMT"


@pytest.mark.parametrize("status", [403, 429])
def test_a_spent_limit_refuses_one_login_until_its_reset(server, author, reviewer, clock, status):
    server.set_rate_limit(remaining=1, reset_in=27 * 60, status=status, login="author")
    assert author.get("issues").headers["x-ratelimit-remaining"] == "0"
    refused = author.post("issues", json={"title": "A task"})
    assert (refused.status_code, "retry-after" in refused.headers) == (status, False)
    assert int(refused.headers["x-ratelimit-reset"]) == int(clock.now) + 27 * 60
    assert author.read(f"{server.api_url}/rate_limit")["rate"]["remaining"] == 0
    assert reviewer.read("issues") == []
    clock.now += 27 * 60
    assert author.get("issues").headers["x-ratelimit-remaining"] == "4999"


@pytest.mark.parametrize("status", [403, 429])
def test_too_many_writes_meet_the_secondary_limit(server, author, clock, status):
    server.set_rate_limit(writes_per_minute=1, status=status)
    author.issue()
    clock.now += 20
    refused = author.post("issues", json={"title": "Too soon"})
    assert (refused.status_code, refused.headers["retry-after"]) == (status, "40")
    assert "secondary rate limit" in refused.json()["message"]
    assert len(author.read("issues")) == 1
    clock.now += 40
    assert author.issue()["number"] == 2


@pytest.mark.parametrize("stored", [False, True])
def test_a_fault_answers_502_before_or_after_the_write(server, author, stored):
    server.add_fault(Fault(method="post", path="*/issues", stored=stored))
    assert author.get("issues").is_success
    assert author.post("labels", json={"name": "bug"}).is_success
    assert author.post("issues", json={"title": "A task"}).status_code == 502
    assert author.issue()["number"] == 1 + stored


@pytest.mark.parametrize("stored", [False, True])
def test_a_fault_drops_the_connection_before_or_after_the_write(server, author, stored, caplog):
    server.add_fault(Fault(drop=True, stored=stored))
    with pytest.raises(httpx.TransportError):
        author.issue()
    assert len(author.read("issues")) == stored
    assert server.requests[0].status is None
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


def test_a_lasting_fault_ends_when_cleared(server, author):
    server.add_fault(Fault(status=429, retry_after=7, times=None))
    assert [author.get("issues").headers["retry-after"] for _ in range(3)] == ["7"] * 3
    server.clear_faults()
    assert author.get("issues").is_success


def test_a_plain_403_is_no_rate_limit(server, author):
    server.add_fault(Fault(path="*/check-runs", status=403))
    response = author.get("commits/main/check-runs")
    assert "not accessible" in response.json()["message"]
    assert response.headers["x-ratelimit-remaining"] != "0"


def test_a_fault_with_a_rate_strikes_the_same_requests_every_time(server, author):
    def statuses():
        server.clear_faults()
        server.add_fault(Fault(times=None, rate=0.5))
        return [author.get("labels").status_code for _ in range(12)]

    first = statuses()
    assert set(first) == {200, 502}
    assert statuses() == first


def test_a_fault_is_read_from_yaml():
    assert parse("{status: 403, retryAfter: 5}", Fault, "x") == Fault(status=403, retry_after=5)
