"""The merge decision, over generated histories of a pull request.

A history is a list of things that happen, in any order. `Story` plays them into facts, and keeps
its own plain account of the truth beside those, which is what the decision is held to.
"""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from chernabog_tui.github.checks import Checks
from chernabog_tui.github.model import RETARGETED
from chernabog_tui.github.rules import Rules
from chernabog_tui.policy import memory
from chernabog_tui.policy.merge import MergeAction, decide
from chernabog_tui.policy.moves import Move
from chernabog_tui.text import sealed
from tests.support import pull_facts as make
from tests.support.pull_facts import PUSHED

GRACE, TIMEOUT = 180, 7200
NAMES = ["test", "slow", "policy"]
people = st.sampled_from(["ann", "bob", "outsider", "helper[bot]"])
words = st.sampled_from(["", "Wait."])
happenings = st.one_of(
    st.tuples(st.just("report"), st.sampled_from(NAMES), st.just("passed")),
    st.tuples(
        st.just("report"),
        st.sampled_from(NAMES),
        st.sampled_from(["pending", "failed", "cancelled"]),
    ),
    st.tuples(
        st.just("review"),
        people,
        st.sampled_from(["APPROVED", "CHANGES_REQUESTED", "COMMENTED", "DISMISSED"]),
        words,
    ),
    st.tuples(st.just("agent_reviews"), st.sampled_from(["APPROVED", "CHANGES_REQUESTED"])),
    st.tuples(st.just("comment"), people, st.booleans()),
    st.tuples(st.just("wait"), st.sampled_from([40, GRACE, TIMEOUT])),
    st.tuples(st.just("github_says"), st.sampled_from(["clean", "blocked", "unknown", "new"])),
    st.tuples(st.just("request"), st.sampled_from(["owner", "acme/core"])),
    st.tuples(st.sampled_from(["push", "retarget", "agent_answers", "person_says_merge"])),
    st.tuples(st.sampled_from(["go_green", "agent_answers", "person_says_merge"])),
)
stories = st.builds(
    lambda required, on_base, ready: Story(required, on_base, ready),
    st.sets(st.sampled_from(NAMES), max_size=1),
    st.sets(st.sampled_from(NAMES), max_size=2),
    st.booleans(),
)
histories = st.lists(happenings, max_size=12)


class Story:
    def __init__(self, required, on_base, ready):
        base_checks = tuple(make.check(name) for name in on_base)
        self.facts = make.pull_facts(
            checks=[], reviews=(), rules=Rules(checks=required), base_checks=base_checks
        )
        self.required, self.on_base = required, on_base
        self.checks = {}
        self.approvers = set()
        """Of this head and this base."""
        self.words = []
        """The unsettled ones, each as its author and its form."""
        self.has_word = False
        if ready:
            self.go_green()

    def play(self, history):
        yield self
        for name, *arguments in history:
            getattr(self, name)(*arguments)
            yield self

    def _add(self, field, *posts):
        added = (*getattr(self.facts.details, field), *posts)
        self.facts = make.with_details(self.facts, **{field: added})

    def _change_pull(self, **fields):
        self.facts = replace(self.facts, pull=self.facts.pull.model_copy(update=fields))

    def _show_checks(self):
        made = {"policy": make.status}
        results = [made.get(name, make.check)(name, state) for name, state in self.checks.items()]
        self.facts = make.with_details(self.facts, checks=Checks(results=results))

    def report(self, name, state):
        self.checks[name] = state
        self._show_checks()

    def go_green(self):
        for name in NAMES:
            self.report(name, "passed")
        self.agent_reviews("APPROVED")

    def _verdict(self, author, state):
        if state == "APPROVED":
            self.approvers.add(author)
        elif state != "COMMENTED":
            self.approvers.discard(author)

    def review(self, author, state, body):
        post = make.review(author, state, body, self.facts.pull.head)
        self._add("reviews", post)
        if not post.by_writer:
            return
        self._verdict(author, state)
        if state == "APPROVED" and (author, "request") in self.words:
            last = max(n for n, each in enumerate(self.words) if each == (author, "request"))
            taken_back = ((author, "request"), (author, "line"))
            earlier = [each for each in self.words[: last + 1] if each not in taken_back]
            self.words = earlier + self.words[last + 1 :]
        if state == "CHANGES_REQUESTED" or body:
            self.words.append((author, "request" if state == "CHANGES_REQUESTED" else "review"))

    def agent_reviews(self, state):
        """Under a login that a person uses too."""
        self._add("reviews", make.review("ann", state, sealed("So."), self.facts.pull.head))
        self._verdict("ann", state)

    def comment(self, author, on_a_line):
        post = (make.line_comment if on_a_line else make.comment)(author)
        self._add("line_comments" if on_a_line else "comments", post)
        if post.by_writer:
            self.words.append((author, "line" if on_a_line else "comment"))

    def wait(self, seconds):
        self.facts = replace(self.facts, now=self.facts.now + seconds)

    def github_says(self, state):
        self._change_pull(mergeable_state=state)

    def request(self, who):
        self._change_pull(**{"teams" if "/" in who else "requested": (who,)})

    def push(self):
        self._change_pull(head=f"{self.facts.pull.head}+")
        self.facts = replace(self.facts, now=PUSHED)
        self.checks, self.approvers, self.has_word = {}, set(), False
        self._show_checks()

    def retarget(self):
        self._change_pull(base=f"{self.facts.pull.base}+")
        self._add("events", make.event(RETARGETED))
        self.approvers, self.has_word = set(), False

    def agent_answers(self):
        self.facts = make.answered(self.facts)

    def person_says_merge(self):
        if decide(self.facts).action is MergeAction.ASK:
            self.facts = make.with_persons_word(self.facts)
            self.words, self.has_word = [], True


