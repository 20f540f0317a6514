"""A server with a clock to turn, and people whose every answer is held to GitHub's shapes."""

import os
import subprocess
import time
from contextlib import ExitStack

import pytest

from chernabog_tui.rehearsal.server import GitHubServer
from tests.support.graphql import check_query
from tests.support.openapi import check_shape


class Clock:
    now = 1_800_000_000.25

    def __call__(self):
        return self.now


class Person:
    """An httpx client, with short ways to do what most tests begin with."""

    def __init__(self, server, login):
        self.server, self.login = server, login
        self.client = server.client(login)
        self.client.event_hooks = {"response": [check_shape]}

    def __getattr__(self, name):
        return getattr(self.client, name)

    def read(self, path, **params):
        return self.get(path, params=params).raise_for_status().json()

    def send(self, method, path, /, **body):
        return self.request(method, path, json=body).raise_for_status().json()

    def issue(self, title="A task", **fields):
        return self.send("POST", "issues", title=title, **fields)

    def commit(self, branch, files, *message, **options):
        return self.server.commit(self.login, branch, files, *message, **options)

    def pull(self, branch="topic", files=None, base="main", **fields):
        self.commit(branch, files or {f"{branch}.txt": "new\n"}, start=base)
        return self.send("POST", "pulls", title="A change", head=branch, base=base, **fields)

    def settled(self, number=1):
        """A pull request once its mergeability is known."""
        self.read(f"pulls/{number}")
        return self.read(f"pulls/{number}")

    def review(self, event, **fields):
        return self.post("pulls/1/reviews", json={"event": event, **fields})

    def graphql(self, query, **variables):
        check_query(query)
        return self.send("POST", f"{self.server.api_url}/graphql", query=query, variables=variables)

    def tip(self, branch):
        return self.read(f"git/ref/heads/{branch}")["object"]["sha"]

    def checks(self, ref):
        return self.read(f"commits/{ref}/check-runs")["check_runs"]


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def options():
    """The server's arguments. A module or a test overrides this."""
    return {"files": {"lines.txt": "".join(f"line {n}\n" for n in range(1, 31))}}


@pytest.fixture
def serve(tmp_path_factory, clock):
    with ExitStack() as servers:
        yield lambda **options: servers.enter_context(
            GitHubServer(tmp_path_factory.mktemp("github"), clock=clock, **options)
        )


@pytest.fixture
def server(serve, options):
    return serve(**options)


@pytest.fixture
def maintainer(server):
    return Person(server, "maintainer")


@pytest.fixture
def author(server):
    return Person(server, "author")


@pytest.fixture
def reviewer(server):
    return Person(server, "reviewer")


@pytest.fixture
def outsider(server):
    return Person(server, "outsider")


@pytest.fixture
def colleague(server):
    return Person(server, "colleague")


@pytest.fixture
def bot(server):
    return Person(server, "lintbot[bot]")


@pytest.fixture
def git(tmp_path):
    """Run git in the test's own folder."""

    def run(*args, check=True):
        env = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
        done = subprocess.run(["git", *args], cwd=tmp_path, env=env, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout.strip() if check else done

    return run


@pytest.fixture
def until():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            assert time.monotonic() < deadline, "the condition never held"
            time.sleep(0.01)
        return result

    return wait
