"""A person talks to an agent, takes over its session, and rules on what it asks."""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

import psutil
import pytest

from chernabog_tui.engine.execution.agent_steps import AFTER_HAND_BACK
from chernabog_tui.store.agents.processes import ProcessRecord
from chernabog_tui.store.commands import Cancel, Decide, Interrupt, OfferDraft, Say, Start, StepIn
from chernabog_tui.store.inbox import Decision, EntryKind
from chernabog_tui.store.runs import Status
from tests.support.control_room import commit
from tests.support.world import APPROVE, DONE, FIXED, GO, flows, issue, open_world, writes


@asynccontextmanager
async def a_terminal(run):
    """The command with which a process steps in. The process is killed on leaving."""
    process = await asyncio.create_subprocess_exec("sleep", "600")
    started = psutil.Process(process.pid).create_time()
    try:
        yield StepIn(run=run.id, terminal=ProcessRecord(pid=process.pid, started=started))
    finally:
        process.kill()
        await process.wait()


async def entry_of(world, kind):
    async def find():
        return next((entry for entry in await world.inbox() if entry.kind is kind), None)

    return await world.until(find)


def said(world, run):
    path = world.home.transcript(run.id)
    return path.read_text() if path.exists() else ""


TWO_TURNS = flows("""
    from pydantic import BaseModel

    class Said(BaseModel):
        summary: str

    @flow()
    async def talk(run):
        await run.session("author").ask("talk", answer=Said)

    @flow()
    async def other(run):
        await run.session("checker").ask("other", answer=Said, prompt="talk")
""") | {".chernabog/prompts/talk.md": "Do it."}


async def test_a_held_run_has_one_controller_no_slot_and_outlasts_engine_and_terminal():
    script = {"talk": [{"say": "Working."}, GO, FIXED], "other": [FIXED]}
    config = {"flows": {"other": {"roles": {"checker": "second"}}}}
    async with open_world(agent=script, files=TWO_TURNS, issues=[], config=config) as world:
        world.configure(concurrency=1)
        run = await world.store.runs.get(
            (await world.ask(Start(repo=world.repo, recipe="talk"))).run
        )
        await world.until(lambda: "Working." in said(world, run))
        assert (await world.ask(Say(run=run.id, text="Use tabs."))).message == "Sent."
        await world.until(lambda: "I hear you" in said(world, run))

        assert (await world.ask(Interrupt(run=run.id))).ok
        assert not await world.store.processes.all()
        assert "goes on" in (await world.ask(Say(run=run.id, text="No, spaces."))).message
        await world.until(lambda: said(world, run).count("Working.") == 2)

        async with a_terminal(run) as first, a_terminal(run) as second:
            session = (await world.ask(first)).attachment.session
            assert not await world.store.processes.all()
            assert f"process {first.terminal.pid}" in (await world.ask(second)).message
            assert "Queued" in (await world.ask(Say(run=run.id, text="Later."))).message
            other = await world.run_by_hand("other")
            assert (other.status, other.agent) == (Status.DONE, "second")

            await world.restart()
            await world.at_step("talk", "a person is in the session")
            (entry,) = await world.inbox()
            early = await world.ask(Decide(entry=entry.id, decision=Decision.ANSWER))
            assert "Leave that program first" in early.message
        await world.tick()
        await world.at_step("talk", "held")

        world.go()
        await world.decide(Decision.ANSWER, "Carry on.")
        await world.rest()
        assert (await world.store.runs.get(run.id)).status is Status.DONE
        assert world.prompts(run) == [
            *("Do it.", "Use tabs.", "Do it.", "No, spaces."),
            *(f"Do it.\n\n{AFTER_HAND_BACK}", "Later.", "Carry on."),
        ]
        (resumed,) = await world.store.sessions.resumable(world.repo, run.name)
        assert resumed.handle == session.handle
        assert "has already ended" in (await world.ask(Say(run=run.id, text="Hello?"))).message


async def test_work_stays_in_the_queue_while_the_agent_of_one_of_its_roles_is_missing():
    config = {"flows": {"implement": {"roles": {"author": "second"}}}}
    async with open_world(config=config, start=False) as world:
        kinds = {"default": "true", "second": "no-such-agent"}
        world.configure(agents={n: {"kind": "command", "command": c} for n, c in kinds.items()})
        await world.start()
        await world.tick()
        reply = await world.ask(Start(repo=world.repo, recipe="implement", item=1))
        assert "`no-such-agent` was not found" in reply.message
        assert "`no-such-agent` was not found" in await world.problem()
        assert (list(await world.queue()), await world.runs()) == ([1], [])


