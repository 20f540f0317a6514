"""Drafts a revision of a prompt or skill that keeps failing, and writes it once approved."""

import secrets
from difflib import unified_diff
from functools import partial
from itertools import count
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from chernabog_tui.bundles import evals, revision_targets
from chernabog_tui.bundles.evals import Eval, EvalSummary
from chernabog_tui.bundles.notebook import Notebook
from chernabog_tui.bundles.revision_targets import RevisionTarget
from chernabog_tui.config import files
from chernabog_tui.engine.runs.context import RunContext
from chernabog_tui.engine.runs.endings import Done, Skip
from chernabog_tui.engine.runs.journal import Step
from chernabog_tui.errors import UserError
from chernabog_tui.packages.conflicts import check_syntax
from chernabog_tui.sdk import Run
from chernabog_tui.skills.definitions.skill import parse_skill
from chernabog_tui.text import fenced, plural
from chernabog_tui.threads import off_loop


async def revise(context: RunContext) -> None:
    run = Run[None](context)

    async def choose(step: Step) -> RevisionTarget:
        found = await revision_targets.most_failing(context.home, context.environ, context.store)
        if found is None:
            raise Skip("No prompt or skill keeps failing.")
        step.summary = f"{found.standing.path} of {found.standing.repo}"
        return found

    subject = await context.journal.step("choose", choose, RevisionTarget)
    await context.update(title=f"Revise {subject.standing.path} of {subject.standing.repo}")
    await run.step("take-up", partial(_mark_addressed, context, subject.standing))
    text = await _approved_text(run, context.record.title, subject)
    await run.step("write", partial(_write, subject, text))
    raise Done(f"Wrote {subject.target}.")


async def _mark_addressed(run: RunContext, standing: EvalSummary) -> None:
    """Mark the failures as addressed before spending anything.

    That way neither a failed draft nor another machine causes a second attempt.
    """
    fields = standing.model_dump(include={"repo", "path"})
    mark = Eval(id=secrets.token_hex(8), at=run.clock(), source="revision", **fields)
    await off_loop(evals.record, Notebook.of(run.home), run.home_id, [mark])


async def _approved_text(run: Run[None], title: str, subject: RevisionTarget) -> str:
    """Draft until a person approves. A rejection with feedback gets another draft."""
    check = partial(_checked, subject)

    def valid(text: str) -> str:
        try:
            return check(text)
        except UserError as error:
            raise ValueError(str(error)) from None

    class Draft(BaseModel):
        """A revised file."""

        summary: str = Field(description="What the failures share, and what you changed for it.")
        text: Annotated[str, AfterValidator(valid)] = Field(description="The whole new file.")

    reviser, feedback = run.session("reviser"), ""
    for n in count(1):
        draft = await reviser.ask(
            f"revise-{n}",
            answer=Draft,
            path=subject.standing.path,
            text=fenced(subject.text),
            failures=subject.standing.evidence,
            feedback=feedback,
        )
        body = _proposal(subject, draft.summary, draft.text)
        reply = await run.gate(f"approve-{n}", title, body, editable=draft.text, check=check)
        if reply.approved:
            return check(draft.text if reply.edit is None else reply.edit)
        if not (feedback := reply.message.strip()):
            break
    raise Skip(f"{subject.target} was not changed.")


def _checked(subject: RevisionTarget, text: str) -> str:
    path, text = subject.standing.path, text.replace("\r\n", "\n").rstrip("\n") + "\n"
    if text.strip() in ("", subject.text.strip()):
        raise UserError(f"The revision of {path} is empty or unchanged.")
    check_syntax(path, text)
    if path.startswith("skills/"):
        parse_skill(text, subject.target)
    return text


def _proposal(subject: RevisionTarget, summary: str, text: str) -> str:
    standing = subject.standing
    lines = unified_diff(subject.text.splitlines(), text.splitlines(), lineterm="")
    return "\n\n".join(
        [
            summary,
            fenced("\n".join(list(lines)[2:]), "diff"),
            f"Approving writes `{subject.target}`. It answers "
            f"{plural(len(standing.evidence), 'recent failure')}:",
            fenced("\n\n".join(standing.evidence), "text"),
        ]
    )


async def _write(subject: RevisionTarget, text: str) -> None:
    target = subject.target
    if target.exists() and files.read_text(target) not in (subject.text, text):
        raise UserError(
            f"{target} has changed since the draft, so it was left as it is. "
            "The draft is in this run's transcript."
        )
    files.replace_text(target, text, files.newline_of(target))
