"""The one screen: the bars around a view. It keeps up with the store and runs the actions."""

from functools import partial
from importlib import import_module
from os import getpid

from textual import events, on
from textual.app import ComposeResult
from textual.screen import Screen
from textual.worker import Worker

from chernabog_tui.store.runs import Status
from chernabog_tui.ui.action import Place, Situation
from chernabog_tui.ui.actions import actions_in
from chernabog_tui.ui.bars import Bar, footer, set_up_offer, top_bar, trust_offer
from chernabog_tui.ui.news import Bell
from chernabog_tui.ui.overview import Overview, read_overview
from chernabog_tui.ui.problems import ProblemBand
from chernabog_tui.ui.recipes.actions import RECIPES
from chernabog_tui.ui.room import Room
from chernabog_tui.ui.toasts import warn
from chernabog_tui.ui.view import Handler, View, call
from chernabog_tui.ui.work.view import WorkView


class Frame(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""

    def __init__(self, room: Room) -> None:
        super().__init__()
        self._bindings = room.keymap.bindings()  # Textual has no public way to add priority keys
        self.room = room
        self.overview = Overview()
        self.engine_up = True
        self.work = WorkView(room)
        self.tabs: dict[str | None, View] = {self.work.place.tab: self.work}
        """Those that have been visited."""
        self.stack: list[View] = [self.work]
        """A tab, and the views opened over it."""
        self._is_complete = False
        self._revision: int | None = None
        self._bell = Bell()
        self._trusting: Worker[None] | None = None
        self._top, self._offer, self._footer = Bar(id="top"), Bar(id="offer"), Bar(id="footer")
        self._problems = ProblemBand(room.keymap)

    def compose(self) -> ComposeResult:
        yield from (self._top, self._problems, self._offer, self.work, self._footer)

    async def on_mount(self) -> None:
        self.overview = await read_overview(self.room.store, self.room.clock())
        await self.work.show_lists(self.overview)
        self._draw_top()

    async def complete(self) -> None:
        """Add what the first frame did without, and start keeping up. Hold the turn."""
        from chernabog_tui.ui.away import greet_after_absences

        await self.work.complete()
        self._is_complete, self._revision = True, self.room.store.revision()
        await self._show(self.work)
        self.run_worker(self._watch_store())
        self.run_worker(self._watch_clock())
        self.call_after_refresh(self.run_worker, partial(greet_after_absences, self.app, self.room))

    @property
    def view(self) -> View:
        return self.stack[-1]

    async def open(self, view: View) -> None:
        await self._show(*self.stack, await self._mounted(view))

    async def turn_to(self, place: Place) -> None:
        if place.tab not in self.tabs:  # its code is loaded only now, to keep the launch quick
            module = import_module(f"{__package__}.{place.tab}.view")
            view = getattr(module, f"{place.name}View")(self.room)
            self.tabs[place.tab] = await self._mounted(view)
        await self._show(self.tabs[place.tab])

    async def _mounted(self, view: View) -> View:
        view.display = False
        await self.mount(view, before=self._footer)
        return view

    async def close(self) -> None:
        await self._show(*self.stack[:-1])

    async def _show(self, *stack: View) -> None:
        closed = [view for view in self.stack[1:] if view not in stack]
        self.stack = list(stack)
        self.set_focus(None)
        await self._read()
        for view in (*self.tabs.values(), *stack, *closed):
            view.display = view is self.view
        self.run_worker(self.view.attend(), group="view", exclusive=True)
        for view in closed:
            view.remove()  # not awaited: the view's own handler or worker may be the caller

    async def _watch_store(self) -> None:
        while True:
            await self.room.pace.next_poll()
            if (revision := self.room.store.revision()) != self._revision:
                async with self.room.turn:
                    self._revision = revision
                    await self._read()

    async def _watch_clock(self) -> None:
        while True:
            engine_up = self.overview.engine.pid == getpid() or await self.room.engine_is_up()
            async with self.room.turn:
                self.engine_up = engine_up
                self._draw()
            await self.room.pace.next_time_shown()

    async def _read(self) -> None:
        self.overview = await read_overview(self.room.store, self.room.clock())
        self._bell.ring_for(self.app, self.overview.inbox)
        self.room.pace.is_watched = any(r.status is Status.RUNNING for r in self.overview.unsettled)
        await self.view.read(self.overview)
        self._draw()

    @on(View.Changed)
    @on(events.Resize)
    def _draw(self) -> None:
        if self._is_complete:
            self.view.draw(self.situation)
            self._draw_top()
            hints = partial(footer, self.room.keymap, self.situation)
            self._footer.show((lambda _: self.view.typing_hints) if self.focused else hints)

    def _draw_top(self) -> None:
        room, overview = self.room, self.overview
        self._top.show(partial(top_bar, room, overview, self.stack[0].place, self.engine_up))
        self._problems.show(overview.problems)
        self._draw_offer()

    def _draw_offer(self) -> None:
        room, overview, offer = self.room, self.overview, None
        # With no repo at all, the Work tab makes the offer in full.
        if (repo := room.to_set_up(overview)) and room.repos(overview):
            offer = partial(set_up_offer, room.keymap, repo)
        elif repo := self._to_trust:
            offer = partial(trust_offer, room.keymap, repo)
        # The Recipes tab has its own next step.
        self._offer.display = bool(offer) and self.stack[0].place is not RECIPES
        if offer:
            self._offer.show(offer)

    @property
    def _to_trust(self) -> str | None:
        """The repo that the key for trust is about, on a tab that has no repo of its own."""
        elsewhere = self.view.place.tab and self.view.place is not RECIPES
        return next(iter(self.overview.untrusted), None) if elsewhere else None

    def _offer_trust(self, repo: str) -> None:
        from chernabog_tui.ui.trusting import offer_trust  # it brings the Recipes tab's code along

        if self._trusting is None or self._trusting.is_finished:
            self._trusting = self.run_worker(offer_trust(self.view, repo))

    @property
    def situation(self) -> Situation:
        overview = self.overview
        return self.view.situate(
            Situation(
                place=self.view.place,
                engine_up=self.engine_up,
                enrolled=bool(self.room.repos(overview)),
                can_set_up=bool(self.room.to_set_up(overview)),
                problems=bool(overview.problems or overview.engine.api_pause),
            )
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "key" or self.focused is None  # only what is typed in takes the focus

    async def action_key(self, key: str) -> None:
        if action := self.room.keymap.action_of(key, self.view.place):
            await self.action_press(action)

    async def action_press(self, action: str) -> None:
        self.room.pace.note_key()
        async with self.room.turn:
            if (found := actions_in(self.view.place).get(action)) is None:
                return  # the view changed while the key waited for its turn
            if action == "trust" and (repo := self._to_trust):
                self._offer_trust(repo)
                return
            if reason := found.why_not(self.situation):
                warn(self.app, self.room.keymap.say(reason))
                return
            await call(self.handlers().get(action, partial(self.view.act, action)))
            self._draw()

    def handlers(self) -> dict[str, Handler]:
        from chernabog_tui.ui.everywhere import handlers  # the first frame needs no dialog

        return handlers(self)

    @on(Bar.Clicked)
    def _hint_clicked(self, event: Bar.Clicked) -> None:
        self.app.call_later(self.action_press, event.target)
