"""A small app that shows one proposal, for `chernabog trust`."""

from pathlib import Path

from textual import events
from textual.app import App, ComposeResult

from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import load_machine_config
from chernabog_tui.ui.core.keymap import Keymap
from chernabog_tui.ui.core.themes import theme_named
from chernabog_tui.ui.screens.proposal.actions import PROPOSAL
from chernabog_tui.ui.screens.proposal.pane import Proposal, ProposalPane, to_trust
from chernabog_tui.ui.shell.action_table import SCOPES, actions_in
from chernabog_tui.ui.shell.status_bars import hint_row
from chernabog_tui.ui.widgets.bars import Bar


class ProposalApp(App[bool], inherit_bindings=False):
    CSS_PATH = Path(__file__).parents[1] / "app.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, home: Home, proposal: Proposal) -> None:
        config = load_machine_config(home)
        keymap, theme = Keymap(SCOPES, config.keys), theme_named(config.theme)
        super().__init__()
        self._keys, self._pane = keymap, ProposalPane(proposal, keymap)
        self.register_theme(theme)
        self.theme = theme.name
        self.animation_level = "none"

    def compose(self) -> ComposeResult:
        footer = Bar(id="footer")
        offered = ("down", "next-hunk", "next-file", "side-by-side")
        footer.show(lambda _: hint_row(self._keys, offered))
        yield from (self._pane, footer)

    def on_key(self, event: events.Key) -> None:
        spellings, actions = (event.key, event.character or ""), actions_in(PROPOSAL)
        self._run(next(filter(None, (self._keys.action_of(x, actions) for x in spellings)), ""))

    def on_bar_clicked(self, event: Bar.Clicked) -> None:
        self._run(event.target)

    def _run(self, action: str) -> None:
        if action in ("accept", "close", "quit"):
            self.exit(action == "accept")
        elif handler := self._pane.handlers().get(action):
            handler()


def ask_trust(home: Home, repo: str, patch: str) -> bool:
    return bool(ProposalApp(home, to_trust(repo, patch)).run())
