"""The Work screen: it keeps up with the store, holds the selection, and runs the actions."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from functools import partial
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Input

from chernabog_tui.store.commands import SetPaused, Tick
from chernabog_tui.text import plural
from chernabog_tui.ui.actions import ACTIONS, Situation
from chernabog_tui.ui.bars import Bar, footer, top_bar
from chernabog_tui.ui.dialogs.confirm import Confirm
from chernabog_tui.ui.dialogs.palette import Palette
from chernabog_tui.ui.dialogs.reader import Reader, help_page
from chernabog_tui.ui.keymap import binding_keys
from chernabog_tui.ui.room import Room
from chernabog_tui.ui.terminal import announce, editor_command, shell_command
from chernabog_tui.ui.work import errands, pages
from chernabog_tui.ui.work.column import Column, Look, RowList
from chernabog_tui.ui.work.cursor import Cursor
from chernabog_tui.ui.work.detail import Detail
from chernabog_tui.ui.work.errands import warn
from chernabog_tui.ui.work.orders import Orders
from chernabog_tui.ui.work.overview import Overview, read_overview
from chernabog_tui.ui.work.problems import ProblemBand
from chernabog_tui.ui.work.rows import Row
from chernabog_tui.ui.work.search import TYPING_HINTS, Search
from chernabog_tui.ui.work.selection import Selection, Tab, read_selection

POLL_SECONDS = 0.15
CLOCK_SECONDS = 1
NARROW = 70
"""With fewer columns than this, only the side that the person is in is shown."""

Handler = Callable[[], Awaitable[object] | object]


class WorkScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""
    # With priority a key is dealt with before the next is routed, so typing ahead into a dialog or
    # the filter can't run actions.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(binding_keys(action.keys), f"press('{action.id}')", id=action.id, priority=True)
        for action in ACTIONS.values()
    ]

    def __init__(self, room: Room) -> None:
        super().__init__()
        self.room = room
        self.overview = Overview()
        self.cursor = Cursor()
        self.column, self.detail = Column(room.keymap), Detail(room)
        self.engine_up = True
        self._search = Search()
        self._orders = Orders(self, room)
        self._zoomed = False
        self._revision: int | None = None
        self._newest_entry: int | None = None
        self._problems = ProblemBand(room.keymap)
        self._turn = asyncio.Lock()
        """Held to act or to catch up, so that a key always acts on what is on screen."""

    def compose(self) -> ComposeResult:
        yield Bar(id="top")
        yield self._problems
        yield Horizontal(self.column, self.detail, id="sides")
        yield self._search
        yield Bar(id="footer")

    async def on_mount(self) -> None:
        self._revision = await self.room.store.revision()
        await self._read()
        self.run_worker(self._watch_store())
        self.run_worker(self._watch_clock())

    async def _watch_store(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            async with self._turn:
                if (revision := await self.room.store.revision()) != self._revision:
                    self._revision = revision
                    await self._read()
                self.detail.poll()

    async def _watch_clock(self) -> None:
        while True:
            engine_up = await self.room.engine_is_up()
            async with self._turn:
                self.engine_up = engine_up
                self.detail.draw()
                self._draw()
            await asyncio.sleep(CLOCK_SECONDS)

    async def _read(self) -> None:
        self.overview = await read_overview(self.room.store, self._search.text, self.room.clock())
        self.cursor.update(self.overview.rows)
        self._announce()
        await self._show_selection(followed=True)

    def _announce(self) -> None:
        inbox, newest = self.overview.inbox, self._newest_entry
        if newest is not None and (new := [entry for entry in inbox if entry.id > newest]):
            more = f" (and {len(new) - 1} more)" if len(new) > 1 else ""
            announce(self.app, f"{pages.HEADLINES[new[0].kind]}: {new[0].title}{more}")
        self._newest_entry = max([newest or 0, *(entry.id for entry in inbox)])

    async def _show_selection(self, *, followed: bool = False) -> None:
        room = self.room
        if row := self.cursor.row:
            self.detail.show(await read_selection(room.store, room.home, row), followed=followed)
        elif self._repos:
            self.detail.show_nothing(pages.idle_page(room.keymap, filtered=bool(self._search.text)))
        else:
            self.detail.show_nothing(pages.welcome_page(room.keymap))
        self._draw()

    def _draw(self) -> None:
        room, overview, cursor, repos = self.room, self.overview, self.cursor, self._repos
        now = room.clock()
        look = Look(
            selected=cursor.row and cursor.row.key,
            active=not cursor.inside,
            now=now,
            several_repos=len(repos) > 1,
            filtered=bool(self._search.text),
        )
        self.column.show(overview.rows, look)
        welcoming = not repos and not overview.rows
        one_side = self._zoomed or self.app.size.width < NARROW
        self.column.display = not (welcoming or (one_side and cursor.inside))
        self.detail.display = welcoming or cursor.inside or not one_side
        self.set_class(one_side, "-one-side")
        self.detail.set_class(cursor.inside, "-active")
        self.detail.pager.enter(cursor.inside)
        top = partial(top_bar, overview, repos, room.banner, self.engine_up, now)
        self.query_one("#top", Bar).show(top)
        hints = partial(footer, room.keymap, self.situation)
        self.query_one("#footer", Bar).show(
            (lambda _: TYPING_HINTS) if self._search.typing else hints
        )
        self._problems.show(overview.problems)

    @property
    def _repos(self) -> tuple[str, ...]:
        return tuple(repo.name for repo in self.overview.repos) or self.room.enrolled

    @property
    def situation(self) -> Situation:
        return Situation(
            selection=self.detail.selection,
            tab=self.detail.tab,
            on_fold=self.detail.pager.fold is not None,
            engine_up=self.engine_up,
            enrolled=bool(self._repos),
            problems=bool(self.overview.problems or self.overview.engine.api_pause),
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "press" or not self._search.typing

    async def action_press(self, action: str) -> None:
        async with self._turn:
            if reason := ACTIONS[action].why_not(self.situation):
                warn(self.app, self.room.keymap.say(reason))
                return
            row = self.cursor.row
            if isinstance(outcome := self._handlers()[action](), Awaitable):
                await outcome
            if self.cursor.row is not row:
                await self._show_selection()
            self._draw()

    def _handlers(self) -> dict[str, Handler]:
        orders, detail, app = self._orders, self.detail, self.app
        return {
            "answer": lambda: orders.answer(self._row),
            "hand-back": lambda: orders.hand_back(self._row),
            "approve": lambda: orders.approve(self._row),
            "merge": lambda: orders.merge(self._row),
            "reject": lambda: orders.reject(self._row),
            "dismiss": lambda: orders.dismiss(self._row),
            "retry": lambda: orders.retry(self._row),
            "cancel": lambda: orders.cancel(self._row),
            "queue": lambda: orders.queue(self._repos, self.cursor.row),
            "pause": lambda: orders.send(SetPaused(paused=not self.overview.paused)),
            "tick": lambda: orders.send(Tick()),
            "problems": self._read_problems,
            "diff": self._go_to_diff,
            "next-hunk": partial(detail.change.jump_to_hunk, 1),
            "previous-hunk": partial(detail.change.jump_to_hunk, -1),
            "next-file": partial(detail.change.jump_to_file, 1),
            "previous-file": partial(detail.change.jump_to_file, -1),
            "fold": detail.pager.toggle,
            "fold-all": detail.pager.toggle_all,
            "open": lambda: self.run_worker(errands.browse(app, self._selection.url)),
            "copy": self._copy,
            "editor": lambda: self.run_worker(self._visit(editor_command, self._selection)),
            "shell": lambda: self.run_worker(self._visit(shell_command, self._selection)),
            "down": partial(self._step, 1),
            "up": partial(self._step, -1),
            "page-down": partial(self._page, 1),
            "page-up": partial(self._page, -1),
            "top": partial(self._to_edge, -1),
            "bottom": partial(self._to_edge, 1),
            "scroll-down": partial(detail.pager.scroll_rows, 3),
            "scroll-up": partial(detail.pager.scroll_rows, -3),
            "next-pane": partial(self.cursor.turn_pane, 1),
            "previous-pane": partial(self.cursor.turn_pane, -1),
            "next-tab": partial(detail.turn_tab, 1),
            "previous-tab": partial(detail.turn_tab, -1),
            "enter": detail.pager.toggle if self.cursor.inside else self.cursor.go_in,
            "back": self._back,
            "finished": self._to_finished,
            "filter": self._start_search,
            "zoom": self._zoom,
            "demo": partial(app.run_action, "demo"),
            "theme": app.action_toggle_dark,
            "palette": self._open_palette,
            "help": lambda: app.push_screen(Reader("Keys", help_page(self.room.keymap))),
            "quit": self._quit,
        }

    @property
    def _selection(self) -> Selection:
        assert self.detail.selection
        return self.detail.selection

    @property
    def _row(self) -> Row:
        return self._selection.row

    def _step(self, direction: int) -> None:
        (self.detail.pager if self.cursor.inside else self.cursor).step(direction)

    def _page(self, direction: int) -> None:
        if self.cursor.inside:
            self.detail.pager.scroll_pages(direction)
        elif row := self.cursor.row:
            self.cursor.leap(direction * self.column.lists[row.section].size.height)

    def _to_edge(self, direction: int) -> None:
        if self.cursor.inside:
            self.detail.pager.scroll_to_edge(direction)
        else:
            self.cursor.leap(direction * len(self.overview.rows))

    def _to_finished(self) -> None:
        if not self.cursor.toggle_finished():
            warn(
                self.app,
                "No finished run matches." if self._search.text else "No run has finished.",
            )

    def _go_to_diff(self) -> None:
        self.detail.open_tab(Tab.DIFF)
        self.cursor.go_in()

    def _zoom(self) -> None:
        self._zoomed = not self._zoomed

    def _back(self) -> None:
        if self._zoomed:
            self._zoomed = False
        elif self.cursor.inside:
            self.cursor.inside = False
        else:
            self._search.action_clear()

    def _start_search(self) -> None:
        self.cursor.inside = False
        self._search.start()

    def _copy(self) -> None:
        fold = self.detail.pager.fold
        errands.copy(self.app, fold.text if fold else self._selection.url)

    async def _visit(self, command: Callable[[], list[str]], selection: Selection) -> None:
        assert selection.worktree
        async with self._turn:  # which also holds back the bell
            await errands.visit(self.app, command, selection.worktree)
            self.detail.change.expire()

    async def _read_problems(self) -> None:
        await self.app.push_screen(Reader("Problems", pages.problems_page(self.overview)))

    async def _open_palette(self) -> None:
        row = self.cursor.row

        async def run(action: str | None) -> None:
            if action and (row and row.key) != (self.cursor.row and self.cursor.row.key):
                warn(
                    self.app, "The selection moved on while the palette was open. Nothing was done."
                )
            elif action:
                await self.action_press(action)

        await self.app.push_screen(Palette(self.room.keymap, self.situation), run)

    async def _quit(self) -> None:
        runs = self.overview.in_flight
        if runs and self.overview.engine.pid == os.getpid():
            effect = "Quitting stops the engine. Runs resume where they were at the next launch."
            subject = f"{plural(runs, 'run')} in flight"
            await self.app.push_screen(Confirm("Quit", subject, effect, self.app.exit))
        else:
            self.app.exit()

    @on(Input.Changed)
    async def _search_changed(self) -> None:
        async with self._turn:
            await self._read()
            self.cursor.pin()

    @on(Search.Left)
    @on(events.Resize)
    def _redraw(self) -> None:
        self._draw()

    @on(Bar.Clicked)
    def _hint_clicked(self, event: Bar.Clicked) -> None:
        self.app.call_later(self.action_press, event.target)

    @on(RowList.Picked)
    async def _row_clicked(self, event: RowList.Picked) -> None:
        async with self._turn:
            self._search.action_keep()
            self.cursor.pick(event.row.key)
            await self._show_selection()

    def on_click(self, event: events.Click) -> None:
        if self.detail.region.contains_point(event.screen_offset):
            self.cursor.go_in()
            self._search.action_keep()
