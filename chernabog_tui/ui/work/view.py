"""The Work tab: it holds the selection, and runs the actions on that."""

import asyncio
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from chernabog_tui.host.editor_and_shell import editor_command, shell_command
from chernabog_tui.store.inbox import Decision
from chernabog_tui.ui.action import Situation
from chernabog_tui.ui.overview import Overview
from chernabog_tui.ui.room import Room
from chernabog_tui.ui.toasts import warn
from chernabog_tui.ui.view import NARROW, Handler, View
from chernabog_tui.ui.work import errands
from chernabog_tui.ui.work.actions import WORK, WorkSituation
from chernabog_tui.ui.work.column import Column, Look, RowList
from chernabog_tui.ui.work.cursor import Cursor
from chernabog_tui.ui.work.listing import read_rows
from chernabog_tui.ui.work.rows import Row, row_behind
from chernabog_tui.ui.work.selection import Selection, Tab, read_selection

if TYPE_CHECKING:
    from chernabog_tui.ui.work.detail import Detail
    from chernabog_tui.ui.work.orders import Orders
    from chernabog_tui.ui.work.search import Search
    from chernabog_tui.ui.work.visits import Visits


class WorkView(View):
    place = WORK

    def __init__(self, room: Room) -> None:
        super().__init__(room)
        self.rows: tuple[Row, ...] = ()
        self.cursor = Cursor()
        self.column = Column(room.keymap)
        self._zoomed = False

    def compose(self) -> ComposeResult:
        yield Horizontal(self.column, id="sides")

    async def show_lists(self, overview: Overview) -> None:
        """For the first frame. Nothing else may be called until it is `complete`."""
        self.overview = overview
        await self._read_rows(search="")
        self._draw_column(filtered=False)
        self.column.display = bool(self._repos or self.rows)

    async def complete(self) -> None:
        await asyncio.gather(self.mount(self.detail, after=self.column), self.mount(self._search))

    @cached_property
    def detail(self) -> "Detail":
        from chernabog_tui.ui.work.detail import Detail

        return Detail(self.room)

    @cached_property
    def _search(self) -> "Search":
        from chernabog_tui.ui.work.search import Search

        return Search(self._apply_filter)

    async def read(self, overview: Overview) -> None:
        await super().read(overview)
        await self._read_rows(self._search.text)
        await self._show_selection(followed=True)

    async def _read_rows(self, search: str) -> None:
        self.rows = await read_rows(self.room.store, self.overview, search)
        self.cursor.update(self.rows)

    async def attend(self) -> None:
        while True:
            await self.room.pace.next_poll()
            async with self.room.turn:
                self.detail.poll()

    async def _show_selection(self, *, followed: bool = False) -> None:
        room = self.room
        if row := self.cursor.row:
            self.detail.show(await read_selection(room.store, room.home, row), followed=followed)
        elif self._repos:
            self.detail.show_idle(filtered=bool(self._search.text))
        else:
            self.detail.show_welcome()

    def _draw_column(self, *, filtered: bool) -> None:
        cursor = self.cursor
        look = Look(
            selected=cursor.row and cursor.row.key,
            active=not cursor.inside,
            now=self.room.clock(),
            several_repos=len(self._repos) > 1,
            filtered=filtered,
        )
        self.column.show(self.rows, look)

    def draw(self, situation: Situation) -> None:
        self._draw_column(filtered=bool(self._search.text))
        cursor = self.cursor
        welcoming = not situation.enrolled and not self.rows
        one_side = self._zoomed or self.app.size.width < NARROW
        self.column.display = not (welcoming or (one_side and cursor.inside))
        self.detail.display = welcoming or cursor.inside or not one_side
        self.set_class(one_side, "-one-side")
        self.detail.set_class(cursor.inside, "-active")
        self.detail.draw()
        self.detail.pager.enter(cursor.inside)

    @property
    def _repos(self) -> tuple[str, ...]:
        return self.room.repos(self.overview)

    def situate(self, situation: Situation) -> Situation:
        detail = self.detail
        on_fold = detail.pager.fold is not None
        return WorkSituation(
            **vars(situation), selection=detail.selection, tab=detail.tab, on_fold=on_fold
        )

    async def act(self, action: str) -> None:
        row = self.cursor.row
        await super().act(action)
        if self.cursor.row is not row:
            await self._show_selection()

    def handlers(self) -> dict[str, Handler]:
        orders, detail, app = self._orders, self.detail, self.app
        go_in = detail.pager.toggle if self.cursor.inside else self.cursor.go_in
        handlers: dict[str, Handler] = {
            "answer": lambda: orders.answer(self._row),
            "hand-back": lambda: orders.hand_back(self._row),
            "approve": lambda: orders.decide(self._row, Decision.APPROVE),
            "edit-entry": lambda: self.run_worker(orders.edit_and_approve(self._row)),
            "skip": lambda: orders.decide(self._row, Decision.SKIP),
            "allow": lambda: orders.decide(self._row, Decision.APPROVE),
            "allow-always": lambda: orders.decide(self._row, Decision.ALWAYS),
            "deny": lambda: orders.decide(self._row, Decision.REJECT),
            "open-pr": lambda: orders.open_pull_request(self._row),
            "step-in": lambda: self._visits.step_in(self._row),
            "start": lambda: self._visits.start(self._row),
            "message": self._start_message,
            "interrupt": lambda: orders.interrupt(self._row),
            "wall": self._open_wall,
            "find": self._start_finding,
            "merge": lambda: orders.merge(self._row),
            "reject": lambda: orders.reject(self._row),
            "dismiss": lambda: orders.dismiss(self._row),
            "retry": lambda: orders.retry(self._row),
            "cancel": lambda: orders.cancel(self._row),
            "queue": lambda: orders.queue(self._repos, self.cursor.row),
            "diff": self._go_to_diff,
            **detail.change.handlers(),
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
            "enter": go_in,
            "right": go_in,
            "back": self._back,
            "left": self._back,
            "finished": self._to_finished,
            "filter": self._start_search,
            "zoom": self._zoom,
        }
        if self.cursor.inside and detail.on_the_drawing:
            handlers |= detail.graph.canvas.handlers() | {"enter": self._go_behind_the_node}
        return handlers

    @cached_property
    def _orders(self) -> "Orders":
        from chernabog_tui.ui.work.orders import Orders  # it brings the forms along

        return Orders(self, self.room)

    @cached_property
    def _visits(self) -> "Visits":
        from chernabog_tui.ui.work.visits import Visits  # it brings the agents' code along

        return Visits(self, self.room, self._orders)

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
            self.cursor.to_edge(direction)

    def _to_finished(self) -> None:
        if not self.cursor.toggle_finished():
            warn(
                self.app,
                "No finished run matches." if self._search.text else "No run has finished.",
            )

    def _go_to_diff(self) -> None:
        self.detail.open_tab(Tab.DIFF)
        self.cursor.go_in()

    def _go_behind_the_node(self) -> None:
        node, here = self.detail.graph.node, self._row
        if node and node.step:
            self.detail.open_tab(Tab.SESSION)
        elif node and (row := row_behind(node, here.repo, self.rows)):
            self.cursor.pick(row.key)
        else:
            warn(self.app, "No run has started on this.")

    def _zoom(self) -> None:
        self._zoomed = not self._zoomed

    def _back(self) -> None:
        if self._zoomed:
            self._zoomed = False
        elif self.cursor.inside:
            self.cursor.inside = False
        else:
            self._search.clear()

    def _start_message(self) -> None:
        assert self._row.run
        self.detail.open_tab(Tab.SESSION)
        self._bring_detail_into_view()
        self.detail.tell.write_to(self._row.run)

    def _start_finding(self) -> None:
        self.cursor.go_in()
        self.detail.start_finding()

    def _bring_detail_into_view(self) -> None:
        if not self.detail.display:
            self.cursor.go_in()

    async def _open_wall(self) -> None:
        from chernabog_tui.ui.wall.view import WallView

        run = self.cursor.row and self.cursor.row.run
        await self.open(WallView(self.room, run.id if run else None, self._go_to_run))

    async def _go_to_run(self, number: int, action: str | None) -> None:
        if self._search.text:
            self._search.clear()
        await self.read(self.overview)
        row = next((row for row in self.rows if row.run and row.run.id == number), None)
        if row and self.cursor.pick(row.key):
            await self._show_selection()
            if action:
                await self.act(action)

    @property
    def typing_hints(self) -> Content:
        lines = self.detail.tell, self.detail.find
        return next((line for line in lines if line.typing), self._search).hints

    def _start_search(self) -> None:
        if self.cursor.inside and self.detail.tab is Tab.SESSION and self._selection.session_run:
            self.detail.start_finding()
            return
        self.cursor.inside = False
        self._search.start()

    def _copy(self) -> None:
        fold = self.detail.pager.fold
        errands.copy(self.app, fold.text if fold else self._selection.url)

    async def _visit(self, command: Callable[[], list[str]], selection: Selection) -> None:
        assert selection.worktree
        async with self.room.turn:  # which also holds back the bell
            await errands.visit(self.app, command, selection.worktree)
            self.detail.change.expire()

    async def _apply_filter(self) -> None:
        async with self.room.turn:
            await self.read(self.overview)
            self.cursor.pin()
        self._redraw()

    def on_input_line_left(self) -> None:
        self._redraw()

    @on(events.DescendantFocus)
    def _redraw(self) -> None:
        self.post_message(self.Changed())

    @on(RowList.Picked)
    async def _row_clicked(self, event: RowList.Picked) -> None:
        async with self.room.turn:
            self.cursor.pick(event.row.key)
            await self._show_selection()
            self._search.keep()

    def on_click(self, event: events.Click) -> None:
        if self.detail.region.contains_point(event.screen_offset):
            self.cursor.go_in()
            if not (event.widget and event.widget.can_focus):
                self._search.keep()
