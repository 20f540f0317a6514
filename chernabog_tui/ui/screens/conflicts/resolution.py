"""A file's conflicts and the side picked for each, kept in memory until the user saves."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from chernabog_tui.errors import UserError
from chernabog_tui.packages.conflicts import (
    Conflict,
    ConflictSide,
    Piece,
    check_syntax,
    join,
    split,
)


@dataclass(frozen=True)
class MergeDraft:
    """A text with conflict markers, and the sides picked so far."""

    path: str
    text: str
    picks: Mapping[int, ConflictSide] = field(default_factory=dict)
    """The side picked for each conflict, by the conflict's index in `pieces`."""

    @cached_property
    def pieces(self) -> list[Piece]:
        return split(self.text)

    @cached_property
    def conflicts(self) -> dict[int, Conflict]:
        return {at: piece for at, piece in enumerate(self.pieces) if isinstance(piece, Conflict)}

    @property
    def unpicked(self) -> list[int]:
        return [at for at in self.conflicts if at not in self.picks]

    @cached_property
    def result(self) -> str:
        return join(self.pieces, self.picks)

    @cached_property
    def fault(self) -> str | None:
        """The result's syntax error, if any. Checked only once every conflict has a pick."""
        try:
            if not self.unpicked:
                check_syntax(self.path, self.result)
        except UserError as error:
            return str(error)
        return None

    def carried_to(self, text: str) -> "MergeDraft":
        """A draft of another text, which keeps the picks of the conflicts that are still in it."""
        picked: dict[Conflict, list[ConflictSide | None]] = defaultdict(list)
        for at, conflict in self.conflicts.items():
            picked[conflict].append(self.picks.get(at))
        picks = {
            at: side
            for at, conflict in MergeDraft(self.path, text).conflicts.items()
            if picked[conflict] and (side := picked[conflict].pop(0))
        }
        return MergeDraft(self.path, text, picks)


class FileResolution:
    """The resolution of one file: its current draft, and the earlier drafts for undo."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.saved(text)

    def saved(self, text: str) -> None:
        self.on_disk = text
        self.history: list[tuple[MergeDraft, int | None]] = []
        self._start(MergeDraft(self.path, text))

    def _start(self, state: MergeDraft) -> None:
        self.state = state
        self.at = next(iter(state.unpicked or state.conflicts), None)
        """The index of the current conflict in the draft's pieces."""

    @property
    def unsaved(self) -> bool:
        return self.state.result != self.on_disk

    @property
    def done(self) -> bool:
        return not (self.unsaved or self.state.conflicts or self.state.fault)

    def step(self, direction: int) -> None:
        if self.at is not None:
            positions = list(self.state.conflicts)
            self.at = positions[(positions.index(self.at) + direction) % len(positions)]

    def pick(self, side: ConflictSide) -> None:
        """Pick a side for the current conflict, and move to the next conflict that has no pick."""
        at = self.at
        assert at is not None
        self.history.append((self.state, at))
        self.state = replace(self.state, picks={**self.state.picks, at: side})
        self.at = min(self.state.unpicked, key=lambda other: (other < at, other), default=at)

    def edit(self, text: str) -> None:
        if text != self.state.result:
            self.history.append((self.state, self.at))
            self._start(MergeDraft(self.path, text))

    def undo(self) -> None:
        self.state, self.at = self.history.pop()

    def changed_on_disk(self, text: str) -> bool:
        """Continue from a text that another program wrote.

        Returns whether any of the user's work was lost. `undo` restores that work.
        """
        state = self.state.carried_to(text)
        lost = self.state.text != self.on_disk or len(state.picks) < len(self.state.picks)
        self.on_disk, self.history = text, [(self.state, self.at)] if lost else []
        self._start(state)
        return lost
