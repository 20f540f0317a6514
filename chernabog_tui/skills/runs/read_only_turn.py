"""Runs a read-only agent turn that works from its prompt alone."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from chernabog_tui.agents.answer import from_schema
from chernabog_tui.agents.turn import TurnSpec
from chernabog_tui.engine.runs.context import RunContext
from chernabog_tui.skills.definitions.skill import ModelSettings


async def ask(
    run: RunContext,
    name: str,
    schema: Mapping[str, Any],
    *,
    role: str,
    step: str,
    instructions: str,
    prompt: Callable[[], Awaitable[str]],
    model: ModelSettings,
) -> dict[str, Any]:
    """Ask the agent. `name` is the journal's step, and `step` the agent's, which retries share."""

    async def brief() -> TurnSpec:
        return TurnSpec(
            step=step,
            prompt=await prompt(),
            handle=None,
            env=run.environment(),
            read_only=True,
            instructions=instructions,
            model=model.name,
            temperature=model.temperature,
            max_output_tokens=model.max_output_tokens,
        )

    return (await run.agents.ask(name, role, run.workspace(None), brief, from_schema(schema))).root
