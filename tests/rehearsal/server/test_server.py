"""Making, sharing and closing a server."""

import subprocess

import httpx
import pytest

from chernabog_tui.errors import UserError


def test_a_repo_starts_with_one_commit_and_a_readme(serve, git):
    git("clone", serve().clone_url, ".")
    assert (git("rev-list", "--count", "main"), git("ls-files")) == ("1", "README.md")


def test_files_arrive_as_given_and_scripts_can_run(serve, git, tmp_path):
    files = {'a b/"é".txt': "naïve", "run": "#!/bin/sh\necho ran\n"}
    git("clone", serve(files=files, default_branch="trunk").clone_url, ".")
    assert git("branch", "--show-current") == "trunk"
    assert (tmp_path / 'a b/"é".txt').read_text("utf-8") == "naïve"
    assert subprocess.check_output([tmp_path / "run"]) == b"ran\n"


@pytest.mark.parametrize(("asked", "branch"), [(None, "develop"), ("trunk", "trunk")])
def test_a_source_is_copied_with_its_history(serve, git, tmp_path, asked, branch):
    git("init", "-b", "develop")
    for message in ("One", "Two"):
        git("commit", "--allow-empty", "-m", message)
    server = serve(source=tmp_path, default_branch=asked)
    assert server.client("author").get("").json()["default_branch"] == branch
    assert git("-C", server.bare, "rev-list", branch) == git("rev-list", "HEAD")


def test_files_go_on_top_of_a_source(serve, git, tmp_path):
    git("init")
    git("commit", "--allow-empty", "-m", "One")
    server = serve(source=tmp_path, files={"added": "x"})
    assert git("-C", server.bare, "rev-parse", "HEAD^") == git("rev-parse", "HEAD")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"repo": "../app"}, "owner/name"),
        ({"default_branch": "a..b"}, "not a valid branch name"),
        ({"files": {"../up": "x"}}, "not a path in a repo"),
    ],
)
def test_bad_arguments_say_what_is_wrong(serve, given, message):
    with pytest.raises(UserError, match=message):
        serve(**given)


def test_a_source_must_be_a_repo_with_a_commit(serve, git, tmp_path):
    with pytest.raises(UserError, match="not a git repository"):
        serve(source=tmp_path)
    git("init")
    with pytest.raises(UserError, match="with a commit"):
        serve(source=tmp_path)


def test_a_misspelt_login_gets_a_suggestion(server):
    with pytest.raises(UserError, match="Did you mean `reviewer`"):
        server.client("reviwer")


def test_permissions_follow_the_login(server, author, outsider):
    answers = {x: author.read(f"collaborators/{x}/permission") for x in server.tokens}
    assert {x: (each["permission"], each["role_name"]) for x, each in answers.items()} == {
        "maintainer": ("admin", "admin"),
        "author": ("write", "write"),
        "reviewer": ("write", "write"),
        "outsider": ("read", "read"),
        "colleague": ("write", "write"),
        "keeper": ("write", "maintain"),
        "lintbot[bot]": ("none", ""),
    }
    assert [person.read("")["permissions"]["push"] for person in (author, outsider)] == [
        True,
        False,
    ]
    assert author.get("collaborators/nobody/permission").status_code == 404


def test_a_second_repo_has_its_own_issues_and_files(server, author, git):
    git("clone", server.add_repo("acme/site", files={"index.html": "Hi"}), ".")
    author.issue()
    assert git("ls-files") == "index.html"
    assert server.client("author", repo="acme/site").get("issues").json() == []
    with pytest.raises(UserError, match="already exists"):
        server.add_repo("acme/site")


def test_closing_one_server_leaves_another_running(server, author, serve):
    other = serve()
    client = other.client("author")
    assert client.get("issues").is_success
    other.close()
    with pytest.raises(httpx.ConnectError):
        client.get("issues")
    assert author.read("issues") == []


def test_polling_starts_no_git_while_nothing_changes(author, monkeypatch):
    head = author.pull()["head"]["sha"]
    paths = ["issues", "git/ref/heads/main", "git/matching-refs/chernabog/", "pulls", "pulls/1"]
    paths += ["pulls/1/files", f"commits/{head}/check-runs", f"commits/{head}/status"]
    for path in paths:
        author.read(path)
    monkeypatch.delattr(subprocess, "Popen")
    assert {author.get(path).status_code for path in paths} == {200}


def test_an_app_comments_reviews_and_reports_but_is_no_user(server, author, bot):
    head = author.pull()["head"]["sha"]
    assert bot.send("POST", "issues/1/comments", body="Hello")["user"]["type"] == "Bot"
    assert bot.review("COMMENT", body="Tidy").json()["author_association"] == "NONE"
    bot.send("POST", f"statuses/{head}", state="success")
    assert bot.put("pulls/1/merge").status_code == 403
    token = {"authorization": f"Bearer {server.app_token}"}
    refused = author.get(f"{server.api_url}/user", headers=token)
    assert refused.status_code == 403
    assert refused.json()["message"] == "Resource not accessible by integration"
