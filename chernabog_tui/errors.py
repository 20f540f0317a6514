"""`UserError`, the exception whose message is written for the user, and helpers for messages."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """A problem that the user can fix. The message gives the cause and then the fix."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice, or all of them when none is near."""
    known = sorted(choices)
    if nearest := get_close_matches(word, known, n=1):
        return f"Did you mean `{nearest[0]}`?"
    return f"Choose from: {', '.join(known)}." if known else "There are none."


def describe(error: BaseException) -> str:
    """Describe an exception from the user's code in one line, without a traceback."""
    return f"{type(error).__name__}: {error}".removesuffix(": ")
