"""Asking for a review, and giving one."""

import random
import re
from collections.abc import Mapping, Sequence

from chernabog_tui.engine import wait
from chernabog_tui.engine.ending import Cancelled, Done, Superseded
from chernabog_tui.engine.flow import Subject
from chernabog_tui.engine.journal import Step
from chernabog_tui.engine.run import LiveRun
from chernabog_tui.engine.write import write
from chernabog_tui.errors import UserError
from chernabog_tui.github.model import LineComment, Pull, Review, ReviewState, same
from chernabog_tui.github.poller import read_details
from chernabog_tui.github.repository import tolerating
from chernabog_tui.sdk import labels, memory, outgoing
from chernabog_tui.sdk.answers import Finding, Verdict
from chernabog_tui.sdk.memory import Memory, Request
from chernabog_tui.sdk.moves import Move, Standing, standing_of
from chernabog_tui.sdk.run import Run
from chernabog_tui.store.inbox import Decision, EntryKind
from chernabog_tui.text import marker, without_markers

REVIEW_RECIPE = "review"
WAIT_FOR_REVIEW = "wait-for-review"
PERSON = "(you)"
"""The author of a verdict given in the inbox. No login can be spelled like this."""

_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


async def request_review(run: Run[Subject], pull: Pull, *, id: str = "request-review") -> None:
    """Ask one of `reviewers`, else a persona that runs `review`, else whoever reads the inbox."""
    live = run._live

    async def do(step: Step) -> None:
        login = await live.journal.step("pick", lambda _: _pick(live, pull), str | None)
        step.summary = f"of {login or 'a person'}"
        if login and not same(login, pull.author):
            await _ask_on_github(live, pull, login)
            return
        request = Request(id=step.nonce, head=live.record.head_sha or pull.head, reviewer=login)
        await live.remember(pull.number, memory.REQUEST, request.model_dump_json())
        if login is None:
            github = await live.github()
            await labels.put_on(
                github, await github.issue(pull.number), live.config.labels.needs_review
            )

    await live.journal.step(id, do, None)


async def _pick(run: LiveRun, pull: Pull) -> str | None:
    enrolment = run.station.enrolment
    personas = enrolment.personas if enrolment else {}
    enrolled = [login for login, flows in personas.items() if REVIEW_RECIPE in flows]
    earlier = [review.author for review in await (await run.github()).reviews(pull.number)]
    for logins in (run.config.reviewers, enrolled):
        if others := [login for login in logins if not same(login, pull.author)]:
            familiar = [login for login in others if any(same(login, each) for each in earlier)]
            return random.choice(familiar or others)
    return next(iter(enrolled), None)


async def _ask_on_github(run: LiveRun, pull: Pull, login: str) -> None:
    async def send(_: Step) -> bool:
        await (await run.github()).request_review(pull.number, login)
        return True

    async def find(_: Step) -> bool | None:
        github = await run.github()
        now = await github.pull(pull.number)
        answered = [r.author for r in await github.reviews(now.number) if r.head == now.head]
        return any(same(login, each) for each in (*now.requested, *answered)) or None

    await write(run, "ask", send, find, bool)


