from chernabog_tui.engine.scheduling.admission import MAX_ATTEMPTS, Candidate, admit, is_finished
from chernabog_tui.engine.work import Work
from chernabog_tui.store.runs import RunRecord
from tests.support.facts import a_pull, an_issue


def candidate(item, recipe="implement", persona="bot", held=""):
    return Candidate(recipe, persona, Work(str(item.number), item, claim=str(item.number)), held)


def reasons(candidates, at_work=(), concurrency=2, **more):
    queue = admit(
        candidates, at_work=at_work, concurrency=concurrency, **{"flow_limits": {}} | more
    )
    return [(each.work.key, each.held) for each in queue]


def test_finishing_work_goes_first_and_starts_even_when_the_slots_are_full():
    found = [candidate(an_issue(1)), candidate(a_pull(9), "land")]
    assert reasons(found, at_work=["implement"] * 2) == [("9", ""), ("1", "no slot")]


def test_new_work_starts_in_order_while_there_is_room_in_all_repos_together():
    found = [candidate(an_issue(1), held="blocked"), *(candidate(an_issue(n)) for n in (2, 3))]
    assert reasons(found, at_work_elsewhere=1) == [("1", "blocked"), ("2", ""), ("3", "no slot")]


def test_a_flow_has_a_limit_of_its_own():
    found = [candidate(a_pull(n), "review") for n in (1, 2)]
    assert reasons(found, flow_limits={"review": 1}) == [("1", ""), ("2", "no slot")]


def test_an_item_that_two_personas_find_starts_once_and_is_queued_once():
    found = [candidate(an_issue(n), persona=p) for p in ("a", "b") for n in (1, 2)]
    assert reasons(found, concurrency=1) == [("1", ""), ("2", "no slot")]


def test_a_request_is_finished_by_its_run_unless_that_was_overtaken_and_even_then_in_the_end():
    def runs(*statuses, stamp="7"):
        return [RunRecord.model_construct(status=each, stamp=stamp) for each in statuses]

    work = Work("key", None, stamp="7")
    assert is_finished(work, runs("lost", "failed"))
    assert not is_finished(work, runs("done", stamp="6"))
    assert not is_finished(work, runs("superseded"))
    assert is_finished(work, runs(*["superseded"] * MAX_ATTEMPTS))
