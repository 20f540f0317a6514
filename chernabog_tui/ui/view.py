"""What the frame needs of each tab in the top bar."""

from collections.abc import Awaitable, Callable

from textual.containers import Vertical
from textual.message import Message

from chernabog_tui.ui.actions import Situation
from chernabog_tui.ui.overview import Overview
from chernabog_tui.ui.room import Room

POLL_SECONDS = 0.15
CLOCK_SECONDS = 1
NARROW = 70
"""With fewer columns than this, only the side that the person is in is shown."""

Handler = Callable[[], Awaitable[object] | object]


class View(Vertical):
    """A view that isn't shown does nothing."""

    class Changed(Message):
        """It has changed by itself, and the frame is to draw again."""

    def __init__(self, room: Room) -> None:
        super().__init__()
        self.room = room
        self.overview = Overview()

    async def read(self, overview: Overview) -> None:
        """Catch up with the store."""
        self.overview = overview

    async def attend(self) -> None:
        """Keep up with what changes outside the store. Cancelled when another view is shown."""
        raise NotImplementedError

    def draw(self, situation: Situation) -> None:
        raise NotImplementedError

    def handlers(self) -> dict[str, Handler]:
        """The actions that it has, by id."""
        raise NotImplementedError

    async def act(self, action: str) -> None:
        await call(self.handlers()[action])

    def situate(self, situation: Situation) -> Situation:
        """The situation, with what only this view knows of it."""
        raise NotImplementedError


async def call(handler: Handler) -> None:
    if isinstance(outcome := handler(), Awaitable):
        await outcome
