"""Adds and removes Chernabog's hooks in Claude Code's settings, keeping the user's own entries."""

import json
import shlex
from collections.abc import Callable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from chernabog_tui.bundles import executable
from chernabog_tui.bundles.bundle_file import EVENTS
from chernabog_tui.config import files
from chernabog_tui.config.home import Home
from chernabog_tui.errors import UserError
from chernabog_tui.text import pretty_json

Settings = dict[str, Any]


class _Group(BaseModel):
    hooks: list[dict[str, Any]] = []


class _Hooks(BaseModel):
    SessionStart: list[_Group] = []
    Stop: list[_Group] = []


class _Shape(BaseModel):
    """The parts of the file that an edit relies on."""

    hooks: _Hooks = _Hooks()


def path_in(environ: Mapping[str, str]) -> Path:
    folder = environ.get("CLAUDE_CONFIG_DIR") or Path(environ.get("HOME", "~"), ".claude")
    return Path(folder).expanduser() / "settings.json"


def installed(environ: Mapping[str, str]) -> bool:
    settings = _read(path_in(environ))
    return all(_ours(settings, event) for event in EVENTS)


def install(home: Home, environ: Mapping[str, str]) -> bool:
    """Add the hooks, or update their paths. Returns False if nothing had to change."""
    env_prefix = (
        ["env", f"CHERNABOG_HOME={home.config_dir}"] if environ.get("CHERNABOG_HOME") else []
    )

    def add(settings: Settings) -> None:
        for event in EVENTS:
            command = shlex.join([*env_prefix, executable.executable(), "hook", event])
            if not _ours(settings, event):
                group = {"hooks": [{"type": "command", "command": command}]}
                settings.setdefault("hooks", {}).setdefault(event, []).append(group)
            for entry in _ours(settings, event):
                entry["command"] = command

    return _edit(path_in(environ), add)


def uninstall(environ: Mapping[str, str]) -> bool:
    """Remove the hooks, and any group left empty. Returns False if there were none."""

    def remove(settings: Settings) -> None:
        for event in (event for event in EVENTS if _ours(settings, event)):
            hooks = settings["hooks"]
            for group in list(hooks[event]):
                theirs = [each for each in group.get("hooks", []) if not _is_ours(each, event)]
                if theirs:
                    group["hooks"] = theirs
                elif group.get("hooks"):
                    hooks[event].remove(group)
            if not hooks[event]:
                del hooks[event]
            if not hooks:
                del settings["hooks"]

    return _edit(path_in(environ), remove)


def _ours(settings: Settings, event: str) -> list[dict[str, Any]]:
    groups = settings.get("hooks", {}).get(event, [])
    return [each for group in groups for each in group.get("hooks", []) if _is_ours(each, event)]


def _is_ours(entry: Mapping[str, Any], event: str) -> bool:
    """Whether Chernabog wrote this entry. A user's own command that calls it doesn't count."""
    try:
        words = shlex.split(str(entry.get("command", "")))
    except ValueError:
        return False
    match words:
        case [path, "hook", called] | ["env", _, path, "hook", called]:
            return Path(path).name == executable.NAME and called == event
    return False


def _read(path: Path) -> Settings:
    text = files.read_text(path) if path.exists() else ""
    try:
        settings: Settings = json.loads(text) if text.strip() else {}
        _Shape.model_validate(settings)
    except json.JSONDecodeError as error:
        fault = f"{path}:{error.lineno} is not JSON ({error.msg})"
    except RecursionError:
        fault = f"{path} is nested too deeply"
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        fault = f"{f'`{where}` in ' if where else ''}{path} has an unexpected format"
    else:
        return settings
    raise UserError(f"{fault}, so the file was not changed. Fix it, then try again.")


def _edit(path: Path, change: Callable[[Settings], None]) -> bool:
    """Edit the file without a lock, which Claude Code would ignore and which would leave a file."""
    before = _read(path)
    change(after := deepcopy(before))
    if after != before:
        files.replace_text(path, pretty_json(after) + "\n", files.newline_of(path))
    return after != before
