"""The one table of actions. Bindings, footer, help, palette, keymap and key docs come from it."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from chernabog_tui.store.inbox import EntryKind
from chernabog_tui.ui.work.selection import Selection, Tab


class ViewName(StrEnum):
    """The tabs of the top bar."""

    WORK = "Work"
    USAGE = "Usage"

    @property
    def action(self) -> str:
        return self.lower()


@dataclass(frozen=True)
class Situation:
    """What decides whether an action can run."""

    view: ViewName = ViewName.WORK
    elsewhere: Mapping[str, ViewName] = field(default_factory=dict)
    """The actions that only another view has."""
    selection: Selection | None = None
    tab: Tab = Tab.SESSION
    on_fold: bool = False
    switch: str | None = None
    """That of the selected flow."""
    engine_up: bool = True
    enrolled: bool = True
    can_set_up: bool = False
    problems: bool = False

    @property
    def subject(self) -> Hashable:
        """What an action would act on."""
        return self.selection.row.key if self.selection else self.switch


Obstacle = Callable[[Situation], str | None]
"""Why an action can't run. `{id}` stands for the key of that action."""


@dataclass(frozen=True)
class Action:
    id: str
    keys: tuple[str, ...]
    label: str
    help: str
    obstacles: tuple[Obstacle, ...] = ()
    footer: bool = False
    """In the footer whenever it can run."""

    def why_not(self, situation: Situation) -> str | None:
        if view := situation.elsewhere.get(self.id):
            return f"That is on the {view} tab. Press {{{view.action}}}."
        return next(filter(None, (obstacle(situation) for obstacle in self.obstacles)), None)


NO_ENGINE = "No engine is running. Start one with `chernabog daemon`."
_ELSEWHERE = "Run `chernabog` in the checkout of one."


def _engine(now: Situation) -> str | None:
    return None if now.engine_up else NO_ENGINE


def _selection(now: Situation) -> str | None:
    return None if now.selection else "Nothing is selected."


def _panes(now: Situation) -> str | None:
    return _selection(now) if now.view is ViewName.WORK else None


def _repo(now: Situation) -> str | None:
    if now.enrolled:
        return None
    return f"No repo is set up. {'Press {set-up}.' if now.can_set_up else _ELSEWHERE}"


def _unenrolled(now: Situation) -> str | None:
    return None if now.can_set_up else f"There is no repo to set up here. {_ELSEWHERE}"


def _newcomer(now: Situation) -> str | None:
    return "Quit, and run `chernabog demo`." if now.enrolled and not now.can_set_up else None


def _flow(now: Situation) -> str | None:
    return None if now.switch else "Select a flow under Flows."


def _problems(now: Situation) -> str | None:
    return None if now.problems else "The engine reports no problem."


def _fold(now: Situation) -> str | None:
    return None if now.on_fold else "Go in with {enter} and move to a row marked ▸."


def _diff_tab(now: Situation) -> str | None:
    return None if now.selection and now.tab is Tab.DIFF else "Open the diff first, with {diff}."


def _change(now: Situation) -> str | None:
    return None if now.selection and now.selection.change_run else "There is no change here yet."


def _link(now: Situation) -> str | None:
    if now.selection and now.selection.url.startswith(("https://", "http://")):
        return None
    return "No issue or pull request is known for this."


def _fold_or_link(now: Situation) -> str | None:
    return None if now.on_fold else _link(now)


def _worktree(now: Situation) -> str | None:
    return None if now.selection and now.selection.worktree else "This has no worktree here."


def _unfinished_run(now: Situation) -> str | None:
    if not (run := now.selection and now.selection.row.run):
        return "No run has started on this."
    return f"This run has already ended: {run.status}." if run.status.ended else None


def _retryable_run(now: Situation) -> str | None:
    if not (run := now.selection and now.selection.row.run):
        return "No run has started on this."
    if run.status.retryable:
        return None
    return f"This run is {run.status}. Retry is for one that failed, was cancelled or needs you."


DECISIONS: dict[EntryKind, tuple[str, ...]] = {
    EntryKind.APPROVAL: ("approve", "reject"),
    EntryKind.REVIEW: ("approve", "reject"),
    EntryKind.MERGE: ("merge", "reject"),
    EntryKind.QUESTION: ("answer", "dismiss"),
    EntryKind.HANDED_OVER: ("hand-back", "dismiss"),
    EntryKind.STALLED: ("dismiss",),
}
"""The actions that settle each kind of inbox entry."""


def _decision(action: str, key: str, label: str, explanation: str) -> Action:
    def entry(now: Situation) -> str | None:
        if not (waiting := now.selection and now.selection.row.entry):
            return "Select something under Needs you."
        if action in (offered := DECISIONS[waiting.kind]):
            return None
        choices = " or ".join(f"{{{each}}} to {ACTIONS[each].label}" for each in offered)
        return f"Not for this entry. Press {choices}."

    return Action(action, (key,), label, explanation, (entry, _engine), footer=True)


