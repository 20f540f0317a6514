"""Prints a run's steps and transcript as they happen."""

from collections.abc import Iterable
from textwrap import indent

from chernabog_tui.cli.support import formatting
from chernabog_tui.cli.support.terminal import say
from chernabog_tui.config.home import Home
from chernabog_tui.store import Store
from chernabog_tui.store.agents import transcript as events
from chernabog_tui.store.agents.transcript import Event, Transcript
from chernabog_tui.store.runs import RunRecord
from chernabog_tui.store.steps import StepRecord, StepState
from chernabog_tui.text import one_line

_MARKS = {StepState.DONE: "✓", StepState.RED: "✗", StepState.FAILED: "✗"}


class RunFollower:
    def __init__(self, home: Home, store: Store, run: int) -> None:
        self._store = store
        self._run = run
        self._transcript = Transcript(home.transcript(run))
        self._offset = 0
        self._said: set[str] = set()

    def skip_to_now(self) -> None:
        """Leave out what the agents have said so far."""
        self._offset = self._transcript.size

    async def catch_up(self) -> RunRecord:
        """Print what is new since the last call."""
        run = await self._store.runs.get(self._run)
        steps = await self._store.steps.of(run.id)
        new, self._offset = self._transcript.read(self._offset)
        for event in new:
            if isinstance(event, events.StepBegan):
                names = [step.name for step in steps]
                self._mark(run, steps[: names.index(event.name)] if event.name in names else [])
            if text := _render(event):
                say(text)
        self._mark(run, steps)
        entry = await self._store.inbox.last_of_run(run.id)
        if entry and entry.decision is None:
            title = "It needs you" if entry.title == run.reason else entry.title
            self._once(f"? {title} ({formatting.entry_hint(entry)})")
        elif run.detail:
            self._once(f"… {run.step}  {run.detail}")
        return run

    def _mark(self, run: RunRecord, steps: Iterable[StepRecord]) -> None:
        for step in steps:
            if step.state in _MARKS and not step.nested:
                summary = "" if step.summary == run.reason else one_line(step.summary)
                self._once(f"{_MARKS[step.state]} {step.name}  {summary}".rstrip())

    def _once(self, line: str) -> None:
        if line not in self._said:
            self._said.add(line)
            say(line)


def outcome(run: RunRecord) -> str:
    """A sentence on how the run ended, or on where it is now."""
    if not run.status.ended:
        return f"Run {run.id} is {run.status}" + (f" at `{run.step}`." if run.step else ".")
    where = f" at `{run.step}`" if run.step and not run.status.succeeded else ""
    saved = f"\nUnpushed work is saved as {run.saved_ref}." if run.saved_ref else ""
    return f"Run {run.id} ended {run.status}{where}. {run.reason}".rstrip() + saved


def _render(event: Event) -> str:
    match event:
        case events.StepBegan():
            return f"● {event.name}"
        case events.Prose() | events.Output() | events.Notice():
            return indent(event.text.rstrip(), "  ")
        case events.ToolCall():
            return f"  ▸ {event.verb} {one_line(event.target)}".rstrip()
        case events.ToolResult():
            return indent(event.text.rstrip(), "    ")
        case _:
            return ""
