"""Finds the issues that a text's closing keywords would close, and disarms those keywords."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from chernabog_tui.github.markdown import outside_code, without_comments
from chernabog_tui.github.model import Project, Pull, same

# This pattern matches more than GitHub is known to honour. `_HONOURED_GAP` narrows it down.
_CLOSING = re.compile(
    r"""
    (?<![a-z0-9]) (?P<keyword> close[sd]? | fix(?:e[sd])? | resolve[sd]? ) (?![a-z0-9])
    (?P<gap> (?: [*_~`]* [ \t]* : )? (?: [*_~`]+ (?=\s) )? (?: \s | &nbsp; )* )
    (?P<markup> [*_~`]* )
    (?:
        (?: < | \[ [^\[\]\n]* \]\( )? https?:// (?:www\.)? (?P<host> [^\s/]{1,260} )
        / (?P<linked> [\w.-]+ / [\w.-]+ ) / (?: issues | pull ) /
      | \[? (?P<repo> [a-z0-9][\w-]{0,99} / [\w.-]{1,100} )?
        (?: \\?\# | &\#0*35; | &\#x0*23; | &num; )
      | \[? GH-
    )
    (?P<number> [0-9]{1,10} ) (?![a-z0-9])
    """,
    re.IGNORECASE | re.VERBOSE,
)
_HONOURED_GAP = re.compile(r":?[ \t]+")


@dataclass(frozen=True)
class Reference:
    """An issue that a closing keyword names."""

    number: int
    repo: str | None
    """None for the repository that the text is in."""
    host: str | None
    """The host name, if the reference is a URL."""

    def is_in(self, repo: str) -> bool:
        return self.repo is None or same(self.repo, repo)

    def __str__(self) -> str:
        if self.host:
            return f"https://{self.host}/{self.repo}/issues/{self.number}"
        return f"{self.repo or ''}#{self.number}"


def _reference(match: re.Match[str]) -> Reference:
    return Reference(int(match["number"]), match["linked"] or match["repo"], match["host"])


def _honoured(matches: list[re.Match[str]]) -> Iterator[Reference]:
    """The references of the matches that GitHub acts on."""
    for match in matches:
        if _HONOURED_GAP.fullmatch(match["gap"]) and "`" not in match["markup"]:
            yield _reference(match)


@lru_cache(maxsize=1024)  # every tick reads every open pull request's description
def in_description(text: str) -> tuple[Reference, ...]:
    """The issues that a description closes. A keyword in code or an HTML comment closes nothing."""
    if not _CLOSING.search(text):
        return ()
    return tuple(_honoured(outside_code(_CLOSING, without_comments(text))))


def closed_at_merge(pull: Pull, project: Project) -> set[int]:
    """The project's issues that GitHub closes for this pull request's title and description.

    The title counts because it becomes part of a commit message, which is not read as Markdown.
    """
    if pull.base != project.default_branch:
        return set()
    host = urlsplit(project.url).netloc
    return {
        each.number
        for each in (*_honoured(list(_CLOSING.finditer(pull.title))), *in_description(pull.body))
        if each.is_in(project.name) and same(each.host or host, host)
    }


@dataclass(frozen=True)
class OwnIssues:
    """The only issues that text written by an agent may close."""

    repo: str
    numbers: frozenset[int]

    def confine(self, text: str) -> str:
        """Disarm the closing keywords for all other issues.

        "fixes #3" becomes "fixes issue #3", which links to the issue and closes nothing. Code is
        rewritten too, because a squash can copy a description into a commit message.
        """

        reworded, copied, at = [], 0, 0
        while match := _CLOSING.search(text, at):
            # The search goes on from the gap, since the text of a link may hold another keyword.
            reference, at = _reference(match), match.end("gap")
            if not (reference.is_in(self.repo) and reference.number in self.numbers):
                reworded += [text[copied:at], "issue " if text[at - 1].isspace() else " issue "]
                copied = at
        return "".join([*reworded, text[copied:]])