# fmt: off
GROUPS: dict[str, tuple[Action, ...]] = {
    "Decide": (
        _decision("answer", "i", "answer", "Answer the question"),
        _decision("hand-back", "b", "hand back", "Hand the item back to the agent, with a note"),
        _decision("approve", "A", "approve", "Approve, and let the run go on"),
        _decision("merge", "M", "merge", "Merge the pull request. Asks first"),
        _decision("reject", "R", "reject", "Reject, with feedback for the agent"),
        _decision("dismiss", "X", "dismiss", "Take the entry out of the inbox. Asks first"),
    ),
    "Operate": (
        Action("retry", ("r",), "retry", "Run the failed block again",
               (_selection, _retryable_run, _engine), footer=True),
        Action("cancel", ("x",), "cancel", "Stop the run. Asks first",
               (_selection, _unfinished_run, _engine), footer=True),
        Action("queue", ("n",), "queue issue", "Queue an issue by its number, or file a new one",
               (_repo, _engine), footer=True),
        Action("pause", ("p",), "pause or resume", "Stop starting runs, or start again",
               (_engine,)),
        Action("tick", ("t",), "tick now", "Look at GitHub without waiting for the next tick",
               (_engine,)),
        Action("engage", ("E",), "on or off", "Engage or disengage the selected flow",
               (_flow,), footer=True),
    ),
    "Look": (
        Action("problems", ("!",), "problems", "Read the engine's problems in full",
               (_problems,), footer=True),
        Action("diff", ("d",), "diff", "Go to the diff", (_selection, _change), footer=True),
        Action("next-hunk", (".",), "next hunk", "Go to the next hunk", (_diff_tab,), footer=True),
        Action("previous-hunk", (",",), "previous hunk", "Go to the previous hunk", (_diff_tab,)),
        Action("next-file", (">",), "next file", "Go to the next file", (_diff_tab,), footer=True),
        Action("previous-file", ("<",), "previous file", "Go to the previous file", (_diff_tab,)),
        Action("fold", ("space",), "unfold", "Unfold or fold the row under the cursor",
               (_fold,), footer=True),
        Action("fold-all", ("z",), "unfold all", "Unfold or fold every row", (_selection,)),
        Action("open", ("o",), "open", "Open the pull request, or else the issue, in the browser",
               (_selection, _link), footer=True),
        Action("copy", ("y",), "copy", "Copy the link, or the text of the row under the cursor",
               (_selection, _fold_or_link)),
        Action("filter", ("/",), "filter", "Filter by title, number, repo, recipe or status",
               (_repo,), footer=True),
        Action("editor", ("e",), "editor", "Open the worktree in your editor",
               (_selection, _worktree), footer=True),
        Action("shell", ("s",), "shell", "Open a shell in the worktree",
               (_selection, _worktree), footer=True),
    ),
    "Control room": (
        Action("work", ("1",), "work", "Show the inbox, the runs and the queue"),
        Action("usage", ("4",), "usage", "Show spend, limits, outcomes and the flows' switches"),
        Action("set-up", ("S",), "set up", "Set up the repo that you are in",
               (_unenrolled,), footer=True),
        Action("demo", ("D",), "demo", "Try the demo, outside a repo that is set up",
               (_newcomer,), footer=True),
        Action("theme", ("T",), "theme", "Switch between dark and light"),
        Action("palette", (":",), "commands", "Find an action by name"),
        Action("help", ("?",), "help", "List the keys"),
        Action("quit", ("q", "ctrl+c"), "quit", "Quit. Asks first if that would stop runs"),
    ),
    "Move": (
        Action("down", ("j", "down"), "down", "Move down"),
        Action("up", ("k", "up"), "up", "Move up"),
        Action("page-down", ("pagedown", "ctrl+d"), "page down", "Move down a page"),
        Action("page-up", ("pageup", "ctrl+u"), "page up", "Move up a page"),
        Action("top", ("g", "home"), "top", "Go to the top"),
        Action("bottom", ("G", "end"), "bottom", "Go to the end, and follow a session from there"),
        Action("scroll-down", ("J",), "scroll down", "Scroll the right pane down from anywhere"),
        Action("scroll-up", ("K",), "scroll up", "Scroll the right pane up from anywhere"),
        Action("next-tab", ("]",), "next tab", "Show the next tab", (_selection,), footer=True),
        Action("previous-tab", ("[",), "previous tab", "Show the previous tab", (_selection,)),
        Action("next-pane", ("tab",), "next pane", "Go to the next pane", (_panes,), footer=True),
        Action("previous-pane", ("shift+tab",), "previous pane", "Go to the previous pane"),
        Action("enter", ("enter", "l", "right"), "go in", "Go into the right pane, then unfold",
               (_panes,)),
        Action("back", ("escape", "h", "left"), "go back", "Leave the pane, zoom or filter"),
        Action("finished", ("f",), "finished", "Go to the finished runs, or back"),
        Action("zoom", ("+",), "zoom", "Give the whole width to the side you are in",
               (_selection,), footer=True),
    ),
}
# fmt: on
ACTIONS = {action.id: action for group in GROUPS.values() for action in group}
