"""Splits a shell line into its commands, and recognizes the commands that only read.

The patterns accept a small subset of the shell's syntax, and a person is asked about the rest.
tree-sitter-bash is no safe replacement: it reads `{a,b}` as plain text, and splits a word at a line
continuation, where the shell joins it.
"""

import re
import shlex
from collections.abc import Sequence

_REDIRECTION = r"\d*[<>]+&?\s*[^\s;&|()]+"
_WORD = r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>])+"""
_TOKEN = re.compile(rf"{_REDIRECTION}|(?P<word>{_WORD})|(?P<operator>[;&|()\n])", re.DOTALL)
_PLAIN = re.compile(
    r"""(?:
        '[^']*' | "(?:\\.|[^"\\$`])*" | \\[^\n]
        | >\s*/dev/null(?![^\s;&|]) | >&[12](?![^\s;&|])
        | [^'"\\$`<>(){}\#]
    )*+""",
    re.DOTALL | re.VERBOSE,
)

_GIT_READS = (
    "blame cat-file diff grep log ls-files ls-tree merge-base rev-list rev-parse show status"
)
_READS = "cat cd cut diff echo find grep head ls nl pwd rg tail true wc"
_UNSAFE_OPTIONS = {  # the options with which these write, or run another program
    "git": r"--ou|--op|--ext|-[^-]*O",
    "rg": r"--pre|--hostname-bin",
    "find": r"-exec|-ok|-delete|-fprint|-fls",
}


def parts(line: str) -> list[str]:
    """The simple commands in a line, without their redirections. Each is judged separately."""
    found: list[list[str]] = [[]]
    for token in _TOKEN.finditer(line):
        if token["word"]:
            found[-1].append(token["word"])
        elif token["operator"]:
            found.append([])
    return [" ".join(each) for each in found if each]


def is_plain(line: str) -> bool:
    """Whether `parts` describes the line fully: it has no substitution and redirects to no file."""
    return _PLAIN.fullmatch(line) is not None


def words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        return command.split()


def only_reads(words: Sequence[str]) -> bool:
    """Whether the command is known to write nothing and to run no other program."""
    match words:
        case ["sed", "-n", script, *files]:
            return bool(re.fullmatch(r"[\d,$]+p", script)) and not any(f[:1] == "-" for f in files)
        case ["git", "--no-pager", *rest]:
            return only_reads(["git", *rest])
        case ["git", verb, *_] if verb in _GIT_READS.split():
            pass
        case ["cd"] | ["cd", "-"]:
            return False
        case [program, *_] if program in _READS.split():
            pass
        case _:
            return False
    unsafe = _UNSAFE_OPTIONS.get(words[0])
    return not (unsafe and any(re.match(unsafe, word) for word in words))
