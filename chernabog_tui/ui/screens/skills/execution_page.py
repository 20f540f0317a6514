"""The page for an execution: a batch's progress, or each step's verdict and artifacts."""

from collections.abc import Hashable, Iterator, Sequence

from chernabog_tui.skills.execution_view import (
    Artifact,
    Execution,
    StepAttempt,
    StepStatus,
    StepView,
)
from chernabog_tui.skills.runs.batch import Tally
from chernabog_tui.skills.runs.records import JudgeVerdict
from chernabog_tui.store.inbox import Decision, Entry, EntryKind
from chernabog_tui.store.runs import RunRecord, Status
from chernabog_tui.ui.core.keymap import Keymap
from chernabog_tui.ui.core.status_marks import ENTRY_MARKS, STATUS_MARKS
from chernabog_tui.ui.core.themes import Span, Tone
from chernabog_tui.ui.screens.skills.pages import rendered
from chernabog_tui.ui.widgets.charts import Gauge, Gauges
from chernabog_tui.ui.widgets.pager.blocks import (
    GAP,
    Callout,
    Document,
    Fold,
    Heading,
    PageBlock,
    Paragraph,
    SplitRow,
    Term,
    remark,
)

_MARKS: dict[StepStatus, Span] = {
    StepStatus.PENDING: STATUS_MARKS[Status.QUEUED],
    StepStatus.RUNNING: STATUS_MARKS[Status.RUNNING],
    StepStatus.AWAITING_APPROVAL: ENTRY_MARKS[EntryKind.APPROVAL],
    StepStatus.APPROVED: STATUS_MARKS[Status.DONE],
    StepStatus.COMPLETED: STATUS_MARKS[Status.DONE],
    StepStatus.SKIPPED: STATUS_MARKS[Status.SKIPPED],
    StepStatus.REJECTED: STATUS_MARKS[Status.CANCELLED],
    StepStatus.FAILED: STATUS_MARKS[Status.FAILED],
}
_SHORT = 60


def gate_of(execution: Execution) -> Entry | None:
    """The inbox entry to decide next. If parallel steps are waiting, it is the first one's."""
    return next((step.gate for step in execution.steps if step.gate), None)


def execution_page(execution: Execution, keymap: Keymap) -> Document:
    run, plan = execution.run, execution.plan
    about = [
        run.recipe,
        plan.mode,
        f"pack {plan.pack}",
        f"${execution.cost:,.2f}" if execution.cost else "",
        run.status,
    ]
    page: dict[Hashable, PageBlock] = {"about": remark(" · ".join(filter(None, about)))}
    if execution.retried_as:
        page["reason"] = remark(f"Retried as run {execution.retried_as}.", Tone.NAME)
    elif run.status.retryable and run.reason:
        page["reason"] = Callout(Tone.BAD, (remark(run.reason, Tone.PLAIN),))
    elif run.status is Status.WAITING and not (execution.tally or gate_of(execution)):
        page["reason"] = remark(run.detail, Tone.NAME)
    if execution.tally:
        return page | dict(_batch(execution, execution.tally, keymap))
    if len(plan.symbols) > 1:
        labels = tuple(remark(each.label, Tone.PLAIN) for each in plan.symbols)
        page["symbols"] = Fold(((plan.title, Tone.MUTED),), body=labels)
    page["gap"] = GAP
    for step in execution.steps:
        page |= dict(
            _step(step, deciding=step.gate is not None and step.gate == gate_of(execution))
        )
    return page


def _batch(
    execution: Execution, tally: Tally, keymap: Keymap
) -> Iterator[tuple[Hashable, PageBlock]]:
    share = tally.done / tally.total
    yield "gap", GAP
    yield "bar", Gauges((Gauge("Done", share, (f"{share:.0%}",)),), limited=False)
    yield "tally", remark(str(tally), Tone.STRONG)
    gates = "{next-gate} goes to the next run that waits for you. " if tally.at_gates else ""
    yield "keys", Paragraph(keymap.hint(gates + "{fold} in the list shows its runs."))
    parts = [part for part in execution.parts if part]
    going = [part for part in parts if not part.status.ended]
    groups = {
        "Waiting for you": [part for part in going if part.id in execution.at_gates],
        "Failed": [part for part in parts if part.status.retryable],
        "Running": [part for part in going if part.id not in execution.at_gates],
    }
    for title, runs in groups.items():
        if runs:
            yield from (((title, "gap"), GAP), (title, Heading(title)))
            yield from ((part.id, _part(part, part.id in execution.at_gates)) for part in runs)


