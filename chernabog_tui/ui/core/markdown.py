"""A compact variant of Rich's Markdown renderer."""

from typing import Any, ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, JustifyMethod, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown
from rich.syntax import Syntax

# Rich drops HTML, and `List<int>` with it. This parser reads it as text.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])


class _LeftHeading(Heading):
    LEVEL_ALIGN: ClassVar[dict[str, JustifyMethod]] = {**Heading.LEVEL_ALIGN, "h1": "left"}


class _UnpaddedCode(CodeBlock):
    """A code block without the blank rows that Rich adds as padding for a background."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        yield Syntax(code, self.lexer_name, theme=self.theme, word_wrap=True, padding=(0, 1))


class CompactMarkdown(Markdown):
    elements: ClassVar[dict[str, Any]] = {
        **Markdown.elements,
        "heading_open": _LeftHeading,
        "fence": _UnpaddedCode,
        "code_block": _UnpaddedCode,
    }

    def __init__(self, text: str, syntax: Any) -> None:
        super().__init__("", code_theme=syntax, hyperlinks=False)
        self.parsed = _PARSER.parse(text)
