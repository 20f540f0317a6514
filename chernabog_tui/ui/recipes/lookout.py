"""Keeping up with the repo that is shown, while its files change by any hand."""

import asyncio
from pathlib import Path

from chernabog_tui.config.machine import Enrolment, load_machine_config
from chernabog_tui.errors import UserError
from chernabog_tui.host.workshop import Workshop
from chernabog_tui.ui.recipes.site import Site, Stamp, Stock, stamps, take_stock
from chernabog_tui.ui.room import Room
from chernabog_tui.ui.view import View


def _find_sites(room: Room) -> list[Site]:
    """That of the person's directory comes first."""

    def site(name: str, root: Path | None, enrolment: Enrolment | None) -> Site:
        here = room.checkout if name in (room.repo, room.unenrolled) else None
        root = root if root and root.is_dir() else here
        return Site(
            name, Workshop(root, room.home, room.environ, name) if root else None, enrolment
        )

    config = load_machine_config(room.home)
    sites = [site(each.name, each.checkout, each) for each in config.repos]
    name = room.repo or room.unenrolled or (room.checkout and room.checkout.name)
    if name and not config.enrolment(name):
        sites.append(site(name, room.checkout, None))
    return sorted(sites, key=lambda each: each.name != name)


class Lookout:
    def __init__(self, view: View) -> None:
        self.sites: list[Site] = []
        self.site: Site | None = None
        self._view, self._room = view, view.room
        self._looking = asyncio.Lock()
        self._config_problems: tuple[str, ...] = ()
        self._go_to(None)

    def _go_to(self, site: Site | None) -> None:
        self.site, self.trusted, self.asking = site, False, False
        self.stock: Stock | None = None
        self._ahead = Stock()
        self._stamps: tuple[Stamp | None, Stamp | None] = None, None

    def turn_site(self) -> None:
        assert self.site
        self._go_to(self.sites[(self.sites.index(self.site) + 1) % len(self.sites)])

    @property
    def problems(self) -> tuple[str, ...]:
        here = self.stock.problems if self.stock else ()
        return tuple(dict.fromkeys((*self._config_problems, *here, *self._ahead.problems)))

    async def look(self) -> None:
        """Read what has changed. The indexes are asked aside, and only when the packages did."""
        async with self._looking:
            await self._find_site()
            if site := self.site:
                await self._look_at(site)
        self._view.post_message(View.Changed())

    async def _find_site(self) -> None:
        try:
            self.sites = await asyncio.to_thread(_find_sites, self._room)
            self._config_problems = ()
        except UserError as error:
            self._config_problems = (str(error),)
        name = self.site and self.site.name
        if same := next((site for site in self.sites if site.name == name), None):
            self.site = same
        else:
            self._go_to(next(iter(self.sites), None))

    async def _look_at(self, site: Site) -> None:
        trusted = bool(await self._room.store.settings.trusted(site.name))
        stock, now = self.stock or Stock(), self._stamps
        if shop := site.shop:
            now = await asyncio.to_thread(stamps, shop)
            if now != self._stamps:
                stock = await take_stock(shop, look_ahead=False)
        async with self._room.turn:
            if site is not self.site:
                return
            if shop and now[1] != self._stamps[1]:
                self.asking, self._ahead = True, Stock(self._ahead.rows)
                self._view.run_worker(self._look_ahead(shop), group="ahead", exclusive=True)
            self.stock, self.trusted, self._stamps = stock.with_updates(self._ahead), trusted, now

    async def _look_ahead(self, shop: Workshop) -> None:
        ahead = await take_stock(shop, look_ahead=True)
        async with self._room.turn:
            if self.site and self.site.shop == shop and self.stock:
                # What is wrong with the files is known without the indexes, and may get mended.
                problems = tuple(each for each in ahead.problems if each not in self.stock.problems)
                self._ahead, self.asking = Stock(ahead.rows, problems), False
                self.stock = self.stock.with_updates(ahead)
        self._view.post_message(View.Changed())
