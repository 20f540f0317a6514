"""The form for writing or correcting a pull request's draft, and confirming it."""

from textual import on
from textual.app import ComposeResult
from textual.widgets import Input

from chernabog_tui.store.commands import Command, OfferDraft
from chernabog_tui.store.inbox import Entry, EntryKind
from chernabog_tui.ui.widgets.dialogs.command_form import CommandForm, Draft, Send


class DraftForm(CommandForm):
    def __init__(self, entry: Entry, draft: Draft, send: Send) -> None:
        title = f"Open the pull request for #{entry.item}?"
        super().__init__(title, "open it", draft, send, ("tab", "next field", "app.focus_next"))
        assert entry.run
        self._run = entry.run
        draft.setdefault("body", entry.body if entry.kind is EntryKind.DRAFT else "")
        self._title = Input(draft.get("title", entry.title), id="title", select_on_focus=False)
        self._body = self.text_area("body", "What changes, why this way, and how it was checked")

    def fields(self) -> ComposeResult:
        yield from (self._title, self._body, self.status)

    def on_mount(self) -> None:
        self._title.cursor_blink = False
        self.set_focus(self._title)

    @on(Input.Submitted)
    def _title_entered(self) -> None:
        self.set_focus(self._body)

    def command(self) -> Command:
        title, body = self._title.value, self._body.text
        return OfferDraft(run=self._run, title=title, body=body, confirmed=True)
