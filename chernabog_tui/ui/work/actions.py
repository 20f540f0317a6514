"""The Work tab's part of the table of actions."""

from collections.abc import Hashable
from dataclasses import dataclass

from chernabog_tui.store.inbox import Entry, EntryKind
from chernabog_tui.ui import common
from chernabog_tui.ui.action import Action, Place, Situation, needs_engine, needs_repo
from chernabog_tui.ui.work.selection import Selection, Tab


@dataclass(frozen=True, kw_only=True)
class WorkSituation(Situation):
    selection: Selection | None = None
    tab: Tab = Tab.SESSION
    on_fold: bool = False

    @property
    def subject(self) -> Hashable:
        return self.selection and self.selection.row.key


def _selection(now: WorkSituation) -> str | None:
    return None if now.selection else "Nothing is selected."


def _any_work(now: WorkSituation) -> str | None:
    """The machine's bundles have runs where there is no repo."""
    return None if now.selection else needs_repo(now)


def _fold(now: WorkSituation) -> str | None:
    return None if now.on_fold else "Go in with {enter} and move to a row marked ▸."


def _diff_tab(now: WorkSituation) -> str | None:
    return None if now.selection and now.tab is Tab.DIFF else "Open the diff first, with {diff}."


def _change(now: WorkSituation) -> str | None:
    return None if now.selection and now.selection.change_run else "There is no change here yet."


def _link(now: WorkSituation) -> str | None:
    if now.selection and now.selection.url.startswith(("https://", "http://")):
        return None
    return "No issue or pull request is known for this."


def _fold_or_link(now: WorkSituation) -> str | None:
    return None if now.on_fold else _link(now)


def _worktree(now: WorkSituation) -> str | None:
    return None if now.selection and now.selection.worktree else "This has no worktree here."


def _unfinished_run(now: WorkSituation) -> str | None:
    if not (run := now.selection and now.selection.row.run):
        return "No run has started on this."
    return f"This run has already ended: {run.status}." if run.status.ended else None


def _retryable_run(now: WorkSituation) -> str | None:
    if not (run := now.selection and now.selection.row.run):
        return "No run has started on this."
    if run.status.retryable:
        return None
    return f"This run is {run.status}. Retry is for one that failed, was cancelled or needs you."


def _place_to_step_in(now: WorkSituation) -> str | None:
    if now.selection is None or now.selection.row.run is None:
        return "No run has started on this. Press {start} to work on an issue yourself."
    return _worktree(now) if now.selection.row.run.agent is None else None


def _agent(now: WorkSituation) -> str | None:
    run = now.selection and now.selection.row.run
    return None if run and run.agent else "No agent has worked in this run."


def _working(now: WorkSituation) -> str | None:
    entry = now.selection and now.selection.row.entry
    waits = entry and entry.kind is not EntryKind.PERMISSION
    return "This is already waiting for you." if waits else None


def _queued_issue(now: WorkSituation) -> str | None:
    if (it := now.selection) and it.row.queued and it.issue and it.issue.number == it.row.item:
        return None
    return "Select an issue under Queue. `chernabog start ISSUE` takes any other."


def _transcript(now: WorkSituation) -> str | None:
    return None if now.selection and now.selection.session_run else "There is no session here yet."


DECISIONS: dict[EntryKind, tuple[str, ...]] = {
    EntryKind.APPROVAL: ("approve", "reject"),
    EntryKind.REVIEW: ("approve", "reject"),
    EntryKind.MERGE: ("merge", "reject"),
    EntryKind.QUESTION: ("answer", "dismiss"),
    EntryKind.HANDED_OVER: ("hand-back", "dismiss"),
    EntryKind.STALLED: ("dismiss",),
    EntryKind.BLOCKED: ("dismiss",),
    EntryKind.REVIEW_DRAFT: ("approve", "dismiss"),
    EntryKind.PERMISSION: ("allow", "allow-always", "deny"),
    EntryKind.HELD: ("step-in", "hand-back", "cancel"),
    EntryKind.SESSION: ("step-in", "open-pr", "cancel"),
    EntryKind.DRAFT: ("open-pr", "step-in", "cancel"),
}
"""The actions that settle each kind of inbox entry."""


def offered_for(entry: Entry) -> tuple[str, ...]:
    editable = entry.editable is not None
    return (*DECISIONS[entry.kind], *["edit-entry"] * editable, *["skip"] * entry.skippable)


