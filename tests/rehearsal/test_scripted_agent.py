"""The scripted agent, as a real child process behind the `claude` adapter."""

import asyncio

import pytest
import yaml
from pydantic import TypeAdapter, ValidationError

from chernabog_tui.agents.turn import AgentError
from chernabog_tui.rehearsal.script import Script, scripted_agent
from chernabog_tui.store.agents.transcript import Notice, Prompt, Prose, ToolCall, ToolResult
from tests.support.asking import Change, open_desk, until


@pytest.fixture
async def desk(tmp_path):
    async with open_desk(tmp_path) as desk:
        yield desk


@pytest.fixture
def agent(tmp_path):
    def build(text):
        script = TypeAdapter(Script).validate_python(yaml.safe_load(text))
        return scripted_agent(script, tmp_path / "agent")

    return build


async def test_a_take_really_edits_commits_and_answers(desk, agent):
    config = agent("""
        implement:
          - do:
              - say: Looking at {issue}
              - read: app.py
              - edit: {path: app.py, old: line 8, new: line eight}
              - write: {path: "docs/{issue}.md", text: "Hello\\n"}
              - run: echo oops; exit 3
              - pause: 1ms
              - commit: It's $(done)
              - answer: {title: "Fix {issue}"}
    """)

    assert await desk.ask(config) == Change(title="Fix 3")

    assert desk.git("log", "-1", "--format=%s") == "It's $(done)"
    assert desk.git("show", "HEAD:docs/3.md") == "Hello"
    assert desk.events[:2] == [Prompt(text="Do it."), Prose(text="Looking at 3")]
    calls, results = desk.seen(ToolCall), desk.seen(ToolResult)
    assert [call.verb for call in calls] == ["Read", "Edit", "Write", "Run", "Run", "Answer"]
    assert [call.target for call in calls[:3]] == ["app.py", "app.py", "docs/3.md"]
    assert calls[1].diff == (
        "@@ -5,6 +5,6 @@\n line 5\n line 6\n line 7\n-line 8\n+line eight\n line 9\n line 10\n"
    )
    assert calls[2].diff == "@@ -0,0 +1,1 @@\n+Hello\n"
    assert [result.id for result in results] == [call.id for call in calls]
    assert [result.text for result in results if not result.ok] == ["Exit code 3\noops\n"]


@pytest.mark.parametrize(
    ("options", "title"),
    [
        ({"item": "issue-7"}, "seventh"),
        ({"prompt": "It is flaky."}, "flaky"),
        ({}, "any"),
    ],
)
async def test_the_first_matching_take_is_played(desk, agent, options, title):
    config = agent("""
        implement: [{do: [{answer: {title: wrong step}}]}]
        fix-*:
          - {issue: 7, do: [{answer: {title: seventh}}]}
          - {when: flaky, do: [{answer: {title: flaky}}]}
          - {do: [{answer: {title: any}}]}
    """)
    assert (await desk.ask(config, step="fix-2", **options)).title == title


async def test_a_step_without_a_take_is_named(desk, agent):
    with pytest.raises(AgentError, match="no take for the step `review` of issue-3"):
        await desk.ask(agent("implement: []"), step="review")


async def test_a_crash_is_reported_with_its_last_words(desk, agent):
    with pytest.raises(AgentError, match="exited with code 1: Out of memory"):
        await desk.ask(agent("implement: [{do: [{crash: Out of memory}]}]"))


async def test_a_stopped_take_resumes_and_repeats_nothing(desk, agent, tmp_path):
    config = agent("""
        implement:
          - do:
              - edit: {path: app.py, old: "line 2\\n", new: "line 2\\nmore\\n"}
              - edit: {path: app.py, old: "line 5\\n", new: ""}
              - commit: Add more
              - say: Waiting
              - waitFor: ../go
              - answer: {title: More}
    """)
    first = asyncio.create_task(desk.ask(config))
    await until(lambda: desk.seen(Prose))
    first.cancel()
    await asyncio.wait([first])
    (tmp_path / "go").touch()

    await desk.ask(config, handle=desk.handles[0])

    assert desk.handles[0] == desk.handles[1]
    assert (desk.tree / "app.py").read_text().count("more") == 1
    assert desk.git("log", "--format=%s") == "Add more\nBegin"


async def test_cost_is_a_running_total_for_each_conversation(desk, agent):
    config = agent("implement: [{cost: 0.25, do: [{answer: {title: a}}]}]")
    await desk.ask(config)
    await desk.ask(config, handle=desk.handles[0])
    await desk.ask(config)
    first, _, second = desk.handles
    assert desk.totals == [(first, 0.25), (first, 0.5), (second, 0.25)]


async def test_a_take_that_costs_too_much_is_stopped_and_charged(desk, agent):
    config = agent("implement: [{cost: 2, do: [{answer: {title: Dear}}]}]")
    with pytest.raises(AgentError, match=r"\$1\.50 left in its budget"):
        await desk.ask(config, max_cost=1.5)
    assert desk.totals == [(desk.handles[0], 2)]


async def test_an_unknown_handle_starts_a_new_conversation(desk, agent):
    await desk.ask(agent("implement: [{do: [{answer: {title: Anew}}]}]"), handle="forgotten")
    assert "forgotten" not in desk.handles
    assert "Starting a new one" in desk.seen(Notice)[0].text


async def test_a_validators_complaint_is_a_tool_error_and_then_a_reask(desk, agent):
    config = agent("""
        implement:
          - {when: "don't shout", do: [{answer: {title: Quiet}}]}
          - {do: [{answer: {title: LOUD}}]}
    """)
    assert (await desk.ask(config)).title == "Quiet"
    refusal = desk.seen(ToolResult)[0]
    assert not refusal.ok
    assert "title: don't shout" in refusal.text
    assert len(desk.handles) == 1


async def test_an_agent_that_never_answers_is_asked_four_times(desk, agent):
    with pytest.raises(AgentError, match="no valid answer in 4 tries"):
        await desk.ask(agent("implement: [{do: [{say: Hm}]}]"))
    assert len(desk.seen(Prompt)) == len(desk.seen(Prose)) == 4


async def test_agents_at_work_together_get_their_own_answers(desk, agent):
    config = agent("implement: [{do: [{answer: {title: 'Fix {issue}'}}]}]")
    changes = await asyncio.gather(*(desk.ask(config, item=f"issue-{n}") for n in range(3)))
    assert [change.title for change in changes] == ["Fix 0", "Fix 1", "Fix 2"]


def test_an_action_is_one_thing(agent):
    with pytest.raises(ValidationError, match="exactly one key"):
        agent("implement: [{do: [{say: a, run: b}]}]")
