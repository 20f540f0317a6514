"""What the actions that are the same in every view do."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from chernabog_tui.store.commands import SetPaused, Tick
from chernabog_tui.ui.actions import TABS
from chernabog_tui.ui.dialogs.confirm import Confirm
from chernabog_tui.ui.dialogs.palette import Palette
from chernabog_tui.ui.dialogs.reader import Reader, help_page
from chernabog_tui.ui.leaving import leave
from chernabog_tui.ui.overview import Overview
from chernabog_tui.ui.pager.blocks import GAP, Document, document, remark
from chernabog_tui.ui.room import Exit
from chernabog_tui.ui.themes import Tone
from chernabog_tui.ui.toasts import send, warn
from chernabog_tui.ui.view import Handler, View, call

if TYPE_CHECKING:
    from chernabog_tui.ui.frame import Frame


def handlers(frame: "Frame") -> dict[str, Handler]:
    app, room, overview = frame.app, frame.room, frame.overview

    def leaving(handler: Handler) -> Handler:
        return partial(_unless_unsaved, frame, frame.stack, handler)

    return {
        **{str(tab.tab): leaving(partial(frame.turn_to, tab)) for tab in TABS},
        "close": partial(_unless_unsaved, frame, [frame.view], frame.close),
        "pause": partial(send, frame, room, SetPaused(paused=not overview.paused)),
        "tick": partial(send, frame, room, Tick()),
        "problems": lambda: app.push_screen(Reader("Problems", _problems_page(overview))),
        "set-up": leaving(partial(leave, app, room, overview, Exit.SET_UP)),
        "demo": leaving(partial(leave, app, room, overview, Exit.DEMO)),
        "theme": app.action_toggle_dark,
        "palette": partial(_open_palette, frame),
        "help": lambda: app.push_screen(Reader("Keys", help_page(room.keymap, frame.view.place))),
        "quit": leaving(partial(leave, app, room, overview, None)),
    }


async def _unless_unsaved(frame: "Frame", views: Sequence[View], handler: Handler) -> None:
    """Run a handler that does away with these views, asking first if that loses work."""

    async def discard() -> None:
        async with frame.room.turn:
            await call(handler)

    if lost := next(filter(None, (view.unsaved for view in views)), None):
        agreed = partial(frame.app.call_later, discard)
        await frame.app.push_screen(Confirm("Discard", lost, "Nothing is written.", agreed))
    else:
        await call(handler)


async def _open_palette(frame: "Frame") -> None:
    subject = frame.situation.subject

    async def run(action: str) -> None:
        if subject != frame.situation.subject:
            warn(frame.app, "The selection moved on while the palette was open. Nothing was done.")
        else:
            await frame.action_press(action)

    await frame.app.push_screen(Palette(frame.room.keymap, frame.situation, run))


def _problems_page(overview: Overview) -> Document:
    pause = overview.engine.api_pause
    texts = [*overview.problems, *([f"Requests to GitHub are paused: {pause}"] if pause else [])]
    return document(*(block for text in texts for block in (remark(text, Tone.PLAIN), GAP)))
