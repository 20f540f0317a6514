"""The digest of what happened while the user was away."""

import asyncio
from collections.abc import Mapping, Sequence

from textual.app import App

from chernabog_tui.bundles.digest import digest_since
from chernabog_tui.ui.core.context import UiContext
from chernabog_tui.ui.core.themes import Tone
from chernabog_tui.ui.widgets.dialogs.page_dialog import PageDialog
from chernabog_tui.ui.widgets.pager.blocks import GAP, Document, Heading, PageBlock, Term, document

READER = "control room"
AWAY_SECONDS = 3600
PRESENT_SECONDS = 60


async def show_digest_after_absences(app: App[object], ctx: UiContext) -> None:
    """Show the digest after each long absence. A laptop's sleep counts as one."""
    while True:
        last, now = await ctx.store.history.last_read_at(READER), ctx.clock()
        if last is not None and now - last >= AWAY_SECONDS:
            digest = await digest_since(ctx.home, ctx.store, last)
            if digest.has_news:
                app.push_screen(PageDialog(f"Since {digest.when}", digest_page(digest.sections)))
        await ctx.store.history.mark_read(READER, now)
        await asyncio.sleep(PRESENT_SECONDS)


def digest_page(sections: Mapping[str, Sequence[str]]) -> Document:
    blocks: list[PageBlock] = []
    for title, lines in sections.items():
        blocks += [GAP, Heading(title)]
        blocks += [Term(("•", Tone.MUTED), ((line, Tone.PLAIN),), 2) for line in lines]
    return document(*blocks[1:])
