"""Agent files: `agents/<id>.md` gives an agent node its prompt, its tools and its model."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from chernabog_tui.config import yamlfile
from chernabog_tui.config.files import read_text
from chernabog_tui.errors import UserError
from chernabog_tui.graphs import validation
from chernabog_tui.graphs.data_schemas import Part

BUILT_IN = Path(__file__).parent

_WRITING_TOOLS = {"write", "edit", "multiedit", "notebookedit"}
_LATE_TOOLS = re.compile(r"(?:.*\n){1,3}---[ \t]*\n(?:\w+:.*\n)*?tools:")
"""Front matter below a title, or inside a pasted code fence."""


def _as_rules(tools: Any) -> Any:
    """`Read, Bash(git diff, git log)` is two."""
    return re.findall(r"[^\s,(]+(?:\([^)]*\))?", tools) if isinstance(tools, str) else tools


class AgentFileHeader(Part):
    name: str = ""
    description: str = ""
    tools: Annotated[tuple[str, ...], BeforeValidator(_as_rules)] | None = None
    model: str | None = None


@dataclass(frozen=True)
class AgentFile:
    about: AgentFileHeader
    prompt: str

    @property
    def model(self) -> str | None:
        return None if self.about.model == "inherit" else self.about.model

    @property
    def tools(self) -> tuple[str, ...] | None:
        listed = self.about.tools
        return listed and tuple(rule.partition("(")[0].lower() for rule in listed)

    @property
    def writes(self) -> bool:
        """Unless it lists its tools, and none is for editing. Then its shell only reads."""
        return self.tools is None or not _WRITING_TOOLS.isdisjoint(self.tools)


def find(folders: Iterable[Path]) -> dict[str, Path]:
    """The file of each agent. The first folder that has one wins, and the built-in come last."""
    return {
        path.stem: path
        for folder in reversed([*folders, BUILT_IN])
        for path in sorted(folder.glob("agents/*.md"))
    }


def load(path: Path) -> AgentFile:
    shown_as = f"agents/{path.name}"
    head, body = yamlfile.front_matter(text := read_text(path, shown_as), shown_as)
    if body == text and _LATE_TOOLS.match(text):  # taken as prose, it would let the agent write
        raise UserError(f"{shown_as}:1: the front matter must come first. Remove what is above it.")
    about = head.as_a(AgentFileHeader)
    for fault in validation.unknown_keys(about, (), None):
        if not fault.warning:  # a misspelt `tools` would let it write
            raise UserError(f"{shown_as}:{head.line(fault.location)}: {fault}")
    if not body.strip():
        raise UserError(f"{shown_as} has no prompt. Write one below its front matter.")
    return AgentFile(about, body.strip())
