"""The list of a repo's recipes, grouped by package."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import groupby

from chernabog_tui.packages.recipe_state import RecipeState
from chernabog_tui.packages.recipe_status import RecipeRow
from chernabog_tui.ui.core.themes import Span, Tone
from chernabog_tui.ui.screens.recipes.inventory import Inventory
from chernabog_tui.ui.widgets.pager.blocks import GAP, PageBlock, SplitRow, remark
from chernabog_tui.ui.widgets.pager.select_list import SelectList


@dataclass(frozen=True)
class _Key:
    full_name: str
    name: str


class RecipeList(SelectList[_Key]):
    def __init__(self) -> None:
        super().__init__(_Key)
        self._rows: dict[_Key | None, RecipeRow] = {}

    @property
    def row(self) -> RecipeRow | None:
        return self._rows.get(self.selected)

    def show_inventory(self, inventory: Inventory | None) -> None:
        page: dict[Hashable, PageBlock] = {}
        self._rows = {}
        for package, rows in groupby(inventory.rows if inventory else (), lambda row: row.package):
            page |= {(package, "gap"): GAP} if page else {}
            page[package, "head"] = remark(package or "your own", Tone.SPECIAL)
            for row in rows:
                key = _Key(row.full_name, row.name)
                page[key], self._rows[key] = _line(row), row
        self.show(page or {"empty": remark("No recipes." if inventory else "Reading…")})


def _line(row: RecipeRow) -> SplitRow:
    in_use = row.state is not RecipeState.AVAILABLE
    name = (f"{row.state.mark} ", Tone.GOOD), (row.name, Tone.PLAIN if in_use else Tone.MUTED)
    facts: list[Span] = []
    if row.conflicts:
        facts.append((" ✗ conflict", Tone.BAD))
    elif row.edited:
        facts.append((" edited", Tone.WARNING))
    if row.update:
        facts.append((f" ↑{row.update}", Tone.ACTIVE))
    if in_use:
        facts.append((" ●", Tone.GOOD) if row.engaged else (" ○", Tone.MUTED))
    return SplitRow(name, tuple(facts))
