"""Syntax highlighting for diffs. A passage is lexed only when one of its lines is drawn."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import Any

from pygments import lexers
from rich.style import Style

from chernabog_tui.ui.core.text_renderer import TextRenderer

_LONGEST_COLOURED = 1000
_PASSAGE = 100
_SCRIPT = re.compile(r"#!.*\b(python|bash|sh|zsh|ruby|perl)")


class SyntaxColours:
    """The syntax colours of the old or the new side of a hunk."""

    def __init__(
        self, path: str, lines: Mapping[int, str], above: str, renderer: TextRenderer
    ) -> None:
        """`lines` is keyed by line number. `above` is the text before those lines, if known."""
        self._path, self._lines, self._above, self._renderer = path, lines, above, renderer
        self._lexed: dict[int, list[Style]] = {}

    def of(self, number: int) -> list[Style]:
        """A style for each character of a line."""
        if number not in self._lexed:
            passage = next(each for each in self._passages if number in each)
            above = self._above if passage is self._passages[0] else ""
            lexed = self._lex(above, list(passage.values()))
            self._lexed |= zip(passage, lexed, strict=True)
        return list(self._lexed[number])

    @cached_property
    def _passages(self) -> list[dict[int, str]]:
        """The lines, split at top-level paragraphs, which are seldom in a string or comment."""
        passages: list[dict[int, str]] = [{}]
        for number, text in self._lines.items():
            paragraph = text[:1].strip() and not self._lines.get(number - 1)
            if len(passages[-1]) >= (_PASSAGE if paragraph else 4 * _PASSAGE):
                passages.append({})
            passages[-1][number] = text
        return passages

    def _lex(self, above: str, lines: Sequence[str]) -> Iterator[list[Style]]:
        script = _SCRIPT.match(self._above or self._lines.get(1, ""))
        lexer = _lexer(PurePosixPath(self._path).name, script[1] if script else None)
        lexed = [line if len(line) <= _LONGEST_COLOURED else "" for line in lines]
        source = above + "".join(f"{line}\n" for line in lexed)
        styles: list[Style] = []
        for _, kind, text in lexer.get_tokens_unprocessed(source) if lexer else ():
            styles += [self._renderer.syntax.get_style_for_token(kind)] * len(text)
        at = len(above)
        for line, part in zip(lines, lexed, strict=True):
            known = styles[at : at + len(part)]
            yield known + [Style.null()] * (len(line) - len(known))
            at += len(part) + 1


@lru_cache(maxsize=256)
def _lexer(name: str, interpreter: str | None) -> Any:
    if lexer := lexers.find_lexer_class_for_filename(name):
        return lexer()
    return interpreter and lexers.get_lexer_by_name(interpreter)
