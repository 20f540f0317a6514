"""The digest that the control room opens with after time away."""

import asyncio
from collections.abc import Mapping, Sequence

from textual.app import App

from chernabog_tui.ui.dialogs.reader import Reader
from chernabog_tui.ui.pager.blocks import GAP, Block, Document, Heading, Term, document
from chernabog_tui.ui.room import Room
from chernabog_tui.ui.themes import Tone

READER = "control room"
AWAY_SECONDS = 3600
PRESENT_SECONDS = 60


async def greet_after_absences(app: App[object], room: Room) -> None:
    """A laptop's sleep is time away too."""
    while True:
        last, now = await room.store.history.last_looked(READER), room.clock()
        if last is not None and now - last >= AWAY_SECONDS:
            from chernabog_tui.bundles.digest import digest_since  # it brings the engine along

            digest = await digest_since(room.home, room.store, last)
            if digest.has_news:
                app.push_screen(Reader(f"Since {digest.when}", digest_page(digest.sections)))
        await room.store.history.note_look(READER, now)
        await asyncio.sleep(PRESENT_SECONDS)


def digest_page(sections: Mapping[str, Sequence[str]]) -> Document:
    blocks: list[Block] = []
    for title, lines in sections.items():
        blocks += [GAP, Heading(title)]
        blocks += [Term(("•", Tone.MUTED), ((line, Tone.PLAIN),), 2) for line in lines]
    return document(*blocks[1:])
