"""Takes up what writers have said on a pull request, and goes back to them."""

from dataclasses import dataclass

from chernabog_tui.engine.ending import Superseded
from chernabog_tui.engine.journal import Step
from chernabog_tui.engine.run import LiveRun
from chernabog_tui.github.model import LineComment, Pull, Review
from chernabog_tui.policy import memory
from chernabog_tui.policy.feedback import Post, is_formal, requests_changes
from chernabog_tui.policy.merge import PullFacts
from chernabog_tui.policy.reviews import PERSON, decisive_reviews, is_advice
from chernabog_tui.sdk.blocks.reading import is_persons_login, read_pull
from chernabog_tui.sdk.blocks.request import ask_of, pick_reviewer
from chernabog_tui.sdk.blocks.review import quote_review
from chernabog_tui.sdk.briefing import as_data
from chernabog_tui.sdk.cards import what_was_done
from chernabog_tui.sdk.run import Run
from chernabog_tui.text import fingerprint, without_markers


@dataclass(frozen=True)
class Remarks:
    id: int
    author: str
    text: str
    """Fenced, for a prompt."""
    informal: bool
    """It is no request for changes on GitHub, so its author isn't asked to review again."""
    fingerprint: str = memory.ANY_TEXT


@dataclass(frozen=True)
class Feedback:
    """The requests for changes and the comments that no run has answered."""

    round: int
    """How many rounds of feedback there have been on this pull request, this one included."""
    head: str
    """The head that the latest was about."""
    remarks: tuple[Remarks, ...]
    blocking: bool = True
    """Someone other than the person at this machine has requested changes."""


async def read_feedback(run: Run[Pull], *, id: str = "read-feedback") -> Feedback:
    live = run._live

    async def do(step: Step) -> Feedback:
        facts = await read_pull(live, run.subject.number)
        if not (posts := await _less_withdrawn(live, facts)):
            raise Superseded(f"#{facts.pull.number} has no feedback to answer.")
        step.summary = f"from {', '.join(dict.fromkeys(each.author for each in posts))}"
        requests = [each for each in posts if isinstance(each, Review) and requests_changes(each)]
        reviews = decisive_reviews(facts.details, facts.known, facts.config)
        earlier_rounds = int(facts.known.get(memory.FEEDBACK_ROUNDS) or 0)
        return Feedback(
            round=max(earlier_rounds + 1, sum(map(requests_changes, reviews))),
            head=requests[-1].head if posts[-1] in requests else facts.pull.head,
            remarks=tuple(_remarks(facts, each) for each in posts),
            blocking=any(not _is_the_persons(live, facts, each) for each in requests),
        )

    return await live.journal.step(id, do, Feedback)


async def _less_withdrawn(run: LiveRun, facts: PullFacts) -> list[Post]:
    """No approval withdraws a comment, so taking `auto:needs-human` off spares the agent it."""
    posts = list(facts.feedback.unanswered)
    lifted = facts.details.last("unlabeled", run.config.labels.needs_human)
    parked = facts.details.last("labeled", run.config.labels.needs_human)
    if not (lifted and parked) or run.record.by_hand or any(map(is_formal, posts)):
        return posts
    for post in [each for each in posts if int(each.at) <= parked.at]:
        await run.remember(facts.pull.number, memory.addressed(post.id), fingerprint(post.body))
        if requests_changes(post):
            await run.remember(facts.pull.number, memory.set_aside(post.id), "It was handed over.")
            await run.remember(facts.pull.number, memory.SET_ASIDE_HEAD, facts.pull.head)
        posts.remove(post)
    return posts


def _is_the_persons(run: LiveRun, facts: PullFacts, review: Review) -> bool:
    by_hand = review in facts.feedback.unsettled
    return review.author == PERSON or (by_hand and is_persons_login(run, review.author))


def _remarks(facts: PullFacts, post: Post) -> Remarks:
    if isinstance(post, LineComment):
        text = as_data(_in_its_thread(facts, post))
    elif isinstance(post, Review) and post not in facts.feedback.unsettled:
        text = quote_review(facts, post)  # an agent's, whose line comments are not listed apart
    elif isinstance(post, Review):
        text = as_data(f"({what_was_done(post)})\n\n{post.body}")
    else:
        text = as_data(post.body)
    return Remarks(post.id, post.author, text, not is_formal(post), fingerprint(post.body))


def _in_its_thread(facts: PullFacts, comment: LineComment) -> str:
    place = comment.place + (f" (as of {comment.head[:12]})" if comment.outdated else "")
    earlier = [
        f"{each.author} wrote earlier in this thread: {without_markers(each.body).strip()}"
        for each in facts.details.line_comments
        if each.thread == comment.thread
        and each.id < comment.id
        and (each.by_writer or is_advice(each, facts.config))
    ]
    return "\n\n".join([*earlier, f"{place}: {comment.body}"])


async def ask_again(run: Run[Pull], feedback: Feedback, *, id: str = "ask-again") -> None:
    """Count the feedback as addressed, and ask for another review, as `<id>-<round>`."""
    live, pull = run._live, run.subject

    async def pick(_: Step) -> list[str | None]:
        authors = dict.fromkeys(each.author for each in feedback.remarks if not each.informal)
        return [*authors] if authors else [await pick_reviewer(live, pull)]

    async def do(step: Step) -> None:
        await ask_of(live, step, pull, await live.journal.step("pick", pick, list[str | None]))
        await _count_as_answered(live, pull, feedback)

    await live.journal.step(f"{id}-{feedback.round}", do, None)


async def set_aside(
    run: Run[Pull], feedback: Feedback, reasons: str, *, id: str = "set-aside"
) -> None:
    """Leave the feedback to the person, as `<id>-<round>`. Nothing is posted.

    The merge then waits in the inbox, with the feedback and `reasons`.
    """
    live, pull = run._live, run.subject

    async def do(step: Step) -> None:
        for each in feedback.remarks:
            await live.remember(pull.number, memory.set_aside(each.id), reasons or "No reason.")
        await live.remember(pull.number, memory.SET_ASIDE_HEAD, pull.head)
        await _count_as_answered(live, pull, feedback)
        step.summary = "left for you to weigh"

    await live.journal.step(f"{id}-{feedback.round}", do, None)


async def _count_as_answered(run: LiveRun, pull: Pull, feedback: Feedback) -> None:
    for each in feedback.remarks:
        await run.remember(pull.number, memory.addressed(each.id), each.fingerprint)
    await run.remember(pull.number, memory.FEEDBACK_ROUNDS, str(feedback.round))
