import itertools
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.github.checks import Check, Checks
from chernabog_tui.github.facts import Details
from chernabog_tui.github.model import Event, Review, ReviewState
from chernabog_tui.github.stacks import Below, number_below
from chernabog_tui.policy.ci import Ci
from chernabog_tui.policy.memory import Memory, clean_merge
from chernabog_tui.policy.moves import SITUATIONS, Move, Standing, standing_of
from chernabog_tui.store.board import CheckState
from tests.support.facts import a_pull, an_issue


def test_every_combination_of_facts_has_exactly_one_move_and_every_move_is_reached():
    both, reached = (False, True), set()
    for facts in itertools.product(("", "x"), both, both, Ci, ((), ("bob",)), *[both] * 6):
        it = Standing(*facts)
        taken = it.held or it.lags_below
        free = not (taken or it.conflicts or it.changes_requested)
        green = free and it.ci is Ci.GREEN
        unasked = green and not (it.reviewers or it.person_asked)
        bottom = unasked and it.approved and not it.open_below
        holds = {
            Move.NONE: it.held,
            Move.RESTACK: not it.held and it.lags_below,
            Move.RESOLVE_CONFLICTS: not taken and it.conflicts,
            Move.ADDRESS_REVIEW: not (taken or it.conflicts) and it.changes_requested,
            Move.WAIT_FOR_CI: free and it.ci in (Ci.PENDING, Ci.SILENT, Ci.UNREADABLE),
            Move.FIX_CI: free and it.ci is Ci.RED,
            Move.REVIEW: green and it.reviewers,
            Move.WAIT_FOR_REVIEW: green and it.person_asked and not it.reviewers,
            Move.REQUEST_REVIEW: unasked and not it.approved,
            Move.WAIT_FOR_LAYER: unasked and it.approved and it.open_below,
            Move.UPDATE: bottom and it.behind and it.may_merge,
            Move.MERGE: bottom and not (it.behind and it.may_merge),
        }
        assert [move for move, does in holds.items() if does] == [it.move]
        reached.add(it.move)
    assert reached == set(Move) == {Move.NONE, *SITUATIONS}


reviews = st.lists(
    st.tuples(
        st.sampled_from(["ann", "bob", "outsider"]),
        st.sampled_from(ReviewState),
        st.sampled_from(["old", "new"]),
    ),
    max_size=5,
)
check_states = st.lists(st.sampled_from(CheckState), max_size=3)


def details_of(given_reviews, states, labeller="ann"):
    event = Event(
        id=1, author=labeller, at=0, by_writer=labeller == "ann", kind="labeled", name="auto:ship"
    )
    return Details(
        events=(event,),
        reviews=tuple(
            Review(
                id=n, author=who, at=n, by_writer=who != "outsider", state=state, head=head, body=""
            )
            for n, (who, state, head) in enumerate(given_reviews)
        ),
        checks=Checks(
            results=tuple(Check(id=n, name=str(n), state=s) for n, s in enumerate(states))
        ),
    )


@given(
    reviews, check_states, st.sampled_from(["ann", "outsider"]), st.sampled_from(["clean", "dirty"])
)
def test_nothing_merges_without_green_ci_a_writers_label_and_a_writers_approval_of_the_head(
    given_reviews, states, labeller, mergeable
):
    pull = a_pull(labels=["auto:ship"], mergeable_state=mergeable)
    it = standing_of(
        pull, details_of(given_reviews, states, labeller), Memory({}), RepoConfig(), an_issue()
    )

    last = {w: (s, h) for w, s, h in given_reviews if w != "outsider" and s != "COMMENTED"}.values()
    in_order = (
        ("APPROVED", "new") in last
        and all(state != "CHANGES_REQUESTED" for state, _ in last)
        and set(states) == {CheckState.PASSED}
        and (labeller, mergeable) == ("ann", "clean")
    )
    assert (it.move is Move.MERGE and it.may_merge) == in_order


def test_an_approval_carries_over_our_own_clean_merges_and_no_further():
    details = details_of([("ann", "APPROVED", "old")], [CheckState.PASSED])
    chain = {clean_merge("new"): "between", clean_merge("between"): "old"}

    def is_approved(known):
        return standing_of(a_pull(), details, Memory(known), RepoConfig(), an_issue()).approved

    assert is_approved(chain)
    assert not is_approved({clean_merge("new"): "between"})


def test_a_forks_pull_request_is_merged_only_by_a_person():
    details = details_of([("ann", "APPROVED", "new")], [CheckState.PASSED])
    fork = a_pull(labels=["auto:ship"], from_fork=True)
    it = standing_of(fork, details, Memory({}), RepoConfig(), None)

    assert (it.move, it.may_merge) == (Move.MERGE, False)


OPEN, CLOSED = {}, {"is_open": False}
MERGED = CLOSED | {"merged": True, "merge_commit": "squash"}


@pytest.mark.parametrize(
    ("base", "lower", "contained", "move"),
    [
        ("auto/issue-9", OPEN, True, Move.WAIT_FOR_LAYER),
        ("auto/issue-9", OPEN, False, Move.RESTACK),
        ("auto/issue-9", MERGED, True, Move.RESTACK),
        ("auto/issue-9", CLOSED, True, Move.NONE),
        ("auto/issue-9", None, True, Move.NONE),
        ("auto/issue-8", MERGED | {"base": "auto/issue-8"}, True, Move.NONE),
        ("main", OPEN, False, Move.WAIT_FOR_LAYER),
        ("main", MERGED, False, Move.RESTACK),
        ("main", MERGED, True, Move.MERGE),
    ],
)
def test_an_approved_layer_merges_only_into_the_default_branch(base, lower, contained, move):
    approved = details_of([("ann", ReviewState.APPROVED, "new")], [CheckState.PASSED])
    below = lower is not None and Below(a_pull(10, branch="auto/issue-9", **lower), contained)
    details = replace(approved, below=below or None)
    pull = a_pull(base=base, labels=("auto:ship",))
    assert standing_of(pull, details, Memory({}), RepoConfig(), an_issue()).move is move


def test_only_the_opening_of_a_description_makes_a_layer():
    assert number_below(a_pull(body="Closes #1\r\n\r\nStacked on #7, which merges first.")) == 7
    assert number_below(a_pull(body="Closes #1\n\nA fix.\n\nStacked on #7")) is None
    assert number_below(a_pull(body="Stacked on #7", from_fork=True)) is None
