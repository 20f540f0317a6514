"""Runs by hand and a person's decisions, with no token, no remote and mostly no daemon."""

import pytest

from chernabog_tui.store.agents.transcript import StepBegan, Transcript

RUN = ("run", "hello", "--from-checkout")
GATED = """
await run.shell("before", "true")
reply = await run.gate("gate", "Go on?")
await run.shell("after", "cat", stdin=f"{reply.decision}: {reply.message}")
"""


@pytest.fixture
def at_gate(chernabog, spawn, until, write_flow):
    """Start a flow in a child, and wait until it needs a person."""

    def start(body=GATED):
        write_flow(body)
        running = spawn(*RUN)
        until(lambda: chernabog.json("inbox"))
        return running

    return start


def test_the_smallest_flow_runs_and_is_logged(chernabog, write_flow):
    write_flow(r"""await run.shell("greet", "printf '\\033[2Jh\\303\\251llo'")""")
    out = chernabog(*RUN)
    assert ("  héllo" in out, "\x1b" in out, "Run 1 ended done" in out) == (True, False, True)
    assert "✓ greet" in chernabog("logs", 1, "-f")
    assert [step["name"] for step in chernabog.json("logs", 1)["steps"]] == ["greet"]
    assert "Finished" in chernabog("status")
    assert "already ended" in chernabog.fails("cancel", 1)


def test_a_skipped_run_is_a_success(chernabog, write_flow):
    write_flow("raise Skip('Nothing to do.')")
    assert "ended skipped. Nothing to do." in chernabog(*RUN)


def test_a_failed_run_exits_1_and_can_be_retried(chernabog, write_flow, tmp_path):
    write_flow(f"await run.shell('look', 'test -e {tmp_path}/mended')")
    assert "at `look`" in chernabog.fails(*RUN)
    (tmp_path / "mended").touch()
    assert "No engine is running" in chernabog("retry", 1)
    assert "Run 1 ended done" in chernabog(*RUN)


def test_a_killed_run_is_picked_up_after_a_decision_made_with_no_engine(chernabog, at_gate):
    running = at_gate()
    running.kill()
    running.wait()
    before = chernabog.json("logs", 1)["steps"][0]
    assert "takes `approve` or `reject`" in chernabog.fails("answer", 1, "-m", "Yes")
    assert "No engine is running" in chernabog("reject", 1, "-m", "$(not) [now]")
    assert "already decided" in chernabog.fails("approve", 1)
    out = chernabog(*RUN)
    assert ("Picked up run 1." in out, "reject: $(not) [now]" in out) == (True, True)
    assert chernabog.json("logs", 1)["steps"][0] == before


def test_an_answer_reaches_a_run_in_another_process(chernabog, at_gate):
    running = at_gate("await run.shell('say', 'cat', stdin=await run.question('ask', 'Which?'))")
    assert "answer is empty" in chernabog.fails("answer", 1, "-m", " ")
    assert "No engine" not in chernabog("answer", 1, "-m", "The blue one")
    assert ("The blue one" in running.communicate()[0], running.returncode) == (True, 0)


@pytest.mark.parametrize("engine_is_up", [True, False])
def test_cancelling_ends_a_run_and_empties_the_inbox(chernabog, at_gate, engine_is_up):
    running = at_gate()
    if not engine_is_up:
        running.terminate()
        assert running.wait() == 143
    assert chernabog("cancel", 1).startswith("Cancelled run 1.")
    assert running.wait() == (1 if engine_is_up else 143)
    assert (chernabog.json("logs", 1)["status"], chernabog.json("inbox")) == ("cancelled", [])


def test_a_log_gives_each_steps_end_before_the_next_ones_start(chernabog, write_flow, home):
    write_flow("await run.shell('one', 'true')\nawait run.shell('two', 'true')")
    chernabog(*RUN)
    for name in ("one", "two"):  # as an agent's turn does
        Transcript(home.transcript(1)).append(StepBegan(name=name))
    steps = [line[:5] for line in chernabog("logs", 1).splitlines() if line[0] in "●✓"]
    assert steps == ["● one", "✓ one", "● two", "✓ two"]