async def post_review(run: Run[Pull], verdict: Verdict, *, id: str = "post-review") -> None:
    """Post the review, pinned to the head that was read.

    GitHub lets no author judge their own pull request. So in solo mode the review is posted as
    a comment, and the store keeps the verdict.
    """
    live, pull = run._live, run.subject
    state = ReviewState.APPROVED if verdict.approves else ReviewState.CHANGES_REQUESTED

    async def is_solo() -> bool:
        return same(pull.author, (await live.user()).login)

    async def keep(review: int) -> int:
        if await is_solo():
            await _keep_verdict(live, review, pull.author, state, verdict.summary)
        return review

    async def send(step: Step) -> int:
        github, text = await live.github(), verdict.summary
        event = "APPROVE" if verdict.approves else "REQUEST_CHANGES"
        if await is_solo():
            event = "COMMENT"
            text = f"**{'Approved' if verdict.approves else 'Changes requested'}.** {text}"
        step.summary, step.red = verdict.verdict, not verdict.approves

        async def submit(inline: Sequence[Finding]) -> int:
            rest = (f"`{f.path}:{f.line}`: {f.body}" for f in verdict.comments if f not in inline)
            body = outgoing.body("\n\n".join((text, *rest)), step.nonce)
            lines = [
                LineComment(path=f.path, line=f.line, body=outgoing.body(f.body)) for f in inline
            ]
            return await keep(await github.create_review(pull, event, body, lines))

        patches = await github.patches(pull.number) if verdict.comments else {}
        if inline := [finding for finding in verdict.comments if in_diff(finding, patches)]:
            with tolerating(422):  # one line that GitHub doesn't accept fails the whole review
                return await submit(inline)
        return await submit(())

    async def find(step: Step) -> int | None:
        login = (await live.user()).login
        for each in await (await live.github()).reviews(pull.number):
            if same(each.author, login) and marker(step.nonce) in each.body:
                return await keep(each.id)
        return None

    await write(live, id, send, find, int)


def in_diff(finding: Finding, patches: Mapping[str, str]) -> bool:
    hunks = _HUNK.findall(patches.get(finding.path, ""))
    return any(0 <= finding.line - int(start) < int(length or 1) for start, length in hunks)


async def wait_for_review(run: Run[Pull]) -> None:
    """Wait in the inbox for a person's verdict on this head. Call it without the claim."""
    await ask_person(run._live, WAIT_FOR_REVIEW, EntryKind.REVIEW, "Review", Move.WAIT_FOR_REVIEW)
    await _keep_persons_verdict(run._live, ReviewState.APPROVED, "")


async def ask_person(run: LiveRun, name: str, kind: EntryKind, verb: str, move: Move) -> None:
    """A gate on the run's pull request, open while `move` is next. Only an approval returns."""
    pull = pull_of(run)

    async def moot() -> bool:
        now, standing = await read_standing(run)
        merges_anyway = move is Move.MERGE and standing.may_merge
        return now.head != pull.head or standing.move is not move or merges_anyway

    body = without_markers(pull.body).strip()
    reply = await wait.gate(run, name, kind, f"{verb}: {pull.title}", body, moot)
    if reply.decision is Decision.WITHDRAWN:
        raise Superseded(f"#{pull.number} changed while it waited for a person.")
    if reply.approved:
        return
    if not reply.message.strip():
        raise Cancelled("A person rejected it.")
    await _keep_persons_verdict(run, ReviewState.CHANGES_REQUESTED, reply.message)
    raise Done("A person requested changes.")


def pull_of(run: LiveRun) -> Pull:
    if not isinstance(run.subject, Pull):
        raise UserError(f"`{run.record.recipe}` works on a pull request, and this run has none.")
    return run.subject


async def read_standing(run: LiveRun) -> tuple[Pull, Standing]:
    """The run's pull request as it is this moment."""
    github = (await run.github()).afresh()
    pull = await github.pull(pull_of(run).number)
    details, known = await read_details(github, pull), Memory(await run.recall(pull.number))
    return pull, standing_of(pull, details, known, run.config)


async def _keep_persons_verdict(run: LiveRun, state: ReviewState, message: str) -> None:
    await _keep_verdict(run, -run.record.id, PERSON, state, message)  # GitHub's ids are positive


async def _keep_verdict(run: LiveRun, id: int, author: str, state: ReviewState, body: str) -> None:
    pull, now = pull_of(run), run.shared.clock()
    review = Review(
        id=id, author=author, at=now, by_writer=True, state=state, head=pull.head, body=body
    )
    await run.remember(pull.number, memory.verdict(id), review.model_dump_json())
