"""Telling which repo a person's checkout is."""

import pytest

from chernabog_tui.errors import UserError
from chernabog_tui.git.checkout import Checkout, find_checkout
from chernabog_tui.git.runner import Git


@pytest.mark.parametrize(
    ("origin", "repo"),
    [
        ("https://github.com/acme/app", "acme/app"),
        ("https://github.com/acme/app.js.git/", "acme/app.js"),
        ("https://me:secret@ghe.example.com:8443/acme/app.git", "acme/app"),
        ("git@github.com:acme/app.git", "acme/app"),
        ("work:acme/app", "acme/app"),
        ("ssh://git@ssh.github.com:443/acme/app.git", "acme/app"),
        ("/srv/acme/app.git", None),
        ("file:///acme/app", None),
        ("../app", None),
        ("https://example.com/app.git", None),
        (None, None),
    ],
)
def test_the_repo_is_read_from_origin(tmp_path, origin, repo):
    root = tmp_path / "my clöne"
    (root / "src").mkdir(parents=True)
    Git(root)("init")
    if origin:
        Git(root)("remote", "add", "origin", origin)
    assert find_checkout(root / "src") == Checkout(root, repo)


def test_a_folder_outside_any_repo_is_refused(tmp_path):
    with pytest.raises(UserError, match="not in a git repository"):
        find_checkout(tmp_path)
