"""The right pane, which reads the selected item from the store and shows it in tabs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

from textual.app import ComposeResult
from textual.containers import Vertical

from chernabog_tui.skills import packs
from chernabog_tui.skills.execution_view import Execution, read_execution
from chernabog_tui.skills.library import ChainRow, SkillRow
from chernabog_tui.store.inbox import Entry
from chernabog_tui.store.references import DocumentVersion, ReferenceDocument
from chernabog_tui.store.runs import RunRecord
from chernabog_tui.text import one_line
from chernabog_tui.ui.core.context import UiContext
from chernabog_tui.ui.screens.recipes.pages import hint, source_of
from chernabog_tui.ui.screens.skills import pages
from chernabog_tui.ui.screens.skills.execution_page import execution_page, gate_of
from chernabog_tui.ui.screens.skills.items import Pack, SkillFiles, SkillsItem
from chernabog_tui.ui.widgets.bars import Bar, content, tab_names, tab_rule
from chernabog_tui.ui.widgets.diff.pane import DiffPane
from chernabog_tui.ui.widgets.diff.patch import FileDiff, parse_patch
from chernabog_tui.ui.widgets.pager.blocks import PageBlock

DIFFS_SHOWN = 10


class SkillsTab(StrEnum):
    ABOUT = "About"
    FILE = "File"
    RENDERED = "Rendered"
    RAW = "Raw"
    HISTORY = "History"
    STEPS = "Steps"
    CHANGES = "Pack changes"


def _tabs_of(item: SkillsItem) -> list[SkillsTab]:
    match item.thing:
        case SkillRow() | ChainRow():
            return [SkillsTab.ABOUT, SkillsTab.FILE]
        case DocumentVersion():
            return [SkillsTab.RENDERED, SkillsTab.RAW, SkillsTab.HISTORY]
        case RunRecord():
            return [SkillsTab.STEPS, SkillsTab.CHANGES]
    return [SkillsTab.ABOUT]


@dataclass(frozen=True)
class _Changes:
    versions: tuple[DocumentVersion, ...]
    """Newest first."""


class ItemDetail(Vertical):
    def __init__(self, ctx: UiContext) -> None:
        super().__init__()
        self.pane = DiffPane()
        self.tab = SkillsTab.ABOUT
        self.gate: Entry | None = None
        """The inbox entry of the step whose artifact is on the page."""
        self.on_diff = False
        self._ctx, self._tabs = ctx, [SkillsTab.ABOUT]
        self._names, self._rule = Bar(), Bar()
        self._subject: object = None
        self._shown: object = None

    def compose(self) -> ComposeResult:
        yield from (self._names, self._rule, self.pane)

    def cycle_tab(self, direction: int) -> None:
        self.tab = self._tabs[(self._tabs.index(self.tab) + direction) % len(self._tabs)]

    def open_diff(self) -> None:
        self.tab = self._tabs[-1]

    async def show(self, item: SkillsItem, files: SkillFiles) -> None:
        self._tabs = _tabs_of(item)
        if self.tab not in self._tabs or (item.waiting and self._subject_is_not(item)):
            self.tab = self._tabs[0]
        found = await self._read(item)
        self.gate = gate_of(found) if isinstance(found, Execution) else None
        self._names.show(partial(tab_names, self._tabs, self.tab))
        self._rule.show(partial(tab_rule, self._tabs, self.tab))
        if (subject := (item.key, self.tab)) != self._subject:
            self.pane.start_over()
            self.border_title = content((one_line(_title(item)), ""))
        if (shown := (subject, item.thing, found, files)) != self._shown:
            await self._fill(item, found, files)
        self._subject, self._shown = subject, shown

    def _subject_is_not(self, item: SkillsItem) -> bool:
        return all(self._subject != (item.key, tab) for tab in self._tabs)

    async def _read(self, item: SkillsItem) -> Execution | ReferenceDocument | _Changes | None:
        store = self._ctx.store
        match item.thing:
            case DocumentVersion(pack=pack, name=name, number=number) if (
                self.tab is SkillsTab.HISTORY
            ):
                history = await store.references.history(pack, name)
                return _Changes(tuple(each for each in history if each.number <= number))
            case DocumentVersion(pack=pack, name=name, number=number):
                return await packs.get(store, pack, name, number)
            case RunRecord() as run if self.tab is SkillsTab.CHANGES:
                return await self._written_by(run)
            case RunRecord() as run:
                return await read_execution(store, run.id)
        return None

    async def _written_by(self, run: RunRecord) -> _Changes:
        store = self._ctx.store
        runs = {run.id, *(part.id for part in await store.executions.parts(run))}
        versions = [
            version
            for latest in await store.references.listing()
            for version in await store.references.history(latest.pack, latest.name)
            if version.run in runs
        ]
        return _Changes(tuple(sorted(versions, key=lambda v: (v.at, v.number), reverse=True)))

    async def _fill(
        self,
        item: SkillsItem,
        found: Execution | ReferenceDocument | _Changes | None,
        files: SkillFiles,
    ) -> None:
        diffs = await self._diffs(found.versions) if isinstance(found, _Changes) else []
        self.on_diff = bool(diffs)
        if isinstance(found, Execution):
            self.pane.show(execution_page(found, self._ctx.keymap))
        else:
            self.pane.show_files(diffs, self._page(item, found, files), noun="version")

    async def _diffs(self, versions: Sequence[DocumentVersion]) -> list[FileDiff]:
        return [
            replace(file, note=pages.stamp(v))
            for v in versions[:DIFFS_SHOWN]
            for file in parse_patch(await packs.changes(self._ctx.store, v.pack, v.name, v.number))
        ]

    def _page(
        self, item: SkillsItem, found: ReferenceDocument | _Changes | None, files: SkillFiles
    ) -> list[PageBlock]:
        keymap = self._ctx.keymap
        match found or item.thing:
            case _Changes(()):
                return hint(
                    keymap, "Nothing yet. A step with `writes` saves its document when done."
                )
            case _Changes(versions) if len(versions) > DIFFS_SHOWN:
                latest = f"The latest {DIFFS_SHOWN} of {len(versions):,}. "
                return hint(keymap, latest + "{fold} in the list shows each.")
            case _Changes():
                return []
            case ReferenceDocument() as document:
                return pages.document_page(document, raw=self.tab is SkillsTab.RAW)
            case SkillRow(path=path) | ChainRow(path=path) if self.tab is SkillsTab.FILE:
                return [source_of(path)]
            case SkillRow() as skill:
                return pages.skill_page(skill, files.chains, keymap)
            case ChainRow() as chain:
                return pages.chain_page(chain)
            case Pack() as pack:
                return pages.pack_page(pack, keymap)
        return hint(keymap, pages.WHEN_EMPTY[item.key.section])


def _title(item: SkillsItem) -> str:
    if isinstance(run := item.thing, RunRecord):
        return f"Run {run.id} · {run.title}"
    return " / ".join(map(str, item.key.path[:2])) or item.key.section
