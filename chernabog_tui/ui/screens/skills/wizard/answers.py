"""The choices made in the wizard so far, the request that they form, and what is missing."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from chernabog_tui.skills import packs
from chernabog_tui.skills.chain_request import ChainRequest, Mode
from chernabog_tui.skills.definitions.chain import Chain
from chernabog_tui.skills.execution_plan import MAX_SYMBOLS, missing_types
from chernabog_tui.skills.library import ChainRow, Library
from chernabog_tui.store.references import DocumentVersion
from chernabog_tui.text import plural
from chernabog_tui.ui.core.themes import Tone
from chernabog_tui.ui.screens.skills.item_list import chain_line
from chernabog_tui.ui.screens.skills.wizard import pages
from chernabog_tui.ui.screens.skills.wizard.actions import WizardStep
from chernabog_tui.ui.screens.skills.wizard.symbols import SymbolList
from chernabog_tui.ui.widgets.input_line import InputLine, key_hints
from chernabog_tui.ui.widgets.pager.blocks import SplitRow
from chernabog_tui.ui.widgets.pager.select_list import SelectList


class WizardInput(InputLine):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,down,up,escape", "leave", priority=True),
        Binding("ctrl+u", "clear", priority=True),
    ]
    hints = key_hints(("enter", "done"), ("ctrl+u", "clear"))

    def action_clear(self) -> None:
        self._input.clear()


class WizardAnswers:
    """Owns the wizard's input widgets, and reads each answer from its widget."""

    def __init__(self, library: Library, chains: Sequence[ChainRow], chosen: str | None) -> None:
        self.chains, self.symbols, self.packs = SelectList(str), SymbolList(), SelectList(str)
        self.chains.selected = chosen
        self.overrides = WizardInput("Overrides", '{"language": "German"}')
        self.inputs: Sequence[str] = ()
        """The names of the chain's inputs that can be overridden."""
        self._root, self._usual_pack = library.root, packs.default_pack(library.repo)
        self._rows = {row.name: row for row in chains}
        self._documents: dict[str, Sequence[DocumentVersion]] = {self._usual_pack: ()}
        self._several = Mode.BATCH

    def show_chains(self) -> None:
        self.chains.show({name: chain_line(row) for name, row in self._rows.items()})
        self.chains.point_at(self.chains.selected)

    def show_packs(self, found: dict[str, Sequence[DocumentVersion]]) -> None:
        """List these packs. A new pack that the user has only named stays in the list."""
        self._documents |= found
        self.packs.show({name: _pack_line(name, len(has)) for name, has in self._documents.items()})

    def use_pack(self, name: str) -> None:
        self._documents.setdefault(packs.check_word(name, "pack"), ())
        self.packs.selected = name
        self.show_packs({})
        self.packs.point_at(name)

    def toggle_mode(self) -> None:
        self._several = Mode.UNIFIED if self._several is Mode.BATCH else Mode.BATCH

    @property
    def row(self) -> ChainRow | None:
        return self._rows.get(self.chains.selected or "")

    @property
    def chain(self) -> Chain:
        """The chosen chain. Use it only after the first step."""
        assert self.row and self.row.chain
        return self.row.chain

    @property
    def pack(self) -> str:
        assert self.packs.selected
        return self.packs.selected

    @property
    def documents(self) -> Sequence[DocumentVersion]:
        return self._documents[self.pack]

    @property
    def missing_types(self) -> list[str]:
        return missing_types(self.chain, self.documents)

    @property
    def mode(self) -> Mode:
        return self._several if len(self.symbols.picked) > 1 else Mode.SINGLE

    @property
    def _labels(self) -> tuple[str, ...]:
        """The labels of the picked symbols.

        If none is picked, that of the symbol under the cursor.
        """
        here = self.symbols.symbol
        return tuple(self.symbols.picked) or ((here.label,) if here else ())

    @property
    def order(self) -> ChainRequest:
        return ChainRequest(
            root=str(self._root),
            symbols=self._labels,
            mode=self.mode,
            pack=None if self.pack == self._usual_pack else self.pack,
            overrides=self.overrides.text,
        )

    def what_is_missing(self, step: WizardStep) -> str | None:
        match step:
            case WizardStep.RECIPE if self.row is None:
                return "There is no chain. Go back with {previous-step}, and make one."
            case WizardStep.RECIPE if self.row and self.row.chain is None:
                return "This chain doesn't load. Go back with {previous-step}, and edit it."
            case WizardStep.TARGET if not self._labels:
                return "No symbol is listed."
            case WizardStep.TARGET if len(self.symbols.picked) > MAX_SYMBOLS:
                return f"The limit is {MAX_SYMBOLS:,} symbols. Unpick some with {{pick-all}}."
            case WizardStep.CONTEXT if self.missing_types:
                return (
                    "A required reference is missing. Pick another pack, or press {add-reference}."
                )
            case WizardStep.CONTEXT if pages.override_faults(self.overrides.text, self.inputs):
                return "The overrides are invalid. Press {overrides} to fix them."
        return None


def _pack_line(name: str, documents: int) -> SplitRow:
    size = plural(documents, "document") if documents else "new"
    return SplitRow(((name, Tone.PLAIN),), ((size, Tone.MUTED),))
