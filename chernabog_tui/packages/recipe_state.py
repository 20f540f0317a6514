"""How a repo has a recipe, if it does."""

from enum import StrEnum


class State(StrEnum):
    COPIED = "copied"
    IMPORTED = "imported"
    OWN = "own"
    AVAILABLE = "available"

    @property
    def mark(self) -> str:
        return {State.COPIED: "✓", State.IMPORTED: "→", State.OWN: "•"}.get(self, " ")
