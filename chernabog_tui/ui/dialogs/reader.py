"""A dialog for reading something long, such as the keys."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from chernabog_tui.ui.action import Place
from chernabog_tui.ui.common import EVERYWHERE
from chernabog_tui.ui.dialogs.dialog import Dialog
from chernabog_tui.ui.keymap import Keymap
from chernabog_tui.ui.pager.blocks import GAP, Block, Document, Heading, Term, document
from chernabog_tui.ui.pager.view import Pager
from chernabog_tui.ui.themes import Tone


class Reader(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j,down", "rows(1)"),
        Binding("k,up", "rows(-1)"),
        Binding("pagedown,ctrl+d,space", "pages(1)"),
        Binding("pageup,ctrl+u", "pages(-1)"),
        Binding("escape,q,?", "leave", priority=True),
    ]

    def __init__(self, title: str, page: Document) -> None:
        super().__init__(title, ("j k", "scroll", "pages(1)"), ("esc", "close", "leave"))
        self._pager = Pager(page)

    def fields(self) -> ComposeResult:
        yield self._pager

    def action_rows(self, rows: int) -> None:
        self._pager.scroll_rows(rows)

    def action_pages(self, pages: int) -> None:
        self._pager.scroll_pages(pages)


def help_page(keymap: Keymap, place: Place) -> Document:
    keys = {action: " ".join(keymap.all_of(action)) for action in keymap.keys}
    column = max(map(len, keys.values())) + 2
    blocks: list[Block] = []
    for title, actions in {**place.groups, "Everywhere": EVERYWHERE}.items():
        blocks += [GAP, Heading(title)]
        blocks += [Term((keys[a.id], Tone.KEY), ((a.help, Tone.PLAIN),), column) for a in actions]
    return document(*blocks[1:])
