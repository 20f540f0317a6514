"""Holds a review in the inbox, where posting it would speak in a person's name."""

from typing import Literal

from pydantic import Field

from chernabog_tui.config import yamlfile
from chernabog_tui.config.yamlfile import Section
from chernabog_tui.engine import wait
from chernabog_tui.engine.ending import Skip, Superseded
from chernabog_tui.engine.journal import Step
from chernabog_tui.engine.run import LiveRun
from chernabog_tui.github.model import Pull, ReviewState, same
from chernabog_tui.policy.feedback import requests_changes
from chernabog_tui.policy.memory import Memory
from chernabog_tui.policy.merge import PullFacts
from chernabog_tui.sdk.answers import Verdict
from chernabog_tui.sdk.blocks.reading import polled_facts, read_pull
from chernabog_tui.sdk.repo import is_own_here, personas_of
from chernabog_tui.store.inbox import Decision, EntryKind

_HOW_TO_EDIT = "# Saving a change posts this review. `verdict` is approve or request-changes.\n"


class _EditableFinding(Section):
    path: str
    line: int = Field(ge=1)
    body: str = Field(min_length=1)


class _EditableReview(Section):
    verdict: Literal["approve", "request-changes"]
    summary: str = Field(min_length=1)
    comments: tuple[_EditableFinding, ...] = ()


async def needs_persons_word(run: LiveRun, pull: Pull) -> bool:
    """Whether the review would go on another's pull request, or replace the person's own."""
    login, enrolment = (await run.user()).login, run.station.enrolment
    if login.casefold() in run.shared.config.bots:
        return False
    known = Memory(await run.recall(pull.number))
    by_persona = any(same(pull.author, each) for each in personas_of(enrolment)[0])
    if not (by_persona and is_own_here(pull, known, enrolment)):
        return True
    reviews = await (await run.github()).reviews(pull.number)
    verdicts = [
        r for r in reviews if same(r.author, login) and r.state is not ReviewState.COMMENTED
    ]
    return (
        bool(verdicts) and requests_changes(verdicts[-1]) and not known.is_an_engines(verdicts[-1])
    )


async def confirm(run: LiveRun, pull: Pull, verdict: Verdict) -> Verdict:
    """The review as the person wants it posted. If they drop it, the run ends as skipped."""
    login = (await run.user()).login

    def is_same_change(facts: PullFacts | None) -> bool:
        now = facts.pull if facts else None
        return now is not None and now.is_open and (now.head, now.base) == (pull.head, pull.base)

    async def moot() -> bool:
        if is_same_change(polled_facts(run, pull.number)):
            return False
        return not is_same_change(await read_pull(run, pull.number))

    async def describe(_: Step) -> str:
        ci = (await read_pull(run, pull.number)).ci.summary
        outcome = "approves" if verdict.approves else "requests changes to"
        return "\n\n".join(
            [
                f"An agent's review {outcome} {pull.author}'s pull request into `{pull.base}`. "
                f"It would be posted as **{login}**. CI when it was written: {ci}.",
                verdict.summary,
                *(f"`{each.path}:{each.line}`: {each.body}" for each in verdict.comments),
            ]
        )

    body = await run.journal.step("describe", describe, str)
    if run.claim.held:  # the wait may take days, and the author's machine may have work to do
        await run.lend_claim()
    reply = await wait.gate(
        run,
        "inbox",
        EntryKind.REVIEW_DRAFT,
        f"Post this review? {pull.title}",
        body,
        moot,
        editable=_HOW_TO_EDIT + yamlfile.dump(verdict.model_dump(mode="json")),
        check=_from_yaml,
    )
    if reply.decision is Decision.WITHDRAWN:
        raise Superseded(f"#{pull.number} changed while its review waited for a person.")
    if not reply.approved:
        raise Skip("A person dropped the review.")
    return verdict if reply.edit is None else _from_yaml(reply.edit)


def _from_yaml(text: str) -> Verdict:
    return Verdict.model_validate(yamlfile.parse(text, _EditableReview, "review").model_dump())
