"""The right pane: the selection's title, its strip of steps, and a pager for each tab."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget

from chernabog_tui.clock import format_duration
from chernabog_tui.text import one_line
from chernabog_tui.ui.bars import Bar, content, tab_names, tab_rule
from chernabog_tui.ui.ink import ink_for
from chernabog_tui.ui.pager.blocks import GAP, remark
from chernabog_tui.ui.pager.view import Pager
from chernabog_tui.ui.room import Room
from chernabog_tui.ui.themes import Tone
from chernabog_tui.ui.work import pages
from chernabog_tui.ui.work.find import Find, Marked
from chernabog_tui.ui.work.marks import step_mark
from chernabog_tui.ui.work.selection import Selection, Tab
from chernabog_tui.ui.work.session import Session
from chernabog_tui.ui.work.tell import Tell

if TYPE_CHECKING:
    from chernabog_tui.ui.graph.pane import RunDrawing
    from chernabog_tui.ui.work.change import ChangePane

W = TypeVar("W", bound=Widget)

_STANDING = "standing"
_TITLE_MARGINS = 4


class Detail(Vertical):
    """To keep the launch quick, a tab other than the session is made when it is first wanted."""

    def __init__(self, room: Room) -> None:
        super().__init__()
        self.selection: Selection | None = None
        self.tab = self._preferred = Tab.SESSION
        self.tell, self.find = Tell(room), Find()
        self._found: tuple[int, str] | None = None
        self._room = room
        self._talk = Pager(tail=True)
        self._pages: dict[Tab | None, Pager] = {}
        """The tabs that are a plain page, and under None the page for no selection."""
        self._panes: list[Widget] = [self._talk]
        self._strip, self._tabs, self._rule = Bar(), Bar(), Bar()
        self._session: Session | None = None
        self._session_of: int | None = None
        self._tab_is_chosen = self._tail_only = False
        self._titles: object = None

    def compose(self) -> ComposeResult:
        yield from (self._strip, self._tabs, self._rule, self._talk, self.tell, self.find)

    @cached_property
    def change(self) -> "ChangePane":
        from chernabog_tui.ui.work.change import ChangePane

        return self._added(ChangePane(self._room.home))

    @cached_property
    def graph(self) -> "RunDrawing":
        from chernabog_tui.ui.graph.pane import RunDrawing

        return self._added(RunDrawing())

    def _page(self, tab: Tab | None) -> Pager:
        if tab not in self._pages:
            self._pages[tab] = self._added(Pager())
        return self._pages[tab]

    def _added(self, pane: W) -> W:
        pane.display = False
        self._panes.append(pane)
        self.mount(pane, before=self.tell)
        return pane

    @property
    def on_the_drawing(self) -> bool:
        return self.selection is not None and self.tab is Tab.GRAPH

    @property
    def pager(self) -> Pager:
        match tab := self.tab if self.selection else None:
            case Tab.GRAPH:
                return self.graph.page
            case Tab.SESSION:
                return self._talk
            case Tab.DIFF:
                return self.change
            case _:
                return self._page(tab)

    def show_idle(self, *, filtered: bool) -> None:
        self.selection = None
        self.pager.show(pages.idle_page(self._room.keymap, filtered=filtered))

    def show_welcome(self) -> None:
        self.selection, room = None, self._room
        self.pager.show(pages.welcome_page(room.keymap, room.unenrolled, room.checkout))

    def show(self, selection: Selection, *, followed: bool) -> None:
        """`followed` when the person didn't move: their work did, or nothing has."""
        before, self.selection = self.selection, selection
        row = selection.row
        if before is None or before.row.key != row.key:
            followed = followed and before is not None and bool(before.row.ties & row.ties)
            self._tab_is_chosen &= followed
            if not self._tab_is_chosen:
                self.tab = (
                    Tab.SESSION if row.entry else Tab.ISSUE if row.queued else self._preferred
                )
            if not followed:
                self._session = None
                for page in self._pages.values():
                    page.start_over()
            elif self._talk.following:
                self._talk.follow(_STANDING)
        if selection.drawing and not self._tab_is_chosen:
            self.tab = Tab.GRAPH
        elif self.tab not in selection.tabs:
            self.tab = Tab.SESSION

    def open_tab(self, tab: Tab) -> None:
        self.tab = self._preferred = tab
        self._tab_is_chosen = True
        if tab is Tab.DIFF:
            self.change.expire()
        self.draw()

    def turn_tab(self, direction: int) -> None:
        tabs = self.selection.tabs if self.selection else [self.tab]
        self.open_tab(tabs[(tabs.index(self.tab) + direction) % len(tabs)])

    def on_bar_clicked(self, event: Bar.Clicked) -> None:
        event.stop()
        self.open_tab(Tab(event.target))

    def on_resize(self) -> None:
        self._draw_title()

    def draw(self) -> None:
        selection, now = self.selection, self._room.clock()
        shown = self.graph if self.on_the_drawing else self.pager
        for pane in self._panes:
            pane.display = pane is shown
        for bar in (self._strip, self._tabs, self._rule):
            bar.display = selection is not None
        self.find.display = self.find.typing
        talks = selection and self.tab in (Tab.SESSION, Tab.GRAPH) and not self.find.typing
        self.tell.show(selection.row.run if selection and talks else None)
        self._draw_title()
        if selection is None:
            return
        self._strip.show(partial(_strip, selection))
        self._tabs.show(partial(tab_names, selection.tabs, self.tab))
        self._rule.show(partial(tab_rule, selection.tabs, self.tab))
        match self.tab:
            case Tab.GRAPH if selection.drawing and selection.run:
                self.graph.show(
                    selection.drawing,
                    selection.run,
                    selection.steps,
                    inside=self.has_class("-active"),
                    standing=pages.standing(selection, self._room.keymap),
                )
            case Tab.SESSION:
                self._draw_session(selection)
            case Tab.DIFF:
                self.change.track(selection.change_run)
            case Tab.CHECKS:
                self.pager.show(pages.checks_page(selection, now))
            case Tab.STEPS:
                self.pager.show(pages.steps_page(selection, now))
            case Tab.ISSUE:
                self.pager.show(pages.issue_page(selection, self._room.keymap))

    def poll(self) -> None:
        """Catch up with what changes outside the store: the transcript and the worktree."""
        if self.selection and self.tab is Tab.DIFF:
            self.change.track(self.selection.change_run)
        elif self.selection and self.tab is Tab.SESSION and self._session:
            pager = self.pager
            grew = self._session.read_later(following=pager.following)
            near_top = pager.scroll_y < (1 if self._tail_only else pager.size.height)
            if reach_back := self._session.has_earlier and near_top:
                self._session.read_earlier()
            if grew or reach_back or self._tail_only != self._is_glanced_at:
                self._draw_session(self.selection)

    @property
    def _is_glanced_at(self) -> bool:
        """The person is neither in the session nor scrolled back in it."""
        return self.pager.following and not self.has_class("-active")

    def _draw_session(self, selection: Selection) -> None:
        run, pager = selection.session_run, self.pager
        if another := self._session is None or self._session_of != (run and run.id):
            self._session = Session(self._room.home.transcript(run.id)) if run else None
            self._session_of, self._found = run.id if run else None, None
            pager.following = True
        self._tail_only = self._is_glanced_at
        # It would give the place in the tail that is drawn, and not in the session.
        pager.styles.scrollbar_visibility = "hidden" if self._tail_only else "visible"
        rows = self.app.size.height if self._tail_only else None
        blocks = self._session.document(rows) if self._session else {}
        if not self.has_class("-active"):
            self._found = None
        if self._found and (key := self._found[0]) in blocks:
            blocks[key] = Marked(blocks[key], self._found[1])
        if standing := pages.standing(selection, self._room.keymap):
            blocks |= ({"gap": GAP} if blocks else {}) | {_STANDING: standing}
        blocks = blocks or {"empty": remark("The session shows here once an agent starts.")}
        if another:
            pager.start_over(blocks, _STANDING)
        else:
            pager.show(blocks)

    def start_finding(self) -> None:
        assert self.selection and self.selection.session_run
        self._found = None
        self.open_tab(Tab.SESSION)
        self.find.look_in(self._room.home.transcript(self.selection.session_run.id))

    def on_find_found(self, event: Find.Found) -> None:
        shown = self._session_of and self._room.home.transcript(self._session_of)
        if not (self.selection and self._session and event.path == shown):
            return
        key, pager = self._session.open_at(event.offset), self._talk
        self._found, pager.following = (key, event.words), False
        self._draw_session(self.selection)
        if isinstance(marked := pager.blocks.get(key), Marked):
            row = pager.top_of(key) + marked.first_row(ink_for(self.app.theme), pager.text_width)
            pager.scroll_rows(row - pager.size.height // 3 - pager.scroll_offset.y)
            pager.following = False  # also at the very end, or what comes would push it out of view

    def _draw_title(self) -> None:
        title = facts = ""
        if self.selection:
            title, facts = self.selection.row.name, _facts(self.selection, self._room.clock())
        if (titles := (title, facts, self.size.width)) == self._titles:
            return
        self._titles = titles
        both = content((title, ""), (f" · {facts}" if facts else "", f"not bold {Tone.MUTED}"))
        fits = both.cell_length <= self.size.width - _TITLE_MARGINS
        self.border_title = both if fits else content((title, ""))
        self.border_subtitle = content(("" if fits else facts, ""))


def _facts(selection: Selection, now: float) -> str:
    if (run := selection.row.run) is None:
        return selection.row.repo
    took = format_duration((run.ended_at or now) - run.started_at)
    facts = (run.recipe, run.agent, took, f"${run.cost:,.2f}" if run.cost else "")
    return one_line(" · ".join(filter(None, facts)))


def _strip(selection: Selection, width: int) -> Content:
    """The latest steps that fit."""
    run, steps = selection.run, [step for step in selection.steps if not step.nested]
    if not (run and steps):
        return content(("○ not started", Tone.MUTED))
    parts = [
        content(
            step_mark(step, run),
            (f" {one_line(step.name)}", Tone.PLAIN if step is steps[-1] else Tone.MUTED),
        )
        for step in steps[-width // 4 :]
    ]
    gap, more = Content("  "), content(("… ", Tone.MUTED))
    if len(parts) == len(steps) and (strip := gap.join(parts)).cell_length <= width:
        return strip
    while len(parts) > 1 and (more + gap.join(parts)).cell_length > width:
        del parts[0]
    return more + gap.join(parts)
