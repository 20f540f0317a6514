"""The main path with the real Claude Code binary, on a scripted model."""

import json

import pytest

from tests.support.real_claude import real_claude
from tests.support.scripted_model import Say, ScriptedModel, Use, answer, bash
from tests.support.world import PAIR, issue, open_world

pytestmark = pytest.mark.real_agent

GATE = "grep -q hello greeting.txt"


@pytest.mark.parametrize("personas", [PAIR, None], ids=["two personas", "solo"])
async def test_claude_code_asks_implements_fixes_the_gate_and_is_reviewed(tmp_path, personas):
    script = [
        answer(status="needs-clarification", summary="Unsure.", questions=["Which word?"]),
        Say("I asked."),
        Use("Write", {"file_path": "greeting.txt", "content": "helo\n"}),
        bash("git add greeting.txt && git commit -m Greet"),
        answer(status="needs-clarification", summary="No questions, which is refused."),
        answer(status="done", summary="Greeted.", title="Greet", body="Says hello."),
        Say("Done."),
        Use("Edit", {"file_path": "greeting.txt", "old_string": "helo", "new_string": "hello"}),
        bash(GATE),
        bash("git commit -am Spell"),
        answer(summary="A typo."),
        Say("Fixed."),
        bash("git diff origin/main...HEAD"),
        answer(verdict="approve", summary="It greets."),
        Say("Approved."),
    ]
    with ScriptedModel(script) as model:
        async with open_world(
            real_agent=real_claude(model.url, tmp_path / "claude"),
            personas=personas,
            issues=[issue(title="Greet the reader")],
            files={"AGENTS.md": "Always be brief."},
            config={"localGate": GATE},
            ci=f"test ! -f greeting.txt || {GATE}",
        ) as world:
            await world.rest()
            await world.decide("answer", "Say hello.")
            await world.rest()

            assert world.is_merged(2), await world.describe()
            assert world.file("greeting.txt") == "hello"
            _, second = await world.runs("implement")
            assert "fix-local-gate-1" in await world.steps(second)
            assert second.cost > 0

    first, resumed, reviewing = (json.dumps(model.requests[n]) for n in (0, 2, -2))
    assert "Greet the reader" in first
    assert "Always be brief." in first
    assert "Which word?" in resumed
    assert "+hello" in reviewing
    assert "Which word?" not in reviewing
