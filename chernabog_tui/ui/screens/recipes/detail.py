"""The right pane: the selected recipe, its edits, its update, and the last job's report."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from textual.app import ComposeResult
from textual.containers import Vertical

from chernabog_tui.packages.recipe_status import RecipeRow
from chernabog_tui.text import one_line
from chernabog_tui.ui.core.keymap import Keymap
from chernabog_tui.ui.screens.recipes import pages
from chernabog_tui.ui.screens.recipes.actions import RecipesState, RecipeTab
from chernabog_tui.ui.widgets.bars import Bar, content, tab_names, tab_rule
from chernabog_tui.ui.widgets.diff.pane import DiffPane
from chernabog_tui.ui.widgets.diff.patch import parse_patch
from chernabog_tui.ui.widgets.pager.blocks import PageBlock


@dataclass(frozen=True)
class JobResult:
    title: str
    message: Sequence[PageBlock]
    patch: str = ""


class RecipeDetail(Vertical):
    def __init__(self, keymap: Keymap) -> None:
        super().__init__()
        self.tab = RecipeTab.ABOUT
        self.outcome: JobResult | None = None
        self.pane = DiffPane()
        self._keymap = keymap
        self._names, self._rule = Bar(), Bar()
        self._subject: object = None
        self._shown: object = None

    def compose(self) -> ComposeResult:
        yield from (self._names, self._rule, self.pane)

    @property
    def _tabs(self) -> list[RecipeTab]:
        return [tab for tab in RecipeTab if self.outcome or tab is not RecipeTab.REPORT]

    def cycle_tab(self, direction: int) -> None:
        self.tab = self._tabs[(self._tabs.index(self.tab) + direction) % len(self._tabs)]

    def leave_report(self) -> None:
        if self.tab is RecipeTab.REPORT:
            self.tab = RecipeTab.ABOUT

    def patch(self, row: RecipeRow | None) -> str:
        if self.tab is RecipeTab.REPORT and self.outcome:
            return self.outcome.patch
        by_tab = {RecipeTab.EDITS: row.edits, RecipeTab.UPDATE: row.upstream} if row else {}
        return by_tab.get(self.tab, "")

    def draw(self, view: RecipesState, problems: Sequence[str], *, asking: bool) -> None:
        self._names.show(partial(tab_names, self._tabs, self.tab))
        self._rule.show(partial(tab_rule, self._tabs, self.tab))
        outcome = self.outcome if self.tab is RecipeTab.REPORT else None
        subject = outcome or (self.tab, view.subject)
        shown = (subject, view.repo, view.inventory, problems, asking)
        if subject != self._subject:
            self.pane.start_over()
            title = outcome.title if outcome else view.row.full_name if view.row else ""
            self.border_title = content((one_line(title), ""))
        if shown != self._shown:
            message = (
                outcome.message
                if outcome
                else [*pages.problems(problems), *self._page_blocks(view, asking)]
            )
            self.pane.show_files(parse_patch(self.patch(view.row)), message)
        self._subject, self._shown = subject, shown

    def _page_blocks(self, view: RecipesState, asking: bool) -> list[PageBlock]:
        row, hint = view.row, partial(pages.hint, self._keymap)
        if row is None:
            return hint(pages.nothing_selected(view))
        if self.tab is RecipeTab.ABOUT:
            return pages.about(row, self._keymap)
        if self.tab is RecipeTab.EDITS:
            return [] if row.edits else hint(pages.no_edits(row))
        if row.upstream:
            return hint("What {update} would merge into your files:")
        return hint(pages.no_update(row, asking=asking))
