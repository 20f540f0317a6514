"""Whether a recipe is copied, imported, the repo's own, or only available."""

from enum import StrEnum


class RecipeState(StrEnum):
    COPIED = "copied"
    IMPORTED = "imported"
    OWN = "own"
    AVAILABLE = "available"

    @property
    def mark(self) -> str:
        marks = {RecipeState.COPIED: "✓", RecipeState.IMPORTED: "→", RecipeState.OWN: "•"}
        return marks.get(self, " ")
