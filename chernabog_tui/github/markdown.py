"""Works out which parts of a Markdown text GitHub shows, and which it shows as code.

This needs a real parser, because a backtick may be escaped.
"""

import re
from functools import cache
from html.parser import HTMLParser
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_MAY_HAVE_CODE = re.compile("`|~~~|\t|    ")
_CODE = ("fence", "code_block", "code_inline")
_COMMENT = re.compile(r"<!--(?!-?>)")
_HTML = re.compile(r"<(?=[A-Za-z/!?])")
_NEXT_PARAGRAPH = "\x01"
_ENCLOSING_TAGS = re.compile(
    "a|audio|blockquote|code|d[lt]|del|details|dialog|div|h[1-6]|iframe|math|no(embed|frames|script)"
    "|object|[ou]l|plaintext|pre|r[pt]|ruby|s|script|select|span|strike|style|su[bp]|summary|svg"
    "|table|template|textarea|title|video|xmp"
)
"""The elements that hide or disguise the text after them if they are left open."""


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import, and few texts need it

    return MarkdownIt().enable("table")


def outside_code(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """The pattern's matches that are outside code spans and code blocks."""
    matches = list(pattern.finditer(text))
    if not (matches and _MAY_HAVE_CODE.search(text)):
        return matches
    # Tokens have no source position, so tag each match with its offset before parsing.
    untagged = text.replace("\x01", "\x02")
    tagged = pattern.sub(lambda match: f"{match[0]}\x01{match.start()}\x01", untagged)
    tokens = (token for block in _parser().parse(tagged) for token in block.children or [block])
    code = "".join(token.content for token in tokens if token.type in _CODE)
    places = set(map(int, re.findall("\x01([0-9]+)\x01", code)))
    return [match for match in matches if match.start() not in places]


def without_comments(text: str) -> str:
    """The text without its HTML comments. An unclosed comment runs to the end."""
    shown, at = [], 0
    for comment in outside_code(_COMMENT, text):
        if comment.start() >= at:
            shown.append(text[at : comment.start()])
            end = text.find("-->", comment.end())
            at = len(text) if end < 0 else end + len("-->")
    return "".join([*shown, text[at:]])


def with_joiners(text: str, matches: list[re.Match[str]]) -> str:
    """The text with an invisible word joiner after each match, so that GitHub ignores the match."""
    cuts = [0, *(match.end() for match in matches), len(text)]
    return "\u2060".join(text[start:end] for start, end in pairwise(cuts))


def self_contained(text: str) -> str:
    """The text with nothing left open, so that a paragraph after it shows as a paragraph.

    An open code fence is closed. If HTML is left open, the text's HTML is shown as it was typed.
    """
    closed = _with_fence_closed(text)
    if not _leaves_html_open(closed):
        return closed
    # The tags that `outside_code` inserts would break the HTML. So disable all HTML first, and
    # then restore the part that is inside code.
    plain = _HTML.sub("<\u2060", text)
    bare = {match.start() for match in outside_code(re.compile("<\u2060"), plain)}
    restored = re.sub("<\u2060", lambda m: m[0] if m.start() in bare else "<", plain)
    closed = _with_fence_closed(restored)
    return _with_fence_closed(plain) if _leaves_html_open(closed) else closed


def _with_fence_closed(text: str) -> str:
    if "```" not in text and "~~~" not in text:
        return text
    last = _parser().parse(f"{text}\n\n{_NEXT_PARAGRAPH}")[-1]
    return f"{text}\n{last.markup}" if last.type == "fence" else text


def _leaves_html_open(text: str) -> bool:
    if not _HTML.search(text):
        return False
    tracker = _OpenElementTracker()
    try:
        tracker.feed(_parser().render(f"{text}\n\n{_NEXT_PARAGRAPH}"))
    except AssertionError:  # HTMLParser raises this for a malformed `<![`
        return True
    return not tracker.all_closed


class _OpenElementTracker(HTMLParser):
    """Tracks the open HTML elements, up to the marker paragraph that follows a text."""

    def __init__(self) -> None:
        super().__init__()
        self.all_closed = False
        self._open: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if _ENCLOSING_TAGS.fullmatch(tag):
            self._open.append(tag)

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        """Treat `<details/>` as a start tag, as a browser does."""
        self.handle_starttag(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        if self._open[-1:] == [tag]:
            self._open.pop()

    def handle_data(self, data: str) -> None:
        if data == _NEXT_PARAGRAPH:
            self.all_closed = not self._open and self.get_starttag_text() == "<p>"