async def test_permission_is_given_once_or_always_or_denied_at_its_deadline():
    names = ("once", "denied", "late", "always", "stopped")
    commands = [f"touch {name}" for name in names]
    commands.insert(-1, "cat <<END\nBash\nEND\ntrue lines")
    script = {"implement": [*({"ask": each} for each in commands), DONE]}
    async with open_world(agent=script) as world:

        async def request(name):
            async def find():
                return next((e for e in await world.inbox() if e.title.endswith(name)), None)

            return await world.until(find)

        entry = await request("Run touch once")
        assert (await world.at_step("implement", "permission")).status is Status.WAITING
        await world.decide(Decision.APPROVE)
        await request("denied")
        await world.decide(Decision.REJECT)
        late = await request("late")
        world.clock.skipped += 301
        await request("always")
        too_late = await world.ask(Decide(entry=late.id, decision=Decision.APPROVE))
        assert "denied at its deadline" in too_late.message
        await world.decide(Decision.ALWAYS)
        assert "only once" in (await request("lines")).body
        await world.decide(Decision.ALWAYS)
        await request("stopped")
        await world.ask(Cancel(run=entry.run))

        assert not await world.inbox()
        tree = Path((await world.store.runs.get(entry.run)).worktree)
        assert [name for name in names if (tree / name).exists()] == ["once", "always"]
        rules = world.home.config_dir / "allowed" / f"{world.repo}.txt"
        assert rules.read_text() == "Bash(touch always)\n"


@pytest.mark.slow
async def test_what_a_person_says_and_commits_during_ci_is_heeded_and_pushed(tmp_path):
    ci = f"until [ -e {tmp_path}/ci ]; do sleep 0.05; done"
    script = {"follow-up-*": [*writes("asked-for.txt"), FIXED]}
    async with open_world(agent=script, ci=ci, issues=[issue("auto:eligible")]) as world:
        run = await world.at_step("ci-1")
        async with a_terminal(run) as step_in:
            seat = (await world.ask(step_in)).attachment
            commit(Path(seat.folder), {".github/by-hand.yml": "mine"})
        (tmp_path / "ci").touch()
        await world.decide(Decision.ANSWER, "Add that file too.")
        assert ".github/by-hand.yml" in (await entry_of(world, EntryKind.APPROVAL)).body
        await world.decide(Decision.APPROVE)
        await entry_of(world, EntryKind.MERGE)
        assert world.file(".github/by-hand.yml", "auto/issue-1") == "mine"
        assert world.file("asked-for.txt", "auto/issue-1")
        assert world.prompts(run)[-1] == "Add that file too."
        assert seat.carried_on


@pytest.mark.slow
async def test_a_persons_own_branch_is_touched_only_on_their_word_and_they_merge_it():
    changes = {"answer": {"verdict": "request-changes", "summary": "Name it better."}}
    script = {
        "fix-local-gate-*": [FIXED],
        "review-1": [changes],
        "review-2": [APPROVE],
        "consider-review-*": [{"answer": {"status": "address", "reasons": "Right."}}],
        "address-review-*": [*writes("better.txt"), DONE],
    }
    config = {"localGate": ["test -e mended"]}
    issues = [issue(None, "Mine"), issue(None)]
    async with open_world(agent=script, issues=issues, config=config) as world:
        start = Start(repo=world.repo, recipe="human-initiated", item=1)
        run = await world.store.runs.get((await world.ask(start)).run)
        await entry_of(world, EntryKind.SESSION)
        draft = OfferDraft(run=run.id, title="First try")
        assert "Nothing has been changed" in (await world.ask(draft)).message

        async with a_terminal(run) as step_in:
            seat = (await world.ask(step_in)).attachment
            assert "Mine" in seat.session.opening
            commit(Path(seat.folder), {".github/ci.yml": "mine"})
            assert (await world.ask(draft)).ok
            (first,) = await world.inbox()
            by_the_agent = (
                Decide(entry=first.id, decision=Decision.APPROVE),
                draft.model_copy(update={"confirmed": True}),
            )
            for command in by_the_agent:
                assert "Leave that program first" in (await world.ask(command)).message
        assert (await world.ask(start)).run == run.id
        assert world.refs("refs/chernabog/claims")
        await world.ask(OfferDraft(run=run.id, title="Do it my way", body="Because."))
        assert "newer draft" in (await world.ask(by_the_agent[0])).message
        await world.decide(Decision.APPROVE)

        failure = await entry_of(world, EntryKind.HELD)
        assert failure.title == "The local gate fails: Mine"
        async with a_terminal(run) as step_in:
            session = (await world.ask(step_in)).attachment.session
            assert session.handle == seat.session.handle
            assert "`test -e mended` exited with 1" in session.opening
            commit(Path(seat.folder), {"mended": ""})
        await world.decide(Decision.ANSWER)

        async def findings():
            return [e for e in await world.inbox() if e.title.startswith("Changes are requested")]

        (entry,) = await world.until(findings)
        (pull,) = world.pulls()
        assert (pull["title"], world.labels(3)) == ("Do it my way", {"hybrid"})
        assert "Name it better." in entry.body
        assert not world.prompts(await world.store.runs.get(entry.run))
        world.label(3, "auto:ship")
        await world.decide(Decision.ANSWER)

        await entry_of(world, EntryKind.MERGE)
        await world.decide(Decision.APPROVE)
        await world.until(lambda: world.is_merged(3))
        assert (world.file(".github/ci.yml"), world.file("better.txt")) == ("mine", "changed")
