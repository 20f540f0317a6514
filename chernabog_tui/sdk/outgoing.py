"""Text on its way to GitHub."""

import re
from itertools import pairwise

from chernabog_tui.sdk.markdown import outside_code
from chernabog_tui.text import clean, marker, one_line

MAX_BODY = 60_000
MAX_TITLE = 250

_MENTION = re.compile(r"(?<![A-Z0-9])(?:@|&#0*64;|&#x0*40;|&commat;)(?=[\w&])", re.IGNORECASE)


def quiet(text: str) -> str:
    """The text with a word joiner after each `@` outside code, so that it pings nobody."""
    text = clean(text)
    cuts = [0, *(match.end() for match in outside_code(_MENTION, text)), len(text)]
    return "\u2060".join(text[start:end] for start, end in pairwise(cuts))


def title(text: str) -> str:
    return quiet(one_line(text))[:MAX_TITLE]


def body(text: str, nonce: str | None = None, *, limit: int = MAX_BODY) -> str:
    text = quiet(text).strip()
    if len(text) > limit:
        # Quieted again, since the cut may fall inside a code span.
        text = f"{quiet(text[:limit])}\n\n(Cut at {limit:,} characters.)"
    return f"{text}\n\n{marker(nonce)}" if nonce else text
