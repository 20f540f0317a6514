"""The built-in chain, from a trusted snapshot, with agents that are programs."""

import json
from zipfile import ZipFile

import pytest
import yaml

from chernabog_tui.rehearsal.scenario import DEMO
from chernabog_tui.skills.chain_request import ChainRequest
from chernabog_tui.skills.execution_view import read_execution
from chernabog_tui.skills.export import export_run
from chernabog_tui.store.agents.transcript import Notice, Transcript
from chernabog_tui.store.commands import Start
from tests.support.chains import EXPLANATION, PASS, SOURCE, TAKES, skill
from tests.support.real_claude import real_claude
from tests.support.scripted_model import OURS, Say, ScriptedModel, Use, answer
from tests.support.world import open_world


async def document(world, symbol):
    given = ChainRequest(root=str(world.stage.checkout), symbols=[symbol]).model_dump_json()
    reply = await world.ask(Start(repo=world.repo, recipe="document-symbols", given=given))
    assert reply.ok, reply.message
    await world.until(world.inbox)
    await world.decide("approve")
    await world.rest()
    return await read_execution(world.store, reply.run)


async def test_the_demos_script_gets_it_wrong_once_and_the_judge_sees_that():
    demo = yaml.safe_load(DEMO.read_text())
    files = {"shelf/upload.py": demo["given"]["files"]["shelf/upload.py"]}
    async with open_world(
        agent=demo["agent"], files=files, imports=["document-symbols"], issues=[]
    ) as world:
        done = await document(world, "shelf/upload.py:upload")
        assert [each.verdict.passed for each in done.steps[0].attempts] == [False, True]
        (catalog,) = await world.store.references.documents("acme-app")
        assert "raises `UploadError`" in catalog.text
        assert done.run.cost == pytest.approx(0.07)


@pytest.mark.slow
async def test_a_batch_waits_at_the_days_dollars_and_goes_on_the_next_day(tmp_path):
    agent = {step: [{"do": do, "cost": 1}] for step, do in TAKES.items()}
    async with open_world(
        agent=agent, files={"app.py": SOURCE}, imports=["document-symbols"], issues=[]
    ) as world:
        world.configure(concurrency=1, budget={"perDay": 5})
        root, symbols = str(world.stage.checkout), ["app.py:f0", "app.py:f1", "app.py:f2"]
        order = ChainRequest(root=root, symbols=symbols, overrides='{"autoApprove": true}')
        start = Start(repo=world.repo, recipe="document-symbols", given=order.model_dump_json())
        batch = (await world.ask(start)).run
        await world.at_step("batch", "1 of 3 done, 1 waiting: over today's budget")
        assert [run.cost for run in await world.runs()] == [0, 3, 2]

        world.clock.skipped += 24 * 60 * 60

        async def ended():
            return (await world.store.runs.get(batch)).reason

        assert await world.until(ended) == "3 of 3 done."
        assert [run.cost for run in await world.runs()] == [0, 3, 3, 3]
        with ZipFile(await export_run(world.store, world.home, batch, tmp_path)) as archive:
            assert b"and cost $9.00" in archive.read("report.md")


@pytest.mark.real_agent
async def test_claude_code_runs_it_fetches_a_skill_and_says_what_it_cant_honour(tmp_path):
    script = [
        Use(f"{OURS}skill", {"name": "style"}),
        answer(text=EXPLANATION, risk="low"),
        Say("Explained."),
        answer(q1=PASS, q2=PASS),
        Say("Judged."),
        answer(entry="## `f0`\n\nZero."),
        Say("Listed."),
    ]
    entry = skill(inputs=["name", "explanation"], outputs=["entry"], model={"temperature": 0})
    files = {
        "app.py": SOURCE,
        ".chernabog/skills/style/SKILL.md": skill("Never say utilise."),
        ".chernabog/skills/catalog-entry/SKILL.md": entry,
    }
    with ScriptedModel(script) as model:
        agent = real_claude(model.url, tmp_path / "claude")
        async with open_world(
            real_agent=agent, files=files, imports=["document-symbols"], issues=[]
        ) as world:
            done = await document(world, "app.py:f0")
            events, _ = Transcript(world.home.transcript(done.run.id)).read()

    assert [step.status for step in done.steps] == ["approved", "completed"]
    assert "You explain code" in json.dumps(model.requests[0]["system"])
    assert "Never say utilise." in json.dumps(model.requests[1]["messages"])
    assert "Never say utilise." not in json.dumps(model.requests[3])
    assert any("temperature" in each.text for each in events if isinstance(each, Notice))