@settings(max_examples=400)
@given(stories, histories)
def test_it_never_merges_over_a_failed_or_missing_check_a_stale_approval_or_a_writers_words(
    story, history
):
    for now in story.play(history):
        if decide(now.facts).action is not MergeAction.MERGE:
            continue
        assert now.words == []
        assert not {"failed", "cancelled"} & set(now.checks.values())
        assert all(now.checks.get(name) == "passed" for name in now.required)
        assert now.facts.pull.mergeable_state == "clean"
        if not now.has_word:
            assert now.approvers
            assert set(now.checks.values()) == {"passed"}
            assert now.on_base <= now.checks.keys() or now.facts.now - PUSHED >= GRACE


@settings(max_examples=400)
@given(stories, histories)
def test_it_names_what_it_waits_for_and_merges_once_each_such_thing_has_come(story, history):
    *_, now = story.play(history)
    for _ in range(12):
        decision, pull = decide(now.facts), now.facts.pull
        if decision.action is MergeAction.MERGE:
            return
        if decision.action is MergeAction.ASK:
            assert decision.concerns
            now.person_says_merge()
        elif decision.move is Move.ADDRESS_REVIEW:
            assert now.facts.feedback.unanswered
            now.agent_answers()
        elif decision.move is Move.REQUEST_REVIEW:
            for author in {each.author for each in now.facts.feedback.opposition} or {"ann"}:
                now.review(author, "APPROVED", "")
        elif named := [name for name in NAMES if name in decision.reason]:
            assert all(now.checks.get(name) != "passed" for name in named)
            for name in named:
                now.report(name, "passed")
        elif "no checks yet" in decision.reason:
            now.facts = make.remembering(now.facts, {memory.GRACE_OVER: pull.head})
        else:
            assert decision.move is Move.WAIT_FOR_GITHUB
            assert decision.needs_person or pull.mergeable_state == "unknown"
            now.github_says("clean")
    raise AssertionError(f"It still {decision.reason}.")


@given(stories, histories)
def test_no_wait_for_github_outlasts_the_ci_timeout_without_showing_in_the_inbox(story, history):
    *_, now = story.play([*history, ("wait", TIMEOUT)])
    decision = decide(now.facts)
    assert decision.move is not Move.WAIT_FOR_GITHUB or decision.needs_person


@given(stories, histories, st.randoms(use_true_random=False))
def test_the_order_in_which_github_lists_the_facts_changes_nothing(story, history, dice):
    *_, now = story.play(history)
    fields = ("comments", "line_comments", "reviews", "events")
    lists = {name: getattr(now.facts.details, name) for name in fields}
    shuffled = {name: tuple(dice.sample(each, len(each))) for name, each in lists.items()}
    assert decide(make.with_details(now.facts, **shuffled)) == decide(now.facts)
