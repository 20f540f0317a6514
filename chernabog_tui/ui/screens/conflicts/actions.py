"""The merge pane's actions, with their keys and preconditions."""

from dataclasses import dataclass

from chernabog_tui.ui.core import common_actions
from chernabog_tui.ui.core.action import Action, KeyScope, ViewState
from chernabog_tui.ui.screens.conflicts.resolution import FileResolution


@dataclass(frozen=True, kw_only=True)
class MergeViewState(ViewState):
    file: FileResolution
    files: int


def _conflict(view: MergeViewState) -> str | None:
    return None if view.file.state.conflicts else "This file has no conflict left."


def _conflicts(view: MergeViewState) -> str | None:
    return None if len(view.file.state.conflicts) > 1 else "This file has no other conflict."


def _files(view: MergeViewState) -> str | None:
    return None if view.files > 1 else "No other file has conflicts."


def _history(view: MergeViewState) -> str | None:
    return None if view.file.history else "There is nothing to undo."


def _savable(view: MergeViewState) -> str | None:
    if view.file.state.fault:
        return "The result doesn't parse. Pick another side, or fix it with {edit-result}."
    return None if view.file.unsaved else "There is nothing to save. Pick a side with {pick-side}."


# fmt: off
MERGE = KeyScope("Merge pane", {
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
        Action("pick-both", ("b",), "both", "Take yours, followed by upstream",
               (_conflict,), footer=True),
        Action("undo-pick", ("z",), "undo", "Undo the last pick or edit",
               (_history,), footer=True),
        Action("edit-result", ("e",), "editor", "Edit the result in your editor", footer=True),
        Action("next-conflict", ("l", "right"), "next conflict", "Go to the next conflict",
               (_conflicts,), footer=True),
        Action("previous-conflict", ("h", "left"), "previous conflict",
               "Go to the previous conflict", (_conflicts,)),
    ),
    "Move": (
        common_actions.NEXT_FILE.given(_files),
        common_actions.PREVIOUS_FILE.given(_files),
        *common_actions.PAGES,
        *common_actions.SCROLLS,
        common_actions.CLOSE,
    ),
})
# fmt: on
