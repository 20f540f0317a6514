"""A command to run, and how it ended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class CommandSpec:
    """A program to run to its end. The workspace that runs it supplies the folder."""

    argv: Sequence[str]
    env: Mapping[str, str]
    """The program's whole environment."""
    timeout: float
    stdin: str = ""


@dataclass(frozen=True)
class Exit:
    """How a program ended."""

    code: int
    """The exit code, or the negated number of the signal that ended the program."""
    tail: str
    """The end of stdout and stderr together."""
    last_line: str
    """The whole of the last line of stdout that isn't blank."""
    timed_out: bool
