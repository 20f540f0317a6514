"""A proposed change in the control room."""

from textual.app import ComposeResult

from chernabog_tui.ui.action import Situation
from chernabog_tui.ui.proposal.actions import PROPOSAL
from chernabog_tui.ui.proposal.pane import Proposal, ProposalPane
from chernabog_tui.ui.room import Room
from chernabog_tui.ui.view import Handler, View, call


class ProposalView(View):
    place = PROPOSAL

    def __init__(self, room: Room, proposal: Proposal, accepted: Handler) -> None:
        super().__init__(room)
        self._pane, self._accepted = ProposalPane(proposal, room.keymap), accepted

    def compose(self) -> ComposeResult:
        yield self._pane

    def draw(self, situation: Situation) -> None:
        """What is proposed never changes under the reader."""

    def handlers(self) -> dict[str, Handler]:
        return {"accept": self._accept, **self._pane.handlers()}

    async def _accept(self) -> None:
        await self.close()
        await call(self._accepted)