def _decision(action: str, key: str, label: str, explanation: str) -> Action:
    def entry(now: WorkSituation) -> str | None:
        if not (waiting := now.selection and now.selection.row.entry):
            return "Select something under Needs you."
        if action in (offered := offered_for(waiting)):
            return None
        choices = " or ".join(f"{{{each}}} to {WORK.actions[each].label}" for each in offered)
        return f"Not for this entry. Press {choices}."

    return Action(action, (key,), label, explanation, (entry, needs_engine), footer=True)


# fmt: off
WORK: Place = Place("Work", tab="work", groups={
    "Decide": (
        _decision("answer", "i", "answer", "Answer the question"),
        _decision("hand-back", "b", "hand back", "Hand the item back to the agent, with a note"),
        _decision("approve", "A", "approve", "Approve, and let the run go on"),
        _decision("merge", "M", "merge", "Merge the pull request. Asks first"),
        _decision("reject", "R", "reject", "Reject, with feedback for the agent"),
        _decision("dismiss", "X", "dismiss", "Take the entry out of the inbox. Asks first"),
        _decision("edit-entry", "E", "edit and approve", "Approve your own version of the text"),
        _decision("skip", "Z", "skip", "Let the run go on without this"),
        _decision("allow", "Y", "allow", "Let the agent do this, this once"),
        _decision("allow-always", "L", "allow always", "Let agents do this in this repo, for good"),
        _decision("deny", "N", "deny", "Refuse, and let the agent go on without"),
        _decision("open-pr", "P", "open PR", "Write or correct the pull request, and confirm it"),
    ),
    "With the agent": (
        Action("step-in", ("a",), "step in", "Hold the run, and take over its session",
               (_selection, _place_to_step_in, needs_engine), footer=True),
        Action("message", ("m",), "message", "Tell the agent something",
               (_selection, _unfinished_run, _agent, needs_engine), footer=True),
        Action("interrupt", ("I",), "interrupt", "Stop the agent until you say how to go on",
               (_selection, _unfinished_run, _agent, _working, needs_engine)),
        Action("start", ("w",), "work on it", "Take a queued issue yourself, with the agent",
               (_queued_issue, needs_engine), footer=True),
        Action("wall", ("W",), "wall", "Show every live session at once", (_any_work,)),
        Action("find", ("F", "ctrl+f"), "find", "Search the session's whole transcript",
               (_transcript,)),
    ),
    "Operate": (
        Action("retry", ("r",), "retry", "Run the failed block again",
               (_selection, _retryable_run, needs_engine), footer=True),
        Action("cancel", ("x",), "cancel", "Stop the run. Asks first",
               (_selection, _unfinished_run, needs_engine), footer=True),
        Action("queue", ("n",), "queue issue", "Queue an issue by its number, or file a new one",
               (needs_repo, needs_engine), footer=True),
    ),
    "Look": (
        Action("diff", ("d",), "diff", "Go to the diff", (_selection, _change), footer=True),
        *(action.given(_diff_tab) for action in common.IN_A_DIFF),
        Action("fold", ("space",), "unfold", "Unfold or fold the row under the cursor",
               (_fold,), footer=True),
        Action("fold-all", ("z",), "unfold all", "Unfold or fold every row", (_selection,)),
        Action("open", ("o",), "open", "Open the pull request, or else the issue, in the browser",
               (_selection, _link), footer=True),
        Action("copy", ("y",), "copy", "Copy the link, or the text of the row under the cursor",
               (_selection, _fold_or_link)),
        Action("filter", ("/",), "filter", "Filter by title, number, repo, recipe or status",
               (_any_work,), footer=True),
        Action("editor", ("e",), "editor", "Open the worktree in your editor",
               (_selection, _worktree), footer=True),
        Action("shell", ("s",), "shell", "Open a shell in the worktree",
               (_selection, _worktree), footer=True),
    ),
    "Move": (
        *common.STEPS,
        *common.PAGES,
        *common.SCROLLS,
        common.NEXT_TAB.given(_selection),
        common.PREVIOUS_TAB.given(_selection),
        common.NEXT_PANE.given(_selection),
        common.PREVIOUS_PANE,
        common.ENTER.given(_selection),
        common.BACK,
        common.RIGHT.given(_selection),
        common.LEFT,
        Action("finished", ("f",), "finished", "Go to the finished runs, or back"),
        common.ZOOM.given(_selection),
    ),
})
# fmt: on
