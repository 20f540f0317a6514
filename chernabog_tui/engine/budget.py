"""Decides when an agent may take a turn, and how much the turn may spend."""

from datetime import datetime

from chernabog_tui.clock import Clock, start_of_day, time_of_day
from chernabog_tui.config.machine import DEFAULT_AGENT, MachineConfig
from chernabog_tui.config.values import parse_hours
from chernabog_tui.engine.runs.endings import HandOver
from chernabog_tui.store import Store
from chernabog_tui.store.runs import RunRecord
from chernabog_tui.store.settings import ProviderAllowance
from chernabog_tui.store.views.snapshots import AgentView

REST_SECONDS = 120
"""The shortest wait after a provider refuses a turn, and the wait if it names no time."""


def why_resting(
    config: MachineConfig, allowance: ProviderAllowance, spent_today: float, now: float
) -> str:
    """Why the agent must wait before its next turn, or an empty string."""
    if spent_today >= config.budget.per_day:
        return f"over today's budget of ${config.budget.per_day:g}"
    if now < allowance.refused_until:
        return f"{allowance.refusal} until {time_of_day(allowance.refused_until)}"
    if config.reserve and now < allowance.resets_at and allowance.used >= 1 - config.reserve:
        return f"keeping the reserve until {time_of_day(allowance.resets_at)}"
    if config.quiet_hours:
        start, end = parse_hours(config.quiet_hours)
        local, day = datetime.fromtimestamp(now), 24 * 60
        if (local.hour * 60 + local.minute - start) % day < (end - start) % day:
            return f"quiet hours until {end // 60:02}:{end % 60:02}"
    return ""


class BudgetTracker:
    def __init__(
        self,
        store: Store,
        config: MachineConfig,
        clock: Clock,
        allowances: dict[str, ProviderAllowance],
    ) -> None:
        self._store = store
        self.config = config
        self._clock = clock
        self._allowances = allowances

    async def why_resting(self, agent: str) -> str:
        now, limit = self._clock(), self.config.budget.tokens.per_day
        if await self._store.usage.tokens_since(agent, start_of_day(now)) >= limit:
            return f"over today's budget of {limit:,} tokens"
        spent = await self._store.sessions.spent_since(start_of_day(now))
        return why_resting(self.config, self._of(agent), spent, now)

    async def dollars_for(self, run: RunRecord) -> float:
        """What the run's next turn may spend. A turn in flight may end past the day's budget."""
        runs, budget = self._store.runs, self.config.budget
        on_run = (await runs.get(run.id)).cost
        on_item = sum(each.cost for each in await runs.on_claim(run.repo, run.claim or ""))
        limits = {"perRun": (budget.per_run, on_run), "perItem": (budget.per_item, on_item)}
        for key, (limit, spent) in limits.items():
            if spent >= limit:
                raise HandOver(
                    f"${spent:.2f} is spent, and `budget.{key}` is ${limit:g}. Raise it to go on."
                )
        return min(limit - spent for limit, spent in limits.values())

    async def tokens_for(self, run: RunRecord, agent: str) -> int:
        """How many unpriced tokens the run's next turn may use. Each agent has its own count."""
        usage, budget = self._store.usage, self.config.budget.tokens
        on_claim = await self._store.runs.on_claim(run.repo, run.claim or "")
        on_run = await usage.tokens_of(agent, [run.id])
        on_item = await usage.tokens_of(agent, [each.id for each in on_claim])
        limits = {"perRun": (budget.per_run, on_run), "perItem": (budget.per_item, on_item)}
        for key, (limit, used) in limits.items():
            if used >= limit:
                raise HandOver(
                    f"`{agent}` has used {used:,} tokens, and `budget.tokens.{key}` is {limit:,}. "
                    "Raise it to go on."
                )
        return min(limit - used for limit, used in limits.values())

    async def note_tokens(self, run: RunRecord, agent: str, count: int) -> None:
        await self._store.usage.add_tokens(run.id, agent, count, self._clock())

    async def note_window(self, agent: str, used: float, resets_at: float) -> None:
        """Record a usage window. Of a subscription's open windows, only the fullest is kept."""
        known = self._of(agent)
        if used >= known.used or known.resets_at == resets_at or known.resets_at < self._clock():
            await self._change(agent, used=used, resets_at=resets_at)

    async def note_refusal(self, agent: str, resets_at: float | None) -> None:
        until = max(resets_at or 0, self._clock() + REST_SECONDS)
        refusal = "usage limit" if resets_at else "provider unavailable"
        await self._change(agent, refused_until=until, refusal=refusal)

    async def views(self) -> dict[str, AgentView]:
        config, now = self.config, self._clock()
        views = {}
        for agent in config.agents or [DEFAULT_AGENT]:
            allowance = self._of(agent)
            current = now < allowance.resets_at
            views[agent] = AgentView(
                used=allowance.used if current else None,
                resets_at=allowance.resets_at if current else None,
                resting=await self.why_resting(agent),
            )
        return views

    def _of(self, agent: str) -> ProviderAllowance:
        return self._allowances.get(agent, ProviderAllowance())

    async def _change(self, agent: str, **changes: object) -> None:
        self._allowances[agent] = self._of(agent).model_copy(update=changes)
        await self._store.settings.set_allowances(self._allowances)
