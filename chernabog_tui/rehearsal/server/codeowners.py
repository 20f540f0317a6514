"""Finds the owners of the files that a pull request changes, from CODEOWNERS on its base."""

import re

from chernabog_tui.rehearsal.server.bare_repo import Bare
from chernabog_tui.rehearsal.server.records import PullRecord
from chernabog_tui.rehearsal.server.site import TEAMS, USERS, Reviewer

_PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def owners_by_file(bare: Bare, pull: PullRecord, organization: str) -> list[list[Reviewer]]:
    """The owners of each changed file that has any, without the author."""
    texts = (bare.file(pull.base_sha, path) for path in _PATHS)
    if not (text := next((text for text in texts if text is not None), None)):
        return []
    known: dict[str, Reviewer] = {
        **{f"@{login}": user for login, user in USERS.items() if user.can_write},
        **{f"@{organization}/{slug}".lower(): team for slug, team in TEAMS.items()},
    }
    found = []
    for file in bare.diff(*pull.span):
        named = [known[name] for name in names_for(text, file.path) if name in known]
        if owners := [owner for owner in named if owner != pull.user]:
            found.append(owners)
    return found


def names_for(text: str, path: str) -> list[str]:
    """The names, in lower case, on the last line whose pattern matches the path."""
    for line in reversed(text.splitlines()):
        words = line.partition("#")[0].split()
        if words and re.fullmatch(_regex(words[0]), path):
            return [name.lower() for name in words[1:]]
    return []


def _regex(pattern: str) -> str:
    start = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    parts = re.findall(r"\*\*/|\*\*|.", pattern.strip("/"))
    middle = "".join(_WILDCARDS.get(part, re.escape(part)) for part in parts)
    if pattern.endswith("/"):
        return f"{start}{middle}/.*"
    # Unlike in a .gitignore, `docs/*` doesn't match the subfolders of docs.
    return start + middle + ("" if pattern.endswith("/*") else "(?:/.*)?")
