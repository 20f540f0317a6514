"""The right pane: the selection as it was read from the store, under tabs."""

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
from chernabog_tui.ui.bars import Bar, content, tab_names, tab_rule
from chernabog_tui.ui.diff.pane import DiffPane
from chernabog_tui.ui.diff.patch import FileDiff, parse_patch
from chernabog_tui.ui.pager.blocks import Block
from chernabog_tui.ui.recipes.pages import hint, source_of
from chernabog_tui.ui.room import Room
from chernabog_tui.ui.skills import pages
from chernabog_tui.ui.skills.execution import execution_page, gate_of
from chernabog_tui.ui.skills.items import Files, Item, Pack

DIFFS_SHOWN = 10


class Tab(StrEnum):
    ABOUT = "About"
    FILE = "File"
    RENDERED = "Rendered"
    RAW = "Raw"
    HISTORY = "History"
    STEPS = "Steps"
    CHANGES = "Pack changes"


def _tabs_of(item: Item) -> list[Tab]:
    match item.thing:
        case SkillRow() | ChainRow():
            return [Tab.ABOUT, Tab.FILE]
        case DocumentVersion():
            return [Tab.RENDERED, Tab.RAW, Tab.HISTORY]
        case RunRecord():
            return [Tab.STEPS, Tab.CHANGES]
    return [Tab.ABOUT]


@dataclass(frozen=True)
class _Changes:
    versions: tuple[DocumentVersion, ...]
    """Newest first."""


class ItemDetail(Vertical):
    def __init__(self, room: Room) -> None:
        super().__init__()
        self.pane = DiffPane()
        self.tab = Tab.ABOUT
        self.gate: Entry | None = None
        """The one whose artifact is on the page."""
        self.on_diff = False
        self._room, self._tabs = room, [Tab.ABOUT]
        self._names, self._rule = Bar(), Bar()
        self._subject: object = None
        self._shown: object = None

    def compose(self) -> ComposeResult:
        yield from (self._names, self._rule, self.pane)

    def turn_tab(self, direction: int) -> None:
        self.tab = self._tabs[(self._tabs.index(self.tab) + direction) % len(self._tabs)]

    def open_diff(self) -> None:
        self.tab = self._tabs[-1]

    async def show(self, item: Item, files: Files) -> None:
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

    def _subject_is_not(self, item: Item) -> bool:
        return all(self._subject != (item.key, tab) for tab in self._tabs)

    async def _read(self, item: Item) -> Execution | ReferenceDocument | _Changes | None:
        store = self._room.store
        match item.thing:
            case DocumentVersion(pack=pack, name=name, number=number) if self.tab is Tab.HISTORY:
                history = await store.references.history(pack, name)
                return _Changes(tuple(each for each in history if each.number <= number))
            case DocumentVersion(pack=pack, name=name, number=number):
                return await packs.get(store, pack, name, number)
            case RunRecord() as run if self.tab is Tab.CHANGES:
                return await self._written_by(run)
            case RunRecord() as run:
                return await read_execution(store, run.id)
        return None

    async def _written_by(self, run: RunRecord) -> _Changes:
        store = self._room.store
        runs = {run.id, *(part.id for part in await store.executions.parts(run))}
        versions = [
            version
            for latest in await store.references.listing()
            for version in await store.references.history(latest.pack, latest.name)
            if version.run in runs
        ]
        return _Changes(tuple(sorted(versions, key=lambda v: (v.at, v.number), reverse=True)))

    async def _fill(
        self, item: Item, found: Execution | ReferenceDocument | _Changes | None, files: Files
    ) -> None:
        diffs = await self._diffs(found.versions) if isinstance(found, _Changes) else []
        self.on_diff = bool(diffs)
        if isinstance(found, Execution):
            self.pane.show(execution_page(found, self._room.keymap))
        else:
            self.pane.show_files(diffs, self._page(item, found, files), noun="version")

    async def _diffs(self, versions: Sequence[DocumentVersion]) -> list[FileDiff]:
        return [
            replace(file, note=pages.stamp(v))
            for v in versions[:DIFFS_SHOWN]
            for file in parse_patch(await packs.changes(self._room.store, v.pack, v.name, v.number))
        ]

    def _page(
        self, item: Item, found: ReferenceDocument | _Changes | None, files: Files
    ) -> list[Block]:
        keymap = self._room.keymap
        match found or item.thing:
            case _Changes(()):
                return hint(keymap, "It has written nothing. A step with `writes` does, once done.")
            case _Changes(versions) if len(versions) > DIFFS_SHOWN:
                latest = f"The latest {DIFFS_SHOWN} of {len(versions):,}. "
                return hint(keymap, latest + "{fold} in the list shows each.")
            case _Changes():
                return []
            case ReferenceDocument() as document:
                return pages.document_page(document, raw=self.tab is Tab.RAW)
            case SkillRow(path=path) | ChainRow(path=path) if self.tab is Tab.FILE:
                return [source_of(path)]
            case SkillRow() as skill:
                return pages.skill_page(skill, files.chains, keymap)
            case ChainRow() as chain:
                return pages.chain_page(chain)
            case Pack() as pack:
                return pages.pack_page(pack, keymap)
        return hint(keymap, pages.WHEN_EMPTY[item.key.section])


def _title(item: Item) -> str:
    if isinstance(run := item.thing, RunRecord):
        return f"Run {run.id} · {run.title}"
    return " / ".join(map(str, item.key.path[:2])) or item.key.section
