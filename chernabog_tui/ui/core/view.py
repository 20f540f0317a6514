"""What the frame needs of a view: a tab of the top bar, or one opened over a tab."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import ClassVar, Protocol, cast

from textual.containers import Vertical
from textual.content import Content
from textual.message import Message

from chernabog_tui.ui.core.action import KeyScope, ViewState
from chernabog_tui.ui.core.context import UiContext
from chernabog_tui.ui.core.overview import Overview

NARROW = 70
"""With fewer columns than this, only the side that the person is in is shown."""

Handler = Callable[[], Awaitable[object] | object]


class _ViewStack(Protocol):
    async def open(self, view: "View") -> None: ...

    async def close(self) -> None: ...


class _Scrolled(Protocol):
    def scroll_rows(self, rows: int) -> None: ...


class _Moved(Protocol):
    def step(self, direction: int) -> None: ...

    def scroll_pages(self, pages: int) -> None: ...

    def scroll_to_edge(self, direction: int) -> None: ...


def movement_handlers(pane: _Moved, beside: _Scrolled) -> dict[str, Handler]:
    """Moving in the pane that the person is in, and scrolling the page that shows its selection."""
    return {
        "down": partial(pane.step, 1),
        "up": partial(pane.step, -1),
        "page-down": partial(pane.scroll_pages, 1),
        "page-up": partial(pane.scroll_pages, -1),
        "top": partial(pane.scroll_to_edge, -1),
        "bottom": partial(pane.scroll_to_edge, 1),
        "scroll-down": partial(beside.scroll_rows, 3),
        "scroll-up": partial(beside.scroll_rows, -3),
    }


class View(Vertical):
    """A view that isn't shown does nothing."""

    scope: ClassVar[KeyScope]

    class Changed(Message):
        """It has changed by itself, and the frame is to draw again."""

    def __init__(self, ctx: UiContext) -> None:
        super().__init__()
        self.ctx = ctx
        self.overview = Overview()

    async def read(self, overview: Overview) -> None:
        """Catch up with the store."""
        self.overview = overview

    async def run_while_shown(self) -> None:
        """Keep up with what changes outside the store. Cancelled when another view is shown."""

    def draw(self, view_state: ViewState) -> None:
        raise NotImplementedError

    def handlers(self) -> dict[str, Handler]:
        """The actions that it has, by id."""
        raise NotImplementedError

    async def act(self, action: str) -> None:
        await call(self.handlers()[action])

    def extend_state(self, view_state: ViewState) -> ViewState:
        """The situation, with what only this view knows of it."""
        return view_state

    @property
    def typing_hints(self) -> Content:
        """The footer, while a field of the view has the keys."""
        return Content()

    @property
    def unsaved(self) -> str | None:
        """What closing it would lose. The frame asks first."""
        return None

    async def open(self, view: "View") -> None:
        """Show a view over this one until it is closed. Hold the turn, as a handler does."""
        await cast(_ViewStack, self.screen).open(view)

    async def close(self) -> None:
        """Go back to the view under this one, without asking. Hold the turn, as a handler does."""
        await cast(_ViewStack, self.screen).close()


async def call(handler: Handler) -> None:
    if isinstance(outcome := handler(), Awaitable):
        await outcome
