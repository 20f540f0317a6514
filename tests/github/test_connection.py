"""Conditional reads, pages, rate limits, and writes that are never sent twice."""

import asyncio
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from chernabog_tui.errors import UserError
from chernabog_tui.github.connection import (
    Connection,
    GitHubError,
    UnavailableError,
    UncertainError,
)
from chernabog_tui.github.repository import Repository
from chernabog_tui.rehearsal.server import Fault


@contextmanager
def answering(body, status=200, **headers):
    """A loopback server that gives every request the same answer."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


async def until(condition):
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(0.01)


def statuses(server):
    return [request.status for request in server.requests]


async def test_an_unchanged_answer_costs_no_quota(server, github):
    assert await github.project() == await github.project()
    assert [(r.status, r.counted) for r in server.requests] == [(200, True), (304, False)]


async def test_a_full_last_page_may_gain_a_next(github, post):
    for number in range(len(await github.label_names()), 100):
        post("labels", name=f"label-{number:03}")
    assert len(await github.label_names()) == 100
    post("labels", name="zzz")
    assert len(await github.label_names()) == len(await github.label_names()) == 101


async def test_the_token_follows_no_link_to_another_server(server, personas_with):
    with answering("[]", Link=f'<{server.api_url}/user>; rel="next"') as url:
        async with personas_with({}, api_url=url) as personas:
            connection = await Connection.open(personas.gateway, "secret", "the token")
            with pytest.raises(UserError, match="the token must not go"):
                await connection.every("/things", dict)
    assert server.requests == []


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("<html>", 200, "Check `github.apiUrl`"),
        ('{"hello": 1}', 200, "Check `github.apiUrl`"),
        ('["no"]', 404, "404: Not Found"),
    ],
)
async def test_a_server_that_is_not_github_gets_a_message(personas_with, body, status, message):
    with answering(body, status) as url:
        async with personas_with({"GH_TOKEN": "secret"}, api_url=url) as personas:
            with pytest.raises(UserError, match=message):
                await personas.get(None, patient=False)


async def test_a_spent_limit_pauses_every_persona_until_its_reset(server, github, personas, clock):
    other = Repository((await personas.get("reviewer")).connection, server.repo)
    server.set_rate_limit(remaining=0, reset_in=1800, login="author")
    server.requests.clear()
    first = asyncio.create_task(github.project())
    await until(lambda: personas.gateway.paused)
    second = asyncio.create_task(other.project())
    with pytest.raises(UnavailableError, match="rate limit"):
        await other.hasty().project()
    await asyncio.sleep(0)
    assert (statuses(server), personas.gateway.paused_until) == ([403], clock.now + 1801)
    clock.now += 1801
    await asyncio.gather(first, second)
    assert (statuses(server), personas.gateway.trouble) == ([403, 200, 200], "")


@pytest.mark.parametrize(
    ("fault", "wait"), [(Fault(status=403, retry_after=7), 7), (Fault(status=429), 60)]
)
async def test_a_secondary_limit_is_obeyed(server, github, personas, clock, fault, wait):
    server.add_fault(fault)
    with pytest.raises(UnavailableError, match=f"in {wait} s"):
        await github.hasty().project()
    assert personas.gateway.paused_until == clock.now + wait


async def test_writes_in_the_queue_stay_there_when_one_meets_a_limit(server, github, personas):
    server.add_fault(Fault(status=429))
    writes = (github.hasty().create_issue("A", "") for _ in range(3))
    outcomes = await asyncio.gather(*writes, return_exceptions=True)
    assert [type(outcome) for outcome in outcomes] == [UnavailableError] * 3
    assert statuses(server) == [429]


async def test_a_read_is_tried_again_after_a_502(server, github):
    server.add_fault(Fault())
    assert (await github.project()).name == server.repo
    assert statuses(server) == [502, 200]


async def test_a_read_is_tried_again_after_a_dropped_connection(server, github, personas, clock):
    server.add_fault(Fault(drop=True))
    read = asyncio.create_task(github.project())
    await until(lambda: personas.gateway.paused)
    clock.now += 1
    assert (await read).name == server.repo


@pytest.mark.parametrize("drop", [False, True])
async def test_a_write_that_may_be_stored_is_not_sent_again(server, github, drop):
    server.add_fault(Fault(stored=True, drop=drop))
    with pytest.raises(UncertainError):
        await github.create_issue("Once", "")
    assert [issue.title for issue in await github.newest_issues_by("author")] == ["Once"]


async def test_a_write_that_is_harmless_twice_is_sent_again(server, github, post):
    post("issues", title="A")
    server.add_fault(Fault())
    await github.add_labels(1, "bug")
    assert (await github.issue(1)).labels == ("bug",)


@pytest.mark.parametrize("name", ["c#", "c/d", "c?", "c 100%", "cé"])
async def test_a_label_is_removed_by_its_whole_name(github, post, name):
    post("issues", title="A", labels=["c", name])
    await github.remove_label(1, name)
    assert (await github.issue(1)).labels == ("c",)


async def test_a_label_is_no_way_out_of_its_path(server, github):
    with pytest.raises(UserError, match="can't be a name"):
        await github.remove_label(1, "..")
    assert server.requests == []


async def test_a_refusal_says_which_token_and_never_shows_it(server, github, personas):
    server.revoke("author")
    with pytest.raises(GitHubError, match=r"401: Bad credentials\. Renew the token in") as caught:
        await github.project()
    assert server.tokens["author"] not in f"{caught.value} {await personas.get('author')}"


async def test_a_403_is_remembered_by_name_for_one_token_and_repo_for_a_day(
    server, github, personas, clock
):
    async def sends(connection, path, refusal="rules"):
        before = len(server.requests)
        with pytest.raises(GitHubError, match="403"):
            await connection.every(path, dict, refusal=refusal)
        return len(server.requests) > before

    ours, theirs = github.connection, (await personas.get("reviewer")).connection
    server.add_fault(Fault(path="*/rules/*", status=403, times=None))
    rules = f"{github.path}/rules/branches"
    assert await sends(ours, f"{rules}/main")
    assert not await sends(ours.hasty(), f"{rules}/other")
    assert await sends(ours, f"{rules}/main", refusal=None)
    assert await sends(ours, "/repos/acme/other/rules/branches/main")
    assert await sends(theirs, f"{rules}/main")
    clock.now += 24 * 3600
    assert await sends(ours, f"{rules}/main")
    personas.forget_refusals()
    assert await sends(ours, f"{rules}/main")


async def test_a_rate_limit_is_not_remembered_as_a_refusal(server, github, clock):
    server.add_fault(Fault(status=403, retry_after=7))
    with pytest.raises(UnavailableError):
        await github.connection.hasty().get(github.path, dict, refusal="repo")
    clock.now += 7
    assert await github.connection.get(github.path, dict, refusal="repo")
