"""Taking up a request for changes, and going back to those who made it."""

from dataclasses import dataclass

from chernabog_tui.engine.ending import Superseded
from chernabog_tui.engine.journal import Step
from chernabog_tui.github.model import Pull
from chernabog_tui.policy import memory
from chernabog_tui.policy.memory import Memory
from chernabog_tui.policy.objections import objections, unaddressed
from chernabog_tui.sdk.blocks.reading import read_facts
from chernabog_tui.sdk.blocks.request import ask_of, pick_reviewer
from chernabog_tui.sdk.blocks.review import quote_review
from chernabog_tui.sdk.run import Run


@dataclass(frozen=True)
class Remarks:
    id: int
    author: str
    text: str
    """Fenced, for a prompt."""
    informal: bool


@dataclass(frozen=True)
class Feedback:
    """The requests for changes that no run has addressed."""

    round: int
    """How many there have been on this pull request, these included."""
    head: str
    """The head that the latest was about."""
    remarks: tuple[Remarks, ...]


async def read_feedback(run: Run[Pull], *, id: str = "read-feedback") -> Feedback:
    live = run._live

    async def do(step: Step) -> Feedback:
        pull, details, known = await read_facts(live, run.subject.number)
        lifted = details.last("unlabeled", live.config.labels.needs_human)
        if lifted and not live.record.by_hand:
            # No later approval can withdraw a comment, so taking the label off does.
            for each in unaddressed(pull, details, known):
                if each.informal and int(each.at) <= lifted.at:
                    await live.remember(pull.number, memory.addressed(each.id), "withdrawn")
            known = Memory(await live.recall(pull.number))
        if not (standing := unaddressed(pull, details, known)):
            raise Superseded(f"No request for changes stands on #{pull.number}.")
        step.summary = f"from {', '.join(dict.fromkeys(each.author for each in standing))}"
        remarks = [
            Remarks(
                each.id, each.author, await quote_review(live, each.id, each.body), each.informal
            )
            for each in standing
        ]
        count = len(objections(pull, details, known))
        return Feedback(count, standing[-1].head or pull.head, tuple(remarks))

    return await live.journal.step(id, do, Feedback)


async def ask_again(run: Run[Pull], feedback: Feedback, *, id: str = "ask-again") -> None:
    """Count the feedback as addressed, and ask its authors to look again, as `<id>-<round>`."""
    live, pull = run._live, run.subject

    async def pick(_: Step) -> list[str | None]:
        authors = dict.fromkeys(each.author for each in feedback.remarks if not each.informal)
        return [*authors] if authors else [await pick_reviewer(live, pull)]

    async def do(step: Step) -> None:
        await ask_of(live, step, pull, await live.journal.step("pick", pick, list[str | None]))
        for each in feedback.remarks:
            await live.remember(pull.number, memory.addressed(each.id), "yes")

    await live.journal.step(f"{id}-{feedback.round}", do, None)
