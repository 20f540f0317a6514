"""Bundles, goals and agents for a home that has no repo."""

import json
import sys
from textwrap import dedent

import yaml

from chernabog_tui.config import switch


def write_bundle(home, name, *, on=True, **front_matter):
    path = home.config_dir / "flows" / f"{name}.md"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"---\n{yaml.safe_dump(front_matter)}---\n")
    switch.set_engaged(home, [name], on)
    return path


def at(hook, *actions, **more):
    return [{"hook": hook, "action": action, **more} for action in actions]


def write_note(home, path, text):
    (file := home.notebook / path).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def configure(home, **settings):
    home.config.write_text(yaml.safe_dump(yaml.safe_load(home.config.read_text()) | settings))


def use_agent(home, source="", **answer):
    """A program that keeps its prompt in `<home>/prompt`, runs `source`, and answers."""
    head = f"import sys; open({str(home.config_dir / 'prompt')!r}, 'w').write(sys.stdin.read())"
    program = f"{head}\n{dedent(source)}\nprint({json.dumps(answer)!r})"
    agent = {"kind": "command", "command": [sys.executable, "-S", "-c", program]}
    configure(home, agents={"default": agent})
