"""An issue goes to its merge with the real Claude Code binary in its sandbox."""

import json

import pytest

from chernabog_tui.git.runner import Git
from tests.support.real_sandbox import sandboxed
from tests.support.scripted_model import Say, ScriptedModel, Use, answer, bash
from tests.support.world import PAIR, open_world

pytestmark = pytest.mark.real_agent

GREETED = [answer(status="done", summary="Greeted.", title="Greet", body="Hello."), Say("Done.")]
BY_THE_AGENT = [bash("git add greeting.txt && git commit -m Greet"), *GREETED]
BY_THE_ENGINE = [
    bash("git add -A && git commit -m Greet"),
    *GREETED,
    answer(status="cannot-commit", summary="Greet"),
    Say("I couldn't."),
]


@pytest.mark.parametrize("committing", [BY_THE_AGENT, BY_THE_ENGINE], ids=["agent", "engine"])
async def test_only_the_agents_work_is_merged_whoever_commits_it(tmp_path, committing):
    gated = tmp_path / "gated"
    script = [
        Use("Write", {"file_path": "greeting.txt", "content": "hello\n"}),
        bash("sh gate.sh"),
        *committing,
        bash("git diff origin/main...HEAD"),
        answer(verdict="approve", summary="It greets."),
        Say("Approved."),
    ]
    with ScriptedModel(script) as model:
        async with open_world(
            real_agent=sandboxed("claude", model.url, tmp_path / "claude"),
            personas=PAIR,
            files={"gate.sh": f"touch '{gated}'"},
            config={"localGate": "sh gate.sh"},
        ) as world:
            github = Git(world.server.bare)
            start = github("rev-parse", "HEAD")
            await world.rest()

            assert world.is_merged(2), await world.describe()
            assert world.file("greeting.txt") == "hello"
            touched = github("log", "--name-only", "--format=", f"{start}..HEAD", world.head(2))
            assert set(touched.split()) == {"greeting.txt"}
            (run,) = await world.runs("implement")
            asked_to_commit = any("cannot-commit" in prompt for prompt in world.prompts(run))
            assert asked_to_commit == (committing is BY_THE_ENGINE)

    assert "Read-only file system" in json.dumps(model.requests[2])
    assert gated.exists(), "The engine runs the same gate outside the sandbox."
    assert "+hello" in json.dumps(model.requests[-2])
