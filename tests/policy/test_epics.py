"""Which of an epic's tasks start, on what, and why the rest don't."""

from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.policy.epics import Task, as_drawing, place_tasks
from chernabog_tui.store.views.drawings import NodeState
from tests.support.facts import a_pull, an_issue


def issue(number, **fields):
    return an_issue(number, **{"id": number, "repo": "acme/app"} | fields)


def task(number, *blockers, pull=False, fields=None, **facts):
    """Its pull request, if it has one, is numbered 100 higher."""
    if pull:
        pull = a_pull(number + 100, branch=f"auto/issue-{number}", **{} if pull is True else pull)
        facts |= {"pull": pull, "pull_number": pull.number}
    blocked_by = tuple(issue(each) if isinstance(each, int) else each for each in blockers)
    return Task(issue(number, **fields or {}), blocked_by, **facts)


def places(*tasks, room=9, held="", **limits):
    config = RepoConfig(limits={"atOnce": 9} | limits)
    return place_tasks(issue(1), tasks, config, room=room, held=held)


def outlook(*tasks, **options):
    """For each task: the pull request that it starts on, `base`, or its status."""
    return [
        place.stack_on or "base" if place.state is NodeState.PENDING else place.status
        for place in places(*tasks, **options)
    ]


def test_a_task_starts_from_the_base_or_on_its_one_blockers_pull_request():
    tasks = (task(2, pull=True), task(3, 2), task(4, 3), task(5), task(6, 2, 5), task(7, 99))
    assert outlook(*tasks)[1:] == [
        102,
        "blocked by #3",
        "base",
        "blocked by #2, #5",
        "blocked by #99",
    ]


def test_a_stack_stops_at_its_depth():
    stack = (task(2, pull=True), task(3, 2, pull=True, below=102), task(4, 3))
    assert outlook(*stack, stackDepth=3)[-1] == 103
    assert outlook(*stack, stackDepth=2)[-1] == "blocked by #3, at the limit of 2 layers"


def test_nothing_is_stacked_on_unfinished_stuck_or_a_persons_work():
    for lower in (
        task(2, pull=True, being_written=True),
        task(2, pull=True, stuck="needs a person"),
        task(2, pull={"labels": ("hybrid",)}),
    ):
        assert outlook(lower, task(3, 2), task(4))[1:] == ["blocked by #2", "base"]


def test_a_task_is_not_stacked_on_a_branch_that_lacks_another_of_its_blockers():
    merged = issue(5, is_open=False, closed_at=20)
    upper = task(3, 2, merged)
    lacking = outlook(task(2, pull=True, begun_at=10), upper)
    assert lacking[1] == "blocked by #2, whose branch may lack #5"
    assert outlook(task(2, pull=True, begun_at=30), upper)[1] == 102
    assert outlook(task(2, merged, pull=True, begun_at=10), upper)[1] == 102


def test_a_cycle_holds_its_tasks_and_names_them_while_others_start():
    *cycle, after, free = outlook(task(2, 4), task(3, 2), task(4, 3), task(5, 4), task(6))
    assert set(cycle) == {"in a cycle, #2 → #3 → #4 → #2: remove one of those blocked-by links"}
    assert (after, free) == ("blocked by #4", "base")


def test_tasks_that_are_not_an_agents_are_held_with_a_reason():
    assert outlook(
        task(2, fields={"labels": ("Hybrid",)}),
        task(3, fields={"repo": "acme/other"}),
        task(4, fields={"sub_issue_count": 2}),
    ) == [
        "for a person with an agent: `chernabog start 2`",
        "in another repository",
        "an epic of its own",
    ]


def test_the_limits_and_a_pause_hold_what_could_start():
    tasks = (task(2, being_written=True), task(3), task(4))
    assert outlook(*tasks, atOnce=2)[1:] == ["base", "waits its turn, 2 at once"]
    assert outlook(*tasks, room=1)[1:] == ["base", "at the limit of 5 open PRs"]
    assert outlook(*tasks, held="paused")[1:] == ["paused", "paused"]


def test_the_drawing_has_each_tasks_pull_request_layer_and_reason():
    upper = task(3, 2, pull=True, below=102, doing="waits for CI")
    drawing = as_drawing(issue(1), places(task(2, pull=True), upper, task(4, 2, 3)))
    assert [node.note for node in drawing.nodes] == [
        "PR #102 · layer 1 · in progress",
        "PR #103 · layer 2 · waits for CI",
        "blocked by #2, #3",
    ]
    assert [(edge.source, edge.target, edge.label) for edge in drawing.edges] == [
        ("#2", "#3", "stacked"),
        ("#2", "#4", ""),
        ("#3", "#4", ""),
    ]
