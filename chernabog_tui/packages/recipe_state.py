"""How a repo has a recipe, if it does."""

from enum import StrEnum


class RecipeState(StrEnum):
    COPIED = "copied"
    IMPORTED = "imported"
    OWN = "own"
    AVAILABLE = "available"

    @property
    def mark(self) -> str:
        return {RecipeState.COPIED: "✓", RecipeState.IMPORTED: "→", RecipeState.OWN: "•"}.get(
            self, " "
        )
