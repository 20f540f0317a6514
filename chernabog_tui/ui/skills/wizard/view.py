"""The wizard: a list to choose from at each step, and a page beside it."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from functools import partial
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input

from chernabog_tui.config.machine import Budget, load_machine_config
from chernabog_tui.errors import UserError
from chernabog_tui.skills import packs
from chernabog_tui.skills.chain import Chain
from chernabog_tui.skills.library import ChainRow, Library
from chernabog_tui.skills.order import Mode, Order
from chernabog_tui.skills.plan import MAX_SYMBOLS, Plan, missing_types, overridable_inputs
from chernabog_tui.store.references import Version
from chernabog_tui.text import plural
from chernabog_tui.ui.action import Situation
from chernabog_tui.ui.bars import Bar, content
from chernabog_tui.ui.dialogs.ask import Ask, Field
from chernabog_tui.ui.dialogs.confirm import Confirm
from chernabog_tui.ui.editor.typeahead import typed_so_far
from chernabog_tui.ui.overview import Overview
from chernabog_tui.ui.pager.blocks import Block, Ends, document, remark
from chernabog_tui.ui.pager.choices import Choices
from chernabog_tui.ui.pager.view import Pager
from chernabog_tui.ui.recipes.pages import hint, problems
from chernabog_tui.ui.room import Room
from chernabog_tui.ui.skills.items import read_packs
from chernabog_tui.ui.skills.listing import chain_line
from chernabog_tui.ui.skills.pages import chain_page
from chernabog_tui.ui.skills.wizard import pages
from chernabog_tui.ui.skills.wizard.actions import WIZARD, Step, WizardSituation
from chernabog_tui.ui.skills.wizard.symbols import SymbolList, read_symbols
from chernabog_tui.ui.themes import Tone
from chernabog_tui.ui.toasts import report, warn
from chernabog_tui.ui.view import Handler, View, moves
from chernabog_tui.ui.work.line import InputLine, key_hints


class _Line(InputLine):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,down,up,escape", "keep", priority=True),
        Binding("ctrl+u", "clear", priority=True),
    ]
    hints = key_hints(("enter", "done"), ("ctrl+u", "clear"))

    async def action_keep(self) -> None:
        await typed_so_far(self.screen)
        self.action_leave()

    async def action_clear(self) -> None:
        await typed_so_far(self.screen)
        self._input.clear()


class WizardView(View):
    place = WIZARD

    def __init__(
        self,
        room: Room,
        library: Library,
        chains: Sequence[ChainRow],
        chosen: str | None,
        add_document: Callable[[str, str], Awaitable[None]],
        started: Callable[[int], Awaitable[None]],
    ) -> None:
        """`add_document` takes a pack and a type, and `started` the new run's number."""
        super().__init__(room)
        self.step = Step.RECIPE
        self.symbols = SymbolList()
        self._library, self._add_document, self._started = library, add_document, started
        self._rows = {row.name: row for row in chains}
        self._chains, self._packs, self._page = Choices(str), Choices(str), Pager()
        self._page.id, self._chains.selected = "page", chosen
        self._search = _Line("/", "Part of a path, a name or a kind")
        self._overrides = _Line("Overrides", '{"language": "German"}')
        self._trail, self._tally = Bar(id="trail"), Bar(id="tally")
        self._documents: dict[str, Sequence[Version]] = {packs.default_pack(library.repo): ()}
        self._inputs: Sequence[str] = ()
        self._several = Mode.BATCH
        self._listed: bool | UserError = False
        self._plan: Plan | UserError | None = None
        self._budget: Budget | None = None
        self._starting = False
        self._subject: Hashable = None

    def compose(self) -> ComposeResult:
        yield self._trail
        yield Horizontal(self._chains, self.symbols, self._packs, self._page, id="sides")
        yield from (self._tally, self._search, self._overrides)

    def on_mount(self) -> None:
        self._chains.border_title, self._packs.border_title = "Chains", "Reference packs"
        self._chains.show({name: chain_line(row) for name, row in self._rows.items()})
        self._chains.point_at(self._chains.selected)

    async def attend(self) -> None:
        try:
            async for found in read_symbols(self._library.root):
                self.symbols.add(found)
                self.post_message(self.Changed())
            self._listed = True
        except UserError as error:
            self._listed = error
        self.post_message(self.Changed())

    async def read(self, overview: Overview) -> None:
        await super().read(overview)
        self._documents |= {each.name: each.documents for each in await read_packs(self.room.store)}
        self._show_packs()

    def _show_packs(self) -> None:
        self._packs.show(
            {
                name: Ends(
                    ((name, Tone.PLAIN),),
                    ((plural(len(found), "document") if found else "new", Tone.MUTED),),
                )
                for name, found in self._documents.items()
            }
        )

    @property
    def _row(self) -> ChainRow | None:
        return self._rows.get(self._chains.selected or "")

    @property
    def _chain(self) -> Chain:
        """Past the first step there is one."""
        assert self._row and self._row.chain
        return self._row.chain

    @property
    def _pack(self) -> str:
        assert self._packs.selected
        return self._packs.selected

    @property
    def _labels(self) -> tuple[str, ...]:
        """With none picked, the one under the cursor."""
        here = self.symbols.symbol
        return tuple(self.symbols.picked) or ((here.label,) if here else ())

    @property
    def _mode(self) -> Mode:
        return self._several if len(self.symbols.picked) > 1 else Mode.SINGLE

    @property
    def _order(self) -> Order:
        return Order(
            root=str(self._library.root),
            symbols=self._labels,
            mode=self._mode,
            pack=None if self._pack == packs.default_pack(self._library.repo) else self._pack,
            overrides=self._overrides.text,
        )

    @property
    def _held_back(self) -> str | None:
        match self.step:
            case Step.RECIPE if self._row is None:
                return "There is no chain. Go back with {previous-step}, and make one."
            case Step.RECIPE if self._row and self._row.chain is None:
                return "This chain doesn't load. Go back with {previous-step}, and edit it."
            case Step.TARGET if not self._labels:
                return "No symbol is listed."
            case Step.TARGET if len(self.symbols.picked) > MAX_SYMBOLS:
                return f"An execution takes {MAX_SYMBOLS:,} symbols. Drop some, with {{pick-all}}."
            case Step.CONTEXT if missing_types(self._chain, self._documents[self._pack]):
                return (
                    "A required reference is missing. Pick another pack, or press {add-reference}."
                )
            case Step.CONTEXT if pages.override_faults(self._overrides.text, self._inputs):
                return "The overrides have a fault. Mend it, with {overrides}."
            case Step.REVIEW if isinstance(self._plan, UserError):
                return "It can't start as it is. Go back with {previous-step}."
            case Step.REVIEW if self._plan is None or self._starting:
                return "Wait a moment."
        return None

    def situate(self, situation: Situation) -> WizardSituation:
        self.symbols.search(self._search.text)  # a key may overtake the news of what was typed
        return WizardSituation(**vars(situation), step=self.step, held_back=self._held_back)

    @property
    def unsaved(self) -> str | None:
        picked = self.symbols.picked
        return f"An execution on {plural(len(picked), 'symbol')}" if picked else None

    @property
    def typing_hints(self) -> Content:
        return _Line.hints

    def draw(self, situation: Situation) -> None:
        step, symbols = self.step, self.symbols
        self._trail.show(partial(pages.trail, step))
        for widget, own in ((self._chains, Step.RECIPE), (self._packs, Step.CONTEXT)):
            widget.display = step is own
            widget.enter(True)
        symbols.display = self._tally.display = step is Step.TARGET
        for line, own in ((self._search, Step.TARGET), (self._overrides, Step.CONTEXT)):
            line.display = step is own and (line.typing or bool(line.text))
        shown = f"{len(symbols.found):,} of " if self._search.text else ""
        title = f"{shown}{plural(symbols.total, 'symbol')}{'' if self._listed else '…'}"
        if title != symbols.border_title:
            symbols.border_title = title
        picked = f"{len(symbols.picked):,} picked" if symbols.picked else "The one under the cursor"
        mode = ((self._mode, Tone.NAME), (f": {pages.MODES[self._mode]}", Tone.MUTED))
        self._tally.show(lambda _: content((f"{picked} · ", Tone.PLAIN), *mode))
        if (subject := (step, self._chains.selected, symbols.symbol)) != self._subject:
            self._subject = subject
            self._page.start_over()
        self._page.show(document(*self._said()))

    def _said(self) -> list[Block]:
        keymap = self.room.keymap
        match self.step:
            case Step.RECIPE if self._row:
                return chain_page(self._row)
            case Step.RECIPE:
                return hint(keymap, self._held_back or "")
            case Step.TARGET if self.symbols.symbol:
                return pages.symbol_page(self.symbols.symbol)
            case Step.TARGET if isinstance(self._listed, UserError):
                return problems([str(self._listed)])
            case Step.TARGET if not self._listed:
                return [remark("Reading the repo…")]
            case Step.TARGET if self.symbols.total:
                return hint(keymap, "Nothing matches. Press {find-symbol} to change the search.")
            case Step.TARGET:
                return [remark("The repo has no text file that git doesn't ignore. Add one.")]
            case Step.CONTEXT:
                documents, typed = self._documents[self._pack], self._overrides.text
                return pages.context_page(self._chain, documents, typed, self._inputs, keymap)
        return pages.review_page(self._plan, self._library.is_in_repo, self._budget, keymap)

    def handlers(self) -> dict[str, Handler]:
        lists: dict[Step, Pager | SymbolList] = {
            Step.RECIPE: self._chains,
            Step.TARGET: self.symbols,
            Step.CONTEXT: self._packs,
        }
        pane = lists.get(self.step, self._page)
        return {
            "next-step": self._go_on,
            "previous-step": self._go_back,
            "find-symbol": self._search.start,
            "pick-symbol": self.symbols.toggle,
            "pick-all": self.symbols.toggle_all,
            "mode": self._turn_mode,
            "overrides": self._overrides.start,
            "add-reference": self._add_reference,
            "new-pack": self._ask_for_pack,
            **moves(pane, beside=self._page),
        }

    async def _go_on(self) -> None:
        if self.step is Step.REVIEW:
            self._starting = True
            self.run_worker(self._start())
            return
        self._turn(1)
        if self.step is Step.CONTEXT:
            assert self._row
            catalog = self._library.catalog(self._row.path)
            self._inputs = await asyncio.to_thread(overridable_inputs, self._chain, catalog)
        elif self.step is not Step.TARGET:
            self._plan = None
            self.run_worker(self._check(), group="plan", exclusive=True)

    async def _go_back(self) -> None:
        if self.step is not Step.RECIPE:
            self._turn(-1)
        elif lost := self.unsaved:
            leave = partial(self.app.call_later, self._leave)
            await self.app.push_screen(Confirm("Discard", lost, "Nothing is started.", leave))
        else:
            await self.close()

    async def _leave(self) -> None:
        async with self.room.turn:
            await self.close()

    def _turn(self, direction: int) -> None:
        steps = list(Step)
        self.step = steps[steps.index(self.step) + direction]

    def _turn_mode(self) -> None:
        if self._mode is Mode.SINGLE:
            warn(self.app, self.room.keymap.say("Pick two or more first, with {pick-symbol}."))
        else:
            self._several = Mode.UNIFIED if self._several is Mode.BATCH else Mode.BATCH

    async def _add_reference(self) -> None:
        missing = missing_types(self._chain, self._documents[self._pack])
        await self._add_document(self._pack, next(iter(missing), ""))

    async def _ask_for_pack(self) -> None:
        def named(name: str) -> None:
            try:
                self._documents.setdefault(packs.check_word(name, "pack"), ())
            except UserError as error:
                warn(self.app, str(error))
                return
            self._packs.selected = name
            self._show_packs()
            self._packs.point_at(name)
            self._redraw()

        await self.app.push_screen(Ask("New pack", "use it", named, Field("Name", "handbook")))

    async def _check(self) -> None:
        try:
            self._budget = (await asyncio.to_thread(load_machine_config, self.room.home)).budget
            self._plan = await self._library.plan(self.room.store, self._chain.name, self._order)
        except UserError as error:
            self._plan = error
        self._redraw()

    async def _start(self) -> None:
        reply = await self.room.ask(self._library.start(self._chain.name, self._order))
        self._starting = False
        if not reply.ok:
            self._plan = UserError(reply.message)
            self._redraw()
            return
        report(self.app, reply.message, ok=True)
        async with self.room.turn:
            if reply.run:
                await self._started(reply.run)
            await self.close()

    @on(Input.Changed)
    @on(InputLine.Left)
    @on(events.DescendantFocus)
    @on(events.Click)
    def _redraw(self) -> None:
        self.post_message(self.Changed())
