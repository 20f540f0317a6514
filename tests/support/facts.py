"""Facts made by hand, for decisions that need no server."""

from chernabog_tui.github.model import Issue, Pull

_ITEM = {
    "title": "Title",
    "body": "",
    "author": "bot",
    "labels": (),
    "url": "",
    "is_open": True,
    "updated_at": 0,
}
_PULL = {
    "head": "new",
    "branch": "auto/issue-1",
    "base": "main",
    "from_fork": False,
    "draft": False,
    "merged": False,
    "mergeable_state": "clean",
    "requested": (),
}


def an_issue(number=1, **fields):
    return Issue(number=number, **_ITEM | fields)


def a_pull(number=2, **fields):
    return Pull(number=number, **_ITEM | _PULL | fields)
