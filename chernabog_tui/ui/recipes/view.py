"""The Recipes tab: it keeps up with a repo's checkout, and runs the actions on that."""

import asyncio
from functools import partial

from textual import events, on
from textual.app import ComposeResult

from chernabog_tui.text import one_line
from chernabog_tui.ui.action import Situation
from chernabog_tui.ui.bars import Band, Bar, content
from chernabog_tui.ui.pace import CLOCK_SECONDS
from chernabog_tui.ui.recipes.actions import RECIPES, RecipesSituation, Tab, next_step
from chernabog_tui.ui.recipes.detail import RecipeDetail
from chernabog_tui.ui.recipes.errands import Errands
from chernabog_tui.ui.recipes.listing import RecipeList
from chernabog_tui.ui.recipes.lookout import Lookout
from chernabog_tui.ui.recipes.sides import Sides
from chernabog_tui.ui.room import Room
from chernabog_tui.ui.themes import Tone
from chernabog_tui.ui.view import Handler, View, moves


class RecipesView(View):
    place = RECIPES

    def __init__(self, room: Room) -> None:
        super().__init__(room)
        self.list, self.detail = RecipeList(), RecipeDetail(room.keymap)
        self.lookout = Lookout(self, self._stock_changed)
        self._errands = Errands(self, self.lookout, self.detail)
        self._band = Band()
        self._doing = Bar(id="doing")
        self._sides = Sides(self.list, self.detail)

    def compose(self) -> ComposeResult:
        yield from (self._band, self._sides, self._doing)

    async def attend(self) -> None:
        while True:
            await self.lookout.look()
            await asyncio.sleep(CLOCK_SECONDS)

    def _stock_changed(self) -> None:
        self.list.show_stock(self.lookout.stock)
        self.post_message(self.Changed())

    def situate(self, situation: Situation) -> RecipesSituation:
        lookout = self.lookout
        site, row = lookout.site, self.list.row
        return RecipesSituation(
            **vars(situation),
            site=site,
            sites=len(lookout.sites),
            stock=lookout.stock,
            row=row,
            on_diff=bool(self.detail.patch(row)),
            busy=self._errands.job is not None,
            trusted=lookout.trusted,
            awaits_trust=site is not None and site.name in self.overview.untrusted,
        )

    def draw(self, situation: Situation) -> None:
        assert isinstance(situation, RecipesSituation)
        lookout, job, step = self.lookout, self._errands.job, next_step(situation)
        self._band.show(self.room.keymap.hint(step, Tone.PLAIN) if step else ())
        self._doing.show(lambda _: content((f"◐ {job.title}…" if job else "", Tone.ACTIVE)))
        self._doing.display = job is not None
        self._sides.draw()
        self.list.enter(True)
        if (title := content((one_line(self._title), ""))).markup != self.list.border_title:
            self.list.border_title = title
        self.detail.draw(situation, lookout.problems, asking=lookout.asking)

    @property
    def _title(self) -> str:
        site, sites = self.lookout.site, self.lookout.sites
        if site is None:
            return "Recipes"
        return f"{site.name} · {sites.index(site) + 1}/{len(sites)}" if sites[1:] else site.name

    def handlers(self) -> dict[str, Handler]:
        detail, sides = self.detail, self._sides
        pane = detail.pane if sides.inside else self.list
        return {
            **self._errands.handlers(self.list.row),
            **detail.pane.handlers(),
            "recipe-diff": self._go_to_diff,
            "next-repo": self._turn_repo,
            **moves(pane, beside=detail.pane),
            "next-tab": partial(detail.turn_tab, 1),
            "previous-tab": partial(detail.turn_tab, -1),
            **dict.fromkeys(("next-pane", "previous-pane"), partial(sides.go, not sides.inside)),
            **sides.handlers(),
        }

    async def act(self, action: str) -> None:
        selected = self.list.selected
        await super().act(action)
        if self.list.selected != selected:
            self.detail.leave_report()

    def _go_to_diff(self) -> None:
        row, detail = self.list.row, self.detail
        assert row
        past_edits = not row.edits or (self._sides.inside and detail.tab is Tab.EDITS)
        detail.tab = Tab.UPDATE if past_edits and row.upstream else Tab.EDITS
        self._sides.inside = True

    def _turn_repo(self) -> None:
        self.lookout.turn_site()
        self.detail.leave_report()
        self.detail.outcome = None
        self.run_worker(self.lookout.look())

    @on(Bar.Clicked)
    def _tab_clicked(self, event: Bar.Clicked) -> None:
        event.stop()
        self.detail.tab = Tab(event.target)
        self.post_message(self.Changed())

    def on_click(self, event: events.Click) -> None:
        if event.widget is self.list:
            self.detail.leave_report()
        self._sides.go_to(event.screen_offset)
        self.post_message(self.Changed())
