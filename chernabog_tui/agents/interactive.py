"""Builds the command that opens a conversation in the agent's own interactive program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from chernabog_tui.agents.adapter import environment
from chernabog_tui.agents.kinds.acp import opencode
from chernabog_tui.agents.kinds.claude import launch as claude
from chernabog_tui.agents.kinds.codex import launch as codex
from chernabog_tui.agents.turn import Turn
from chernabog_tui.config.machine import AgentConfig

MAX_ARGUMENT_BYTES = 120_000
"""Linux refuses an argument or a variable of 128 KiB."""


@dataclass(frozen=True)
class Program:
    """A command to start in the turn's `cwd`. `env` is complete, with the provider's keys."""

    argv: tuple[str, ...]
    env: Mapping[str, str]


def program(config: AgentConfig, turn: Turn, environ: Mapping[str, str]) -> Program | None:
    """The command that opens `turn.handle` for a person, or None if the agent has no such program.

    The turn's prompt, unless empty, is sent as the person's first message.
    """
    assert turn.handle, "`Agents.reserve` gives a new conversation its handle"
    turn = replace(turn, prompt=_truncated(turn.prompt), instructions=_truncated(turn.instructions))
    env = environment(config, turn, environ)
    argv: Sequence[str] | None = None
    match config.kind:
        case "claude":
            # If a person could send the session to the background, it would run beside the run's
            # agent.
            env = claude.provider(config, environ) | env | {"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1"}
            argv = claude.for_a_person(config, turn, env)
        case "codex":
            env = codex.provider(environ) | env
            argv = codex.for_a_person(config, turn)
        case "acp":
            env = opencode.guarded(opencode.provider(config, environ) | env)
            argv = opencode.for_a_person(config, turn)
    if config.interactive:
        return Program(config.interactive, env | {"CHERNABOG_PROMPT": turn.prompt})
    return Program(tuple(argv), env) if argv else None


def _truncated(text: str) -> str:
    cut = text.replace("\0", "").encode(errors="replace")[:MAX_ARGUMENT_BYTES]
    return cut.decode(errors="ignore")
