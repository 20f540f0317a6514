"""What makes a plan valid, and the forms that it takes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chernabog_tui.errors import UserError
from chernabog_tui.sdk.planning import plans
from chernabog_tui.sdk.planning.plans import Plan
from tests.support.epics import task
from tests.test_docs import examples


def plan_of(*tasks):
    return Plan(status="plan", summary="In steps.", tasks=tasks)


@pytest.mark.parametrize(
    ("tasks", "fault"),
    [
        ([], "no task"),
        ([task("a"), task("a")], "2 tasks have the key `a`"),
        ([task("store"), task("b", "stroe")], "Did you mean `store`?"),
        ([task("a", "a")], "a → a"),
        ([task("a", "c"), task("b", "a"), task("c", "b")], "a → b → c → a"),
        ([task(key) for key in "abcd"], "`limits.planNodes` allows 3"),
        ([task("a", body="x" * 60_000)], "doesn't fit a comment"),
    ],
)
def test_an_invalid_plan_is_refused_with_its_fault(tasks, fault):
    (found,) = plans.faults_of(plan_of(*tasks), max_tasks=3)
    assert fault in found


words = st.text("ab1 \n\t:#-'\"é", min_size=1, max_size=20).filter(str.strip) | st.sampled_from(
    ["no", "1.10", "null", "a: b", "one\n  two\n", "- x", "# x", "<<"]
)


@given(key=words, title=words, body=words)
def test_a_plan_that_is_saved_unedited_is_the_same_plan(key, title, body):
    plan = plan_of(task(key, title=title, body=body), task("the second task of the plan", key))
    assert plans.from_yaml(plans.as_yaml(plan), max_tasks=2) == plan
    assert Plan.model_validate_json(plan.model_dump_json()) == plan


def test_a_slip_in_an_edit_is_named_with_its_line():
    text = "summary: S\ntasks:\n  - key: a\n    title: A\n    blockedby: [b]\n"
    with pytest.raises(UserError, match=r"plan:5: unknown key `blockedby`.*`blockedBy`"):
        plans.from_yaml(text, max_tasks=3)


def test_a_title_stays_text_in_the_mermaid_graph():
    plan = plan_of(task("a", title='x"] --> y\n```'), task("b", "a", kind="human"))
    graph, _, prose = plans.as_comment(plan).removeprefix("```mermaid\n").partition("\n```\n")
    assert graph.splitlines()[2:] == ['  t2["2: Add b"]', "  t1 --> t2"]
    assert (graph.count('"'), graph.count("-->")) == (4, 1)
    assert "2. **Add b** · after 1 · for a person" in prose


def test_the_example_in_the_docs_is_a_valid_plan():
    (example,) = examples("plans.md", "yaml")
    assert [task.kind for task in plans.from_yaml(example, 3).tasks] == ["auto", "auto", "human"]
