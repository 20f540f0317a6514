"""Where each login's token comes from."""

import pytest

from chernabog_tui.clock import RetryPolicy
from chernabog_tui.errors import UserError


@pytest.fixture
def with_gh(server, tmp_path):
    """A `gh` that is logged in to the local server as `maintainer` and as `reviewer`."""
    host = server.api_url.removeprefix("http://")
    (tmp_path / "gh").write_text(
        '#!/bin/sh\ncase "$*" in\n'
        f'"auth token --hostname={host}") echo {server.tokens["maintainer"]};;\n'
        f'"auth token --hostname={host} --user=reviewer") echo {server.tokens["reviewer"]};;\n'
        "*) echo no such login; exit 1;;\nesac\n"
    )
    (tmp_path / "gh").chmod(0o755)
    return {"PATH": str(tmp_path)}


async def test_gh_comes_before_the_usual_variables(server, personas_with, with_gh):
    async with personas_with(with_gh | {"GH_TOKEN": server.tokens["author"]}) as personas:
        found = [(await personas.get(login)).user.login for login in (None, "reviewer", "Author")]
    assert found == ["maintainer", "reviewer", "author"]


async def test_gh_token_comes_before_github_token(server, personas_with):
    environ = {"GH_TOKEN": f"{server.tokens['author']}\r\n", "GITHUB_TOKEN": "other"}
    async with personas_with(environ) as personas:
        assert (await personas.get(None)).user.login == "author"


async def test_a_named_variable_is_the_only_place_looked_in(personas_with, with_gh):
    async with personas_with(with_gh, {"Reviewer": {"tokenEnv": "THEIRS"}}) as personas:
        with pytest.raises(UserError, match="THEIRS is not set"):
            await personas.get("reviewer")


async def test_someone_elses_token_is_refused(server, personas_with):
    async with personas_with({"GITHUB_TOKEN": server.tokens["author"]}) as personas:
        with pytest.raises(UserError, match="GITHUB_TOKEN is author's, not reviewer's"):
            await personas.get("reviewer")


@pytest.mark.parametrize("token", ["secret\nmore", "Bearer secret", "“secret”"])
async def test_a_badly_pasted_token_is_named_and_not_shown(personas_with, token):
    async with personas_with({"GH_TOKEN": token}) as personas:
        with pytest.raises(UserError, match="Set it to the token alone") as caught:
            await personas.get(None, retry=RetryPolicy.FAIL_FAST)
    assert "secret" not in str(caught.value)
