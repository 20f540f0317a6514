"""What all of one engine's repos and runs share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from chernabog_tui.agents import environment
from chernabog_tui.agents.pool import Agents
from chernabog_tui.agents.process import Supervisor
from chernabog_tui.clock import Clock, start_of_day, time_of_day
from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import MachineConfig
from chernabog_tui.engine.policy import Policy
from chernabog_tui.engine.slots import Slots
from chernabog_tui.github.personas import Personas
from chernabog_tui.store import Store

if TYPE_CHECKING:
    from chernabog_tui.engine.run import LiveRun


@dataclass
class Resources:
    home: Home
    home_id: str
    config: MachineConfig
    environ: Mapping[str, str]
    clock: Clock
    store: Store
    policy: Policy
    personas: Personas
    supervisor: Supervisor
    agents: Agents
    slots: Slots
    live: dict[int, "LiveRun"] = field(default_factory=dict)
    agent_rests: dict[str, float] = field(default_factory=dict)
    """When each agent that met its provider's usage limit may work again."""

    def child_environment(self) -> dict[str, str]:
        tokens = [each.token_env for each in self.config.personas.values() if each.token_env]
        return environment.allowed(self.environ, also=self.config.pass_env, never=tokens)

    async def why_agent_rests(self, agent: str) -> str:
        """Why no turn of this agent can begin until some time has passed, if none can."""
        now, budget = self.clock(), self.config.budget.per_day
        if await self.store.sessions.spent_since(start_of_day(now)) >= budget:
            return f"over today's budget of ${budget:g}"
        if now < (until := self.agent_rests.get(agent, 0)):
            return f"usage limit until {time_of_day(until)}"
        return ""
