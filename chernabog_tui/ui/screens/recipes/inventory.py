"""The repos that the Recipes tab lists, and the inventory of each one's recipes."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from chernabog_tui.config.machine import Enrolment
from chernabog_tui.config.switch import MACHINE
from chernabog_tui.errors import UserError
from chernabog_tui.host.recipes.recipe_service import RecipeService
from chernabog_tui.packages.project import LOCK, PROJECT
from chernabog_tui.packages.recipe_status import RecipeRow, RecipeStatus

Stamp = frozenset[tuple[Path, int, int]]
"""The paths and modification times of some files. It changes when any of them does."""


@dataclass(frozen=True)
class RecipeRepo:
    name: str
    service: RecipeService | None
    """None if this machine has no checkout of the repo."""
    enrolment: Enrolment | None = None

    @property
    def is_machine(self) -> bool:
        """Whether this is the entry for the machine's own bundles, which belong to no repo."""
        return self is THIS_MACHINE


THIS_MACHINE = RecipeRepo(MACHINE, None)


@dataclass(frozen=True)
class Inventory:
    """The recipes of one checkout, and any problems in reading them."""

    rows: tuple[RecipeRow, ...] = ()
    problems: tuple[str, ...] = ()
    set_up: bool = False
    can_upgrade: bool = False
    stamp: Stamp | None = None

    @property
    def conflicts(self) -> list[str]:
        return list(dict.fromkeys(path for row in self.rows for path in row.conflicts))

    def with_updates(self, ahead: "Inventory") -> "Inventory":
        """Copy the available updates from `ahead`, for the rows that haven't changed since."""
        known = {(row.full_name, row.name, row.state, row.version): row for row in ahead.rows}

        def informed(row: RecipeRow) -> RecipeRow:
            then = known.get((row.full_name, row.name, row.state, row.version), row)
            return replace(row, update=then.update, upstream=then.upstream)

        return replace(self, rows=tuple(map(informed, self.rows)))


def stamp_of(*places: Path) -> Stamp:
    """Stamp these files and everything in these folders. This blocks."""
    found = set()
    for path in chain.from_iterable(p.rglob("*") if p.is_dir() else [p] for p in places):
        with suppress(OSError):
            status = path.stat()
            found.add((path, status.st_mtime_ns, status.st_ctime_ns))
    return frozenset(found)


def packages_changed(before: Stamp | None, after: Stamp) -> bool:
    return before is None or any(path.name in (PROJECT, LOCK) for path, _, _ in before ^ after)


async def read_inventory(service: RecipeService, *, look_ahead: bool) -> Inventory:
    surveyed: Future[RecipeStatus] = Future()

    def survey() -> None:
        try:
            surveyed.set_result(service.survey(look_ahead=look_ahead))
        except Exception as error:
            surveyed.set_exception(error)

    surveyed.set_running_or_notify_cancel()
    # Python waits for `to_thread`'s threads at exit, so an unresponsive index would delay quitting.
    threading.Thread(target=survey, daemon=True).start()
    try:
        found = await asyncio.wrap_future(surveyed)
    except (UserError, OSError) as error:
        return Inventory(problems=(str(error),), set_up=service.is_set_up)
    return Inventory(found.rows, found.problems, service.is_set_up, found.can_upgrade)
