"""The allow-list for the environment of gates, stages and agents."""

import pytest

from chernabog_tui.sandbox.environment import allowed


def test_only_listed_variables_pass():
    listed = {"PATH": "/bin", "LC_ALL": "C", "https_proxy": "proxy", "CARGO_HOME": "/cargo"}
    others = {"ANTHROPIC_API_KEY": "key", "DATABASE_URL": "url", "VIRTUAL_ENV": "/venv"}
    assert allowed(listed | others) == listed


def test_more_can_be_named_or_matched():
    environ = {"DATABASE_URL": "url", "APP_MODE": "test", "OTHER": "no"}
    assert list(allowed(environ, also=["DATABASE_URL", "APP_*"])) == ["DATABASE_URL", "APP_MODE"]


@pytest.mark.parametrize(
    "name",
    [
        "GH_TOKEN",
        "GITHUB_TOKEN",
        "GH_ENTERPRISE_TOKEN",
        "GITHUB_ENTERPRISE_TOKEN",
        "HOMEBREW_GITHUB_API_TOKEN",
        "SSH_AUTH_SOCK",
        "BOB_TOKEN",
    ],
)
def test_no_way_into_github_passes_even_when_asked_for(name):
    assert allowed({name: "secret"}, also=[name, "*"], never=["BOB_TOKEN"]) == {}
