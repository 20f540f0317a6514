"""The sidebar's widgets: four lists that share its height and have one selection among them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from rich.style import Style
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import Layout, WidgetPlacement
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from chernabog_tui.ui.core.keymap import Keymap
from chernabog_tui.ui.core.text_renderer import renderer_for
from chernabog_tui.ui.core.themes import Spans, Tone
from chernabog_tui.ui.screens.work.sidebar.row_reader import FINISHED_SHOWN
from chernabog_tui.ui.screens.work.sidebar.rows import Row, WorkSection
from chernabog_tui.ui.widgets.bars import content

_BORDERS = 2
_ROOMY = 52
_WHEN_EMPTY = {
    WorkSection.INBOX: "Nothing needs you.",
    WorkSection.RUNNING: "Idle. {tick} checks for work now.",
    WorkSection.QUEUE: "Empty. {queue} queues an issue.",
    WorkSection.FINISHED: "No finished runs yet.",
}


def share_height(
    counts: Mapping[WorkSection, int], height: int, browsing: bool
) -> dict[WorkSection, int]:
    """Divide the height among the lists.

    The finished runs get what the other lists leave, unless the user is `browsing` them.
    """
    shares = dict.fromkeys(WorkSection, 1)
    # On a tall screen each list keeps spare rows, so that a new row doesn't move the other lists.
    wanted = {section: max(counts[section], height // 8) for section in WorkSection}
    if not browsing:
        wanted[WorkSection.FINISHED] = height // 8
    for _ in range(height - len(shares)):
        short = [section for section in WorkSection if shares[section] < wanted[section]]
        shares[min(short, key=shares.__getitem__, default=WorkSection.FINISHED)] += 1
    return shares


@dataclass(frozen=True)
class ListOptions:
    """Everything besides the rows that affects how a list is drawn."""

    selected: Hashable = None
    active: bool = True
    now: float = 0
    several_repos: bool = False
    filtered: bool = False


@lru_cache(maxsize=256)
def _line(
    theme: str, style: Style, width: int, left: Spans, right: Spans, active: bool | None
) -> Strip:
    """Render one row.

    `active` is None unless the row is selected. Reusing the strip also reuses the work that Textual
    has cached on it.
    """
    renderer, margin = renderer_for(theme), " "
    if active is not None:
        tint = renderer.tint(Tone.ACTIVE, 0.2 if active else 0.08)
        style, margin = style + tint + Style(bold=active), "▌"
    strip = Strip.join(
        [renderer.line((margin, Tone.ACTIVE)), renderer.ends(left, right, width - 2)]
    )
    return strip.apply_style(style).adjust_cell_length(width, style)


class RowList(ScrollView, can_focus=False):
    @dataclass
    class Picked(Message):
        row: Row

    def __init__(self, section: WorkSection, keymap: Keymap) -> None:
        super().__init__(id=section.name.lower())
        self.section = section
        self.rows: Sequence[Row] = ()
        self._keymap = keymap
        self._options = ListOptions()
        self._painted: object = None
        self._painting = ("", Style(), 0)

    def show(self, rows: Sequence[Row], options: ListOptions) -> None:
        top, was_selected, was_at = self.scroll_offset.y, self._options.selected, self._selected_at
        in_view = range(top, top + self.size.height)
        places = [(row.key, y) for y, row in enumerate(self.rows[top : in_view.stop])]
        self.rows, self._options = rows, options
        self.virtual_size = Size(0, len(rows))
        if (
            self.section is WorkSection.FINISHED
            and was_at is not None
            and self._selected_at is None
        ):
            self._scroll(0)  # where the next run to finish will show
        elif top:
            indexes = {row.key: index for index, row in enumerate(rows)}
            self._scroll(next((indexes[key] - y for key, y in places if key in indexes), top))
        if options.selected != was_selected or was_at is None or was_at in in_view:
            self._reveal()
        self._paint()

    def on_resize(self) -> None:
        self._reveal()
        self._paint()

    @property
    def _selected_at(self) -> int | None:
        return next(
            (i for i, row in enumerate(self.rows) if row.key == self._options.selected), None
        )

    def _scroll(self, y: int) -> None:
        self.scroll_to(y=y, animate=False, force=True)

    def _reveal(self) -> None:
        if (index := self._selected_at) is not None and self.size.height:
            self._scroll(min(index, max(self.scroll_offset.y, index - self.size.height + 1)))

    def _paint(self) -> None:
        index, count, top = self._selected_at, len(self.rows), self.scroll_offset.y
        size = self.size
        cells = [self._cells(row, size.width) for row in self.rows[top : top + size.height]]
        state = (cells, index, count, size, self._options.active, self._options.filtered)
        if state == self._painted:
            return
        self._painted = state
        capped = self.section is WorkSection.FINISHED and count == FINISHED_SHOWN
        total = f"{count}+" if capped else str(count)
        urgent = self.section is WorkSection.INBOX
        self.border_title = content(
            (self.section, ""),
            (f" {total}" if count else "", Tone.WARNING if urgent else Tone.MUTED),
        )
        place = f"{index + 1} of {total}" if index is not None else f"{count - len(cells)} more"
        self.border_subtitle = content((place if count > len(cells) else "", ""))
        self.set_class(index is not None and self._options.active, "-active")
        self.refresh()

    def _cells(self, row: Row, width: int) -> tuple[Spans, Spans]:
        repo = row.repo.partition("/")[2] if self._options.several_repos else ""
        number = repo + (f"#{row.item}" if row.item is not None else "")
        tone = Tone.MUTED if self.section is WorkSection.FINISHED else Tone.PLAIN
        note = row.note(self._options.now, roomy=width >= _ROOMY)
        left = (row.mark, (f" {number} " if number else " ", Tone.MUTED), (row.title, tone))
        return left, ((note, Tone.MUTED),)

    def render_lines(self, crop: Region) -> list[Strip]:
        self._painting = self.app.theme, self.rich_style, self.size.width  # too slow for each line
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        index, options = self.scroll_offset.y + y, self._options
        line, width = partial(_line, *self._painting), self._painting[-1]
        if index < len(self.rows):
            row = self.rows[index]
            active = options.active if row.key == options.selected else None
            return line(*self._cells(row, width), active)
        hint = "No match. {back} clears." if options.filtered else _WHEN_EMPTY[self.section]
        return line(() if index else self._keymap.hint(hint), (), None)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := self.scroll_offset.y + offset.y) < len(self.rows):
            self.post_message(self.Picked(self.rows[index]))


@dataclass(frozen=True)
class _HeightLayout(Layout):
    """A layout from `share_height`, so that the lists have their heights in the first frame."""

    counts: Mapping[WorkSection, int]
    browsing: bool = False

    def arrange(
        self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True
    ) -> list[WidgetPlacement]:
        shares = share_height(self.counts, size.height - _BORDERS * len(WorkSection), self.browsing)
        placements, top = [], 0
        for child, share in zip(children, shares.values(), strict=False):
            region = Region(0, top, size.width, share + _BORDERS)
            placements.append(WidgetPlacement(region, NULL_OFFSET, NULL_SPACING, child))
            top = region.bottom
        return placements


class Sidebar(Vertical):
    def __init__(self, keymap: Keymap) -> None:
        super().__init__()
        self.lists = {section: RowList(section, keymap) for section in WorkSection}
        self._heights = _HeightLayout(dict.fromkeys(WorkSection, 0))

    def compose(self) -> ComposeResult:
        yield from self.lists.values()

    @property
    def layout(self) -> Layout:
        return self._heights

    def show(self, rows: Sequence[Row], options: ListOptions) -> None:
        for section, widget in self.lists.items():
            widget.show([row for row in rows if row.section is section], options)
        finished = self.lists[WorkSection.FINISHED].rows
        heights = _HeightLayout(
            {section: len(widget.rows) for section, widget in self.lists.items()},
            options.filtered or any(row.key == options.selected for row in finished),
        )
        if heights != self._heights:
            self._heights = heights
            self.refresh(layout=True)
