"""The line below a session in which the user types a message to the agent."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Input

from chernabog_tui.store.commands import Reply, Say
from chernabog_tui.store.runs import RunRecord
from chernabog_tui.ui.core.context import UiContext
from chernabog_tui.ui.core.toasts import send
from chernabog_tui.ui.widgets.input_line import InputLine, key_hints


class MessageLine(InputLine):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "send", priority=True),
        Binding("escape", "leave", priority=True),
    ]
    hints = key_hints(("enter", "send"), ("esc", "leave"))

    def __init__(self, ctx: UiContext) -> None:
        super().__init__(">", "tell the agent…")
        self._ctx = ctx
        self._run: int | None = None
        self._drafts: dict[int | None, str] = {}

    def show(self, run: RunRecord | None) -> None:
        """Address this run. While the user is typing, the line stays with the run that it had."""
        if not self.typing:
            self._switch_to(run.id if run and run.agent and not run.status.ended else None)
            self.display = self._run is not None

    def write_to(self, run: RunRecord) -> None:
        self._switch_to(run.id)
        self.start()

    def _switch_to(self, run: int | None) -> None:
        if run != self._run:
            self._drafts[self._run], self._run = self._input.value, run
            self._input.value = self._drafts.pop(run, "")

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()

    def action_send(self) -> None:
        run, text = self._run, self.text

        def keep_if_refused(reply: Reply) -> None:
            if not reply.ok and self._run == run:
                self._input.value = self._input.value or text

        if run is not None and text:
            self._input.clear()
            send(self, self._ctx, Say(run=run, text=text), keep_if_refused)
        self.action_leave()
