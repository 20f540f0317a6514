"""A pane that shows a yes-or-no question above a diff."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static

from chernabog_tui.ui.core.keymap import Keymap
from chernabog_tui.ui.core.themes import Tone
from chernabog_tui.ui.core.view import Handler, movement_handlers
from chernabog_tui.ui.screens.proposal.actions import PROPOSAL
from chernabog_tui.ui.widgets.bars import content
from chernabog_tui.ui.widgets.diff.page import contents
from chernabog_tui.ui.widgets.diff.pane import DiffPane
from chernabog_tui.ui.widgets.diff.patch import parse_patch
from chernabog_tui.ui.widgets.pager.blocks import PageBlock


@dataclass(frozen=True)
class Proposal:
    question: str
    effect: str
    patch: str
    notes: Sequence[PageBlock] = ()


def to_trust(repo: str, patch: str) -> Proposal:
    files = parse_patch(patch)
    notes = contents(files) if len(files) > 1 else ()
    return Proposal(f"Trust this change to {repo}?", "Its code will run as you.", patch, notes)


class ProposalPane(Vertical):
    DEFAULT_CSS = """
    ProposalPane > Static {
        padding: 0 1;
        background: $warning 15%;
    }
    ProposalPane > DiffPane {
        height: 1fr;
    }
    """

    def __init__(self, proposal: Proposal, keymap: Keymap) -> None:
        super().__init__()
        self._proposal, self._keymap, self._diff = proposal, keymap, DiffPane()

    def compose(self) -> ComposeResult:
        asked = (self._proposal.question, Tone.STRONG), (f" {self._proposal.effect}  ", Tone.PLAIN)
        yield Static(content(*asked, *self._keymap.hint("{accept} yes  {close} no", Tone.PLAIN)))
        yield self._diff

    def on_mount(self) -> None:
        self._diff.show_files(parse_patch(self._proposal.patch), self._proposal.notes)

    def handlers(self) -> dict[str, Handler]:
        every = {**self._diff.handlers(), **movement_handlers(self._diff, beside=self._diff)}
        return {action: every[action] for action in every.keys() & PROPOSAL.actions.keys()}
