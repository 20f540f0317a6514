"""Giving a review."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from chernabog_tui.engine.journal import Step
from chernabog_tui.engine.run import LiveRun
from chernabog_tui.engine.write import write
from chernabog_tui.errors import UserError
from chernabog_tui.github.model import LineComment, Pull, Review, ReviewState, same
from chernabog_tui.github.repository import tolerating
from chernabog_tui.policy import memory
from chernabog_tui.policy.objections import (
    decisive_reviews,
)
from chernabog_tui.sdk import outgoing
from chernabog_tui.sdk.answers import Finding, Verdict
from chernabog_tui.sdk.blocks.reading import pull_of, read_facts
from chernabog_tui.sdk.briefing import as_data
from chernabog_tui.sdk.run import Run
from chernabog_tui.text import marker

_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@dataclass(frozen=True)
class EarlierReview:
    """This persona's last review of a pull request. Its text is fenced, for a prompt."""

    count: int
    """How many it has given, this one included."""
    head: str
    approved: bool
    text: str
    rounds_used: int
    """Its requests for changes since it last approved. Zero if a person started this run."""


async def earlier_review(run: Run[Pull], *, id: str = "earlier-review") -> EarlierReview:
    live = run._live

    async def do(_: Step) -> EarlierReview:
        pull, details, known = await read_facts(live, run.subject.number)
        login = (await live.user()).login
        mine = [review for review in decisive_reviews(details, known) if same(review.author, login)]
        if not mine:
            raise UserError(f"{login} has not reviewed #{pull.number} yet. Run `review` first.")
        rejections = takewhile(lambda r: r.state is ReviewState.CHANGES_REQUESTED, reversed(mine))
        last = mine[-1]
        return EarlierReview(
            count=len(mine),
            head=last.head,
            approved=last.state is ReviewState.APPROVED,
            text=await quote_review(live, last.id, last.body),
            rounds_used=0 if live.record.by_hand else len(list(rejections)),
        )

    return await live.journal.step(id, do, EarlierReview)


async def quote_review(run: LiveRun, review: int, body: str) -> str:
    comments = await (await run.github()).line_comments(pull_of(run).number, review)
    return as_data("\n\n".join([body, *(f"{c.path}:{c.line}: {c.body}" for c in comments)]))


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
            await keep_verdict(live, review, pull.author, state, verdict.summary)
        return review

    async def send(step: Step) -> int:
        github, text = await live.github(), verdict.summary
        event = "APPROVE" if verdict.approves else "REQUEST_CHANGES"
        if await is_solo():
            event = "COMMENT"
            text = f"**{'Approved' if verdict.approves else 'Changes requested'}.** {text}"
        step.summary = verdict.verdict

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


async def keep_verdict(run: LiveRun, id: int, author: str, state: ReviewState, body: str) -> None:
    pull, now = pull_of(run), run.shared.clock()
    review = Review(
        id=id, author=author, at=now, by_writer=True, state=state, head=pull.head, body=body
    )
    await run.remember(pull.number, memory.verdict(id), review.model_dump_json())
