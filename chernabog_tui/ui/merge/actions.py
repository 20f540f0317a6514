"""The merge pane's part of the table of actions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from chernabog_tui.ui import common
from chernabog_tui.ui.action import Action, Place, Situation

if TYPE_CHECKING:
    from chernabog_tui.ui.merge.resolution import Resolution


@dataclass(frozen=True, kw_only=True)
class MergeSituation(Situation):
    file: "Resolution"
    files: int


def _conflict(now: MergeSituation) -> str | None:
    return None if now.file.state.conflicts else "This file has no conflict left."


def _conflicts(now: MergeSituation) -> str | None:
    return None if len(now.file.state.conflicts) > 1 else "This file has no other conflict."


def _files(now: MergeSituation) -> str | None:
    return None if now.files > 1 else "No other file has conflicts."


def _history(now: MergeSituation) -> str | None:
    return None if now.file.history else "There is nothing to undo."


def _savable(now: MergeSituation) -> str | None:
    if now.file.state.fault:
        return "The result doesn't parse. Pick another side, or mend it with {edit-result}."
    return None if now.file.unsaved else "There is nothing to save. Pick a side with {pick-side}."


# fmt: off
MERGE = Place("Merge pane", {
    "Resolve": (
        Action("save-merge", ("w", "ctrl+s"), "save",
               "Write the result. A conflict with no pick keeps its markers",
               (_savable,), footer=True),
        Action("pick-side", ("space", "enter"), "pick", "Take the side under the cursor",
               (_conflict,), footer=True),
        Action("next-side", ("j", "down"), "side", "Go to the next side",
               (_conflict,), footer=True),
        Action("previous-side", ("k", "up"), "previous side", "Go to the previous side",
               (_conflict,)),
        Action("pick-both", ("b",), "both", "Take yours, and upstream after it",
               (_conflict,), footer=True),
        Action("undo-pick", ("z",), "undo", "Take back the last pick or edit",
               (_history,), footer=True),
        Action("edit-result", ("e",), "editor", "Edit the result in your editor", footer=True),
        Action("next-conflict", ("l", "right"), "next conflict", "Go to the next conflict",
               (_conflicts,), footer=True),
        Action("previous-conflict", ("h", "left"), "previous conflict",
               "Go to the previous conflict", (_conflicts,)),
    ),
    "Move": (
        common.NEXT_FILE.given(_files),
        common.PREVIOUS_FILE.given(_files),
        *common.PAGES,
        *common.SCROLLS,
        common.CLOSE,
    ),
})
# fmt: on
