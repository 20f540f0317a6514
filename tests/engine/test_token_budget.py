import pytest

from chernabog_tui.config.machine import MachineConfig
from chernabog_tui.engine.budget import BudgetTracker
from chernabog_tui.engine.runs.endings import HandOver
from chernabog_tui.store import open_store
from chernabog_tui.store.runs import NewRun


async def test_unpriced_tokens_are_bounded_by_run_item_and_day_for_each_agent(home):
    limits = {"tokens": {"perRun": 100, "perItem": 150, "perDay": 200}}
    config, now = MachineConfig.model_validate({"budget": limits}), 1_800_000_000
    async with open_store(home.store) as store:
        budget = BudgetTracker(store, config, lambda: now, {})
        first, second, other = [
            await store.runs.add(NewRun(repo="a/b", recipe="f", key="k", title="", claim=claim), 0)
            for claim in ("issue-1", "issue-1", "issue-2")
        ]

        await budget.note_tokens(first, "codex", 100)
        with pytest.raises(HandOver, match=r"100 tokens.*`budget.tokens.perRun`"):
            await budget.tokens_for(first, "codex")
        assert await budget.tokens_for(first, "local") == 100
        assert await budget.tokens_for(second, "codex") == 50
        assert await budget.tokens_for(other, "codex") == 100

        await budget.note_tokens(other, "codex", 100)
        assert await budget.why_resting("codex") == "over today's budget of 200 tokens"
        assert await budget.why_resting("local") == ""
        now += 24 * 3600
        assert await budget.why_resting("codex") == ""
