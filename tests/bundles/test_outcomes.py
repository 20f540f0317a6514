"""Evals and the digest, from what real runs leave in the journal."""

import pytest

from chernabog_tui.bundles import evals, outcomes
from chernabog_tui.bundles.digest import digest_since
from chernabog_tui.bundles.notebook import Notebook
from tests.support.world import APPROVE, DONE, FIXED, open_world, writes


async def folded(world):
    notebook = Notebook.of(world.home)
    for _ in range(2):
        await outcomes.collect(world.store, notebook, world.clock())
    return {each.path: (each.passed, each.evidence) for each in evals.aggregate(notebook)}


@pytest.mark.slow
async def test_gates_and_reviews_count_for_the_prompt_whose_work_they_judged():
    agent = {
        "fix-local-gate-1": [*writes("fixed"), FIXED],
        "review-1": [{"answer": {"verdict": "request-changes", "summary": "No test."}}],
        "review-2": [APPROVE],
        "consider-review-*": [{"answer": {"status": "address", "reasons": "Fair."}}],
        "address-review-*": [*writes("test"), DONE],
    }
    async with open_world(agent=agent, config={"localGate": "test -f fixed"}) as world:
        await world.rest()
        assert await folded(world) == {
            "prompts/implement.md": (0, ["gate: test -f fixed exited with 1", "review: No test."]),
            "prompts/address-review.md": (2, []),
        }
        assert (await digest_since(world.home, world.store, 0)).merges == ["acme/app#2 Change 1"]