def _part(run: RunRecord, at_gate: bool) -> PageBlock:
    mark = ENTRY_MARKS[EntryKind.APPROVAL] if at_gate else STATUS_MARKS[run.status]
    # Show only the title's end, the symbol's name, which tells the runs apart in a narrow pane.
    left = (mark, (f" {run.title.rpartition('/')[2]}", Tone.PLAIN))
    if run.status.ended:
        return Fold(left, body=(remark(run.reason, Tone.PLAIN),))
    return SplitRow(left, ((run.step.partition("/")[0] if at_gate else run.step, Tone.MUTED),))


def _step(step: StepView, *, deciding: bool) -> Iterator[tuple[Hashable, PageBlock]]:
    mark, last = _MARKS[step.status], step.attempts[-1] if step.attempts else None
    body: list[PageBlock] = [remark(step.error, Tone.BAD)] if step.error else []
    if step.gate and step.gate.fault:
        body.append(remark(step.gate.fault, Tone.BAD))
    body += _verdict(step.verdict)
    body += _decision(last) if last else ()
    if written := step.written:
        body.append(remark(f"Wrote v{written.number} of {written.name}.", Tone.NAME))
    body += _artifacts(step.artifacts)
    tries = f" · try {len(step.attempts)}" if len(step.attempts) > 1 else ""
    left = (mark, (f" {step.title}", Tone.STRONG), (tries, Tone.MUTED))
    # The step to decide next gets a new key, so it unfolds even if the user had folded it.
    status = "next to decide" if step.gate and not deciding else step.status
    key = (step.id, deciding and step.gate and step.gate.id)
    yield key, Fold(left, ((status, mark[1]),), tuple(body), unfolded=deciding or bool(step.error))
    for number, attempt in reversed(list(enumerate(step.attempts[:-1], 1))):
        body = [*_verdict(attempt.verdict), *_decision(attempt), *_artifacts(attempt.artifacts)]
        fate = "you rejected it" if attempt.reply else "the judge failed it"
        yield (
            (step.id, "try", number),
            Fold(((f"  try {number}", Tone.MUTED),), ((fate, Tone.MUTED),), tuple(body)),
        )


def _verdict(verdict: JudgeVerdict | None) -> Iterator[PageBlock]:
    if verdict:
        yield remark(f"Judge: {verdict.summary}", Tone.GOOD if verdict.passed else Tone.BAD)
        for each in verdict.criteria:
            mark = STATUS_MARKS[Status.DONE if each.passed else Status.FAILED]
            yield Term(mark, ((each.criterion, Tone.PLAIN), (f"  {each.evidence}", Tone.MUTED)), 2)


def _decision(attempt: StepAttempt) -> Iterator[PageBlock]:
    if (reply := attempt.reply) is None:
        return
    if attempt.automatic:
        yield remark("Approved automatically.", Tone.NAME)
    elif reply.decision is Decision.REJECT and reply.message:
        yield remark(f"Your feedback: {reply.message}", Tone.NAME)
    elif reply.edit is not None:
        yield remark("This is your edit. The judge saw the version before it.", Tone.NAME)


def _artifacts(artifacts: Sequence[Artifact]) -> Iterator[PageBlock]:
    for each in artifacts:
        if len(each.text) < _SHORT and "\n" not in each.text:
            yield Paragraph(((f"{each.file}  ", Tone.SPECIAL), (each.text, Tone.PLAIN)))
        else:
            yield from (Heading(each.file), rendered(each.file, each.text))
