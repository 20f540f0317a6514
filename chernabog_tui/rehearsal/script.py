"""A scenario's `agent` block: what the scripted agent does at each step."""

import json
import sys
from pathlib import Path
from typing import Any, Self

from pydantic import NonNegativeFloat, model_validator

from chernabog_tui.config import files
from chernabog_tui.config.machine import AgentConfig
from chernabog_tui.config.values import Duration
from chernabog_tui.config.yamlfile import Section

PROGRAM = Path(__file__).with_name("scripted_agent.py")
CHAT = Path(__file__).with_name("scripted_chat.py")


class FileEdit(Section):
    path: str
    old: str
    new: str


class Write(Section):
    path: str
    text: str


class UsageWindow(Section):
    """What the provider says of a subscription's window. When it is all used, the turn fails."""

    used: NonNegativeFloat
    resets_in: Duration


class ScriptAction(Section):
    """Exactly one of these. `{issue}` in any string stands for the issue's number."""

    say: str | None = None
    read: str | None = None
    edit: FileEdit | None = None
    write: Write | None = None
    run: str | None = None
    """A shell command. If it fails, the take goes on."""
    ask: str | None = None
    """A shell command that it asks permission for, and runs if that is given."""
    check: str | None = None
    """One of the repo's commands, run through the engine's `check` tool."""
    commit: str | None = None
    """Commit every change, with this message."""
    pause: Duration | None = None
    wait_for: str | None = None
    """Do nothing until this file exists."""
    window: UsageWindow | None = None
    crash: str | None = None
    answer: dict[str, Any] | None = None

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError("an action has exactly one key. Start each with its own `-`")
        return self


class Take(Section):
    issue: int | None = None
    when: str | None = None
    """Text that the prompt, or a re-ask, must contain."""
    once: bool = False
    """Play it only the first time that it matches."""
    cost: NonNegativeFloat = 0
    do: tuple[ScriptAction, ...]


Script = dict[str, tuple[Take, ...]]
"""Takes by step name, or by a glob of names. The first that matches is played."""


def scripted_agent(script: Script, folder: Path, pace: float = 0) -> AgentConfig:
    """An agent that plays the script, `pace` seconds an action. Its state is kept in `folder`."""
    steps = {
        step: [take.model_dump(by_alias=True, exclude_none=True) for take in takes]
        for step, takes in script.items()
    }
    folder.mkdir(parents=True, exist_ok=True)
    path = folder.absolute() / "script.json"
    files.replace_text(path, json.dumps({"pace": pace, "steps": steps}))
    # Isolated, or the program's neighbours would shadow the standard library.
    return AgentConfig(
        kind="claude",
        command=(sys.executable, "-I", str(PROGRAM), str(path)),
        interactive=(sys.executable, "-I", str(CHAT), str(path.parent)),
    )
