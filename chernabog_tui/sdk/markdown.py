"""Which parts of a text GitHub shows as code. That takes a parser: a backtick may be escaped."""

import re

_MAY_HAVE_CODE = re.compile("`|~~~|\t|    ")
_CODE = ("fence", "code_block", "code_inline")


def outside_code(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """The matches that are in no code span or block."""
    matches = list(pattern.finditer(text))
    if not (matches and _MAY_HAVE_CODE.search(text)):
        return matches
    from markdown_it import MarkdownIt  # slow to import, and few texts get this far

    # Tokens don't say where they came from, so each match carries its place through the parser.
    untagged = text.replace("\x01", "\x02")
    tagged = pattern.sub(lambda match: f"{match[0]}\x01{match.start()}\x01", untagged)
    blocks = MarkdownIt().enable("table").parse(tagged)
    tokens = (token for block in blocks for token in block.children or [block])
    code = "".join(token.content for token in tokens if token.type in _CODE)
    places = set(map(int, re.findall("\x01([0-9]+)\x01", code)))
    return [match for match in matches if match.start() not in places]
