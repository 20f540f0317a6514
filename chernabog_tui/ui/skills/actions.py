"""The Skills tab's part of the table of actions."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING

from chernabog_tui.store.inbox import Entry
from chernabog_tui.store.references import DocumentVersion
from chernabog_tui.store.runs import RunRecord
from chernabog_tui.ui import common
from chernabog_tui.ui.action import GO_TO_A_REPO, Action, Obstacle, Place, Situation, needs_engine
from chernabog_tui.ui.work.actions import WORK, offered_for

if TYPE_CHECKING:  # the table of actions is read at launch, and this tab's code is not
    from chernabog_tui.ui.skills.items import Item


class Section(StrEnum):
    SKILLS = "Skills"
    CHAINS = "Chains"
    PACKS = "Reference packs"
    EXECUTIONS = "Executions"


@dataclass(frozen=True, kw_only=True)
class SkillsSituation(Situation):
    item: "Item"
    gate: Entry | None = None
    """The one that the keys decide."""
    checkouts: int = 0
    any_waiting: bool = False
    on_fold: bool = False
    on_diff: bool = False
    drafting: bool = False

    @property
    def subject(self) -> Hashable:
        return self.item.key, self.gate and self.gate.id


def _checkout(now: SkillsSituation) -> str | None:
    return None if now.checkouts else f"Skills and chains belong to a repo. {GO_TO_A_REPO}"


def _checkouts(now: SkillsSituation) -> str | None:
    return None if now.checkouts > 1 else "No other repo has a checkout here."


def _place_for_new(now: SkillsSituation) -> str | None:
    return None if now.item.key.section is Section.PACKS else _checkout(now)


def _draftable(now: SkillsSituation) -> str | None:
    if now.item.key.section not in (Section.SKILLS, Section.CHAINS):
        return "An agent drafts skills and chains. Go to those with {next-pane}."
    return "Wait for the draft that is under way." if now.drafting else None


def _editable(now: SkillsSituation) -> str | None:
    item = now.item
    if item.is_shipped and item.skill:
        return "This is a package's. Press {unpublish} for a draft of your own to edit."
    if item.is_shipped:
        return "This is a package's. Press {recipes}, and copy or eject it there."
    if not isinstance(item.thing, DocumentVersion):
        return None if item.is_file else "Select a skill, a chain or a document."
    is_old = item.unfolded is None
    return "A version stays as it is. Select the document itself." if is_old else None


def _can_become(status: str) -> Obstacle:
    def obstacle(now: SkillsSituation) -> str | None:
        if (row := now.item.skill) is None:
            return "Select a skill."
        if row.skill is None:
            return "Mend its faults first, with {edit-item}."
        return f"Its status is {status} already." if row.skill.about.status == status else None

    return obstacle


def _exportable(now: SkillsSituation) -> str | None:
    fits = now.item.thing and now.item.key.section in (Section.PACKS, Section.EXECUTIONS)
    return None if fits else "Select a pack or an execution."


def _with_changes(now: SkillsSituation) -> str | None:
    fits = isinstance(now.item.thing, DocumentVersion | RunRecord)
    return None if fits else "Select a document or an execution."


def _diff(now: SkillsSituation) -> str | None:
    return None if now.on_diff else "Open a diff first, with {pack-diff}."


def _fold(now: SkillsSituation) -> str | None:
    return None if now.on_fold else "Move to a row marked ▸."


def _waiting(now: SkillsSituation) -> str | None:
    return None if now.any_waiting else "No other execution waits for you."


def _unfinished(now: SkillsSituation) -> str | None:
    if not isinstance(run := now.item.thing, RunRecord):
        return "Select an execution."
    return f"This run has already ended: {run.status}." if run.status.ended else None


def _retryable(now: SkillsSituation) -> str | None:
    if not isinstance(run := now.item.thing, RunRecord):
        return "Select an execution. {run-chain} starts one."
    return (
        None if run.status.retryable else f"This run is {run.status}. {{run-chain}} starts another."
    )


def _as_in_work(action: str, *obstacles: Obstacle) -> Action:
    return replace(WORK.actions[action], obstacles=obstacles)


def _decision(action: str) -> Action:
    def offered(now: SkillsSituation) -> str | None:
        if now.gate is None and now.item.waiting and now.item.unfolded is None:
            return "Read it first: {next-tab} shows the steps."
        if now.gate is None:
            onward = " {next-gate} goes to one that does." if now.any_waiting else ""
            return f"No step waits for you here.{onward}"
        return None if action in offered_for(now.gate) else "This step doesn't allow that."

    return _as_in_work(action, offered, needs_engine)


# fmt: off
SKILLS = Place("Skills", tab="skills", groups={
    "At a gate": (
        *map(_decision, ("approve", "reject", "edit-entry", "skip")),
        Action("next-gate", ("w",), "next gate", "Go to the next execution that waits for you",
               (_waiting,), footer=True),
    ),
    "Diff": tuple(action.given(_diff) for action in common.IN_A_DIFF),
    "Make": (
        Action("publish", ("P",), "publish", "Make the skill active, so that it can be used",
               (_can_become("active"),), footer=True),
        Action("run-chain", ("s",), "start", "Start a chain on symbols, with the wizard",
               (_checkout,), footer=True),
        Action("new-item", ("n",), "new", "Make a skill or a chain, or add a document",
               (_place_for_new,), footer=True),
        Action("draft-item", ("N",), "draft with AI", "Have an agent draft a skill or a chain",
               (_checkout, _draftable), footer=True),
        Action("edit-item", ("e",), "edit", "Edit the skill, chain or document in your editor",
               (_editable,), footer=True),
        Action("unpublish", ("B",), "back to draft", "Make the skill a draft again",
               (_can_become("draft"),), footer=True),
        Action("deprecate", ("X",), "deprecate", "Retire the skill",
               (_can_become("deprecated"),), footer=True),
    ),
    "Packs and executions": (
        _as_in_work("retry", _retryable, needs_engine),
        _as_in_work("fold", _fold),
        Action("pack-diff", ("d",), "diff", "Show a document's history, or what a run wrote",
               (_with_changes,), footer=True),
        Action("export", ("z",), "export", "Write the pack or the execution to a ZIP",
               (_exportable,), footer=True),
        _as_in_work("cancel", _unfinished, needs_engine),
        Action("other-repo", ("O",), "other repo", "Show the next repo's skills and executions",
               (_checkouts,), footer=True),
    ),
    "Move": (
        *common.STEPS, *common.PAGES, *common.SCROLLS,
        common.NEXT_TAB, common.PREVIOUS_TAB, common.NEXT_PANE, common.PREVIOUS_PANE,
        common.ENTER, common.BACK, common.RIGHT, common.LEFT, common.ZOOM,
    ),
})
# fmt: on
