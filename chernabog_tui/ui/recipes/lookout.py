"""Keeping up with the repo that is shown, while its files change by any hand."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from chernabog_tui.bundles import builtin as machine_stock
from chernabog_tui.config.machine import Enrolment, load_machine_config
from chernabog_tui.errors import UserError
from chernabog_tui.host.recipes.recipe_service import RecipeService
from chernabog_tui.ui.recipes.site import (
    THIS_MACHINE,
    Site,
    Stock,
    packages_changed,
    stamp_of,
    take_stock,
)
from chernabog_tui.ui.room import Room
from chernabog_tui.ui.view import View


def find_sites(room: Room) -> list[Site]:
    """That of the person's directory comes first."""

    def site(name: str, root: Path | None, enrolment: Enrolment | None) -> Site:
        here = room.checkout if name in (room.repo, room.unenrolled) else None
        root = root if root and root.is_dir() else here
        return Site(
            name, RecipeService(root, room.home, room.environ, name) if root else None, enrolment
        )

    config = load_machine_config(room.home)
    sites = [site(each.name, each.checkout, each) for each in config.repos]
    name = room.repo or room.unenrolled or (room.checkout and room.checkout.name)
    if name and not config.enrolment(name):
        sites.append(site(name, room.checkout, None))
    return [*sorted(sites, key=lambda each: each.name != name), THIS_MACHINE]


class Lookout:
    def __init__(self, view: View, changed: Callable[[], None]) -> None:
        self.sites: list[Site] = []
        self.site: Site | None = None
        self.stock: Stock | None = None
        self.trusted = False
        self._ahead: Stock | None = Stock()
        """What the indexes said. None while they are being asked."""
        self._view, self._room, self._changed = view, view.room, changed
        self._looking = asyncio.Lock()
        self._config_problems: tuple[str, ...] = ()

    @property
    def asking(self) -> bool:
        return self._ahead is None

    @property
    def problems(self) -> tuple[str, ...]:
        found = (
            problem for stock in (self.stock, self._ahead) if stock for problem in stock.problems
        )
        return (*self._config_problems, *dict.fromkeys(found))

    def turn_site(self) -> None:
        assert self.site
        self._go_to(self.sites[(self.sites.index(self.site) + 1) % len(self.sites)])

    def _go_to(self, site: Site | None) -> None:
        self.site, self.stock, self._ahead = site, None, Stock()
        self._changed()

    async def look(self) -> None:
        """Read what has changed. The indexes are asked aside, and only when the packages did."""
        async with self._looking:
            await self._find_site()
            if site := self.site:
                await self._look_at(site)

    async def _find_site(self) -> None:
        try:
            self.sites = await asyncio.to_thread(find_sites, self._room)
            self._config_problems = ()
        except UserError as error:
            self._config_problems = (str(error),)
        name = self.site and self.site.name
        same = next((site for site in self.sites if site.name == name), None)
        if same and self.site and same.shop == self.site.shop:
            self.site = same
        else:
            self._go_to(same or next(iter(self.sites), None))

    async def _look_at(self, site: Site) -> None:
        shop, before = site.shop, self.stock or Stock()
        trusted = bool(await self._room.store.settings.trusted(site.name))
        stock = None
        watched = (shop.home.switch, shop.folder) if shop else ()
        if shop and (stamp := await asyncio.to_thread(stamp_of, *watched)) != before.stamp:
            stock = replace(await take_stock(shop, look_ahead=False), stamp=stamp)
        elif site.is_machine:
            found = await asyncio.to_thread(machine_stock.survey, self._room.home)
            stock = Stock(found.rows, found.problems)
        async with self._room.turn:
            if site is not self.site:
                return
            self.trusted, known = trusted, self.stock or before
            self.stock = stock.with_updates(known) if stock else known
            if shop and stock and packages_changed(before.stamp, stamp):
                self._ahead = None
                self._view.run_worker(self._look_ahead(shop), group="ahead", exclusive=True)
            self._changed()

    async def _look_ahead(self, shop: RecipeService) -> None:
        ahead = await take_stock(shop, look_ahead=True)
        async with self._room.turn:
            if self.site and self.site.shop == shop and self.stock:
                # What is wrong with the files is known without the indexes, and may get mended.
                problems = tuple(each for each in ahead.problems if each not in self.stock.problems)
                self.stock, self._ahead = self.stock.with_updates(ahead), Stock(problems=problems)
                self._changed()
