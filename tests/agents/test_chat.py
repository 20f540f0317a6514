"""The `chat` kind, against an endpoint on loopback."""

import asyncio
import json
import time

import pytest

from chernabog_tui.agents.answer import from_schema
from chernabog_tui.agents.controls import Controls, TurnInterruptedError
from chernabog_tui.agents.turn import AgentError, Tool, UsageLimitError
from chernabog_tui.config.machine import AgentConfig
from chernabog_tui.errors import UserError
from chernabog_tui.store.agents.transcript import Notice, ToolCall, ToolResult
from tests.support.asking import Change
from tests.support.scripted_model import Refuse, Say, ScriptedModel, Use, answer

DONE = answer(title="Done")
NAMED = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}


@pytest.fixture
def ask(desk, model):
    def ask(*arguments, config=(), **options):
        keys = {"kind": "chat", "url": f"{model.url}/v1/", "model": "small"} | dict(config)
        return desk.ask(AgentConfig(**keys), *arguments, **{"read_only": True} | options)

    return ask


async def test_it_answers_remembers_and_counts_tokens(desk, model, ask, monkeypatch):
    monkeypatch.setenv("MY_KEY", "dummy")
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:9")
    model.script = [answer(title="LOUD"), DONE]
    assert await ask(prompt="The walrus.", config={"keyEnv": "MY_KEY"}) == Change(title="Done")
    assert (model.keys, desk.tokens) == ({"Bearer dummy"}, 2200)

    model.script = [Say('```json\n{"title": "In prose"}\n```')]
    settings = {"model": "large", "temperature": 0, "max_output_tokens": 50}
    assert await ask(handle=desk.handles[0], **settings) == Change(title="In prose")
    request = model.requests[-1]
    assert (request["model"], request["temperature"], request["max_tokens"]) == ("large", 0, 50)
    assert all(word in json.dumps(request["messages"]) for word in ("walrus", "don't shout"))
    assert desk.seen(Notice) == []

    model.script = [DONE]
    await ask(handle="forgotten")
    assert "Starting a new one" in desk.seen(Notice)[0].text


async def test_it_calls_the_callers_tools_and_answers_to_a_schema(desk, model, ask):
    async def check(arguments):
        if arguments["name"] != "lint":
            raise UserError("There is no such check.")
        return "Green."

    checks = [Use("check", arguments) for arguments in ({}, {"name": "x"}, {"name": "lint"})]
    model.script = [*checks, Use("other", {}), Use("pick", {"name": 1}), Use("pick", {"name": "a"})]

    picked = await ask(
        from_schema(NAMED), answer_tool="pick", tools=(Tool("check", "", NAMED, check),)
    )

    assert picked.root == {"name": "a"}
    assert [each.verb for each in desk.seen(ToolCall)] == [*["check"] * 3, "other", *["Answer"] * 2]
    expected = [
        "'name' is a required",
        "no such check",
        "Green",
        "no tool",
        "$.name: 1 is",
        "Accepted",
    ]
    for text, result in zip(expected, desk.seen(ToolResult), strict=True):
        assert text in result.text


async def test_an_interrupt_cancels_our_tool_and_leaves_a_whole_history(desk, model, ask):
    async def check(_):
        controls.interrupt()
        controls.say("Mind the heron.")
        await asyncio.Future()

    controls, model.script = Controls(), [Use("check", {}), DONE]
    with pytest.raises(TurnInterruptedError):
        await ask(controls=controls, tools=(Tool("check", "", {}, check),))
    await ask(controls=controls, handle=desk.handles[0], prompt="Go on.")
    said = [each["content"] for each in model.requests[-1]["messages"][1:]]
    assert said == ["Do it.", "Go on.\n\nMind the heron."]


@pytest.mark.parametrize(
    ("script", "options", "message"),
    [
        ([Refuse(401)], {}, "needs a key"),
        ([Refuse(404, error={"message": "No such model"})], {}, "404.*No such model"),
        ([Refuse(200)], {}, "sent no chat completion"),
        ([], {"read_only": False}, "`implement` edits files"),
        ([], {"config": {"keyEnv": "UNSET"}}, "UNSET, which holds no key"),
        ([], {"max_tokens": 1500}, "1,500 tokens left in its budget"),
        ([], {}, "no valid answer in 4 tries"),
    ],
)
async def test_a_failure_names_its_cause(model, ask, script, options, message):
    model.script = list(script)
    with pytest.raises(AgentError, match=message) as raised:
        await ask(**options)
    assert not isinstance(raised.value, UsageLimitError)


async def test_a_busy_or_absent_endpoint_is_waited_for(desk, model, ask):
    model.script = [Refuse(429, {"retry-after": "3600"})]
    with pytest.raises(UsageLimitError) as raised:
        await ask()
    assert raised.value.resets_at > time.time() + 3000

    with ScriptedModel() as gone:
        config = AgentConfig(kind="chat", url=f"{gone.url}/v1", model="small")
        await desk.agents.examine(config, {})
    with pytest.raises(UsageLimitError, match="can't be reached"):
        await desk.agents.examine(config, {})


@pytest.mark.parametrize(
    ("schema", "message"), [({"type": "thing"}, "not a JSON Schema"), ({"type": "array"}, "object")]
)
def test_a_schema_that_no_answer_can_fit_is_refused(schema, message):
    with pytest.raises(UserError, match=message):
        from_schema(schema)
