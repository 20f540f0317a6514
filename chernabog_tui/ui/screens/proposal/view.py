"""Shows a proposal over a tab of the control room."""

from textual.app import ComposeResult

from chernabog_tui.ui.core.action import ViewState
from chernabog_tui.ui.core.context import UiContext
from chernabog_tui.ui.core.view import Handler, View, call
from chernabog_tui.ui.screens.proposal.actions import PROPOSAL
from chernabog_tui.ui.screens.proposal.pane import Proposal, ProposalPane


class ProposalView(View):
    scope = PROPOSAL

    def __init__(self, ctx: UiContext, proposal: Proposal, accepted: Handler) -> None:
        super().__init__(ctx)
        self._pane, self._accepted = ProposalPane(proposal, ctx.keymap), accepted

    def compose(self) -> ComposeResult:
        yield self._pane

    def draw(self, view_state: ViewState) -> None:
        """Nothing to do: a proposal never changes while it is shown."""

    def handlers(self) -> dict[str, Handler]:
        return {"accept": self._accept, **self._pane.handlers()}

    async def _accept(self) -> None:
        await self.close()
        await call(self._accepted)
