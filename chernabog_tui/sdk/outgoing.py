"""Text on its way to GitHub."""

import re

from chernabog_tui.text import clean, marker, one_line

MAX_BODY = 60_000
MAX_TITLE = 250

_MENTION = re.compile(
    r"(?P<code>^```[^`\n]*\n.*?^```|`[^`\n]+`)|(?<![A-Za-z0-9])@(?=\w)", re.DOTALL | re.MULTILINE
)


def quiet(text: str) -> str:
    """The text with a word joiner after each `@` outside code, so that it pings nobody."""
    return _MENTION.sub(lambda match: match["code"] or "@\u2060", clean(text))


def title(text: str) -> str:
    return quiet(one_line(text))[:MAX_TITLE]


def body(text: str, nonce: str | None = None, *, limit: int = MAX_BODY) -> str:
    text = quiet(text).strip()
    if len(text) > limit:
        text = f"{text[:limit]}\n\n(Cut at {limit:,} characters.)"
    return f"{text}\n\n{marker(nonce)}" if nonce else text
