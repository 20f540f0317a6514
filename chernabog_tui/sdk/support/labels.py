"""Creates the labels, puts them on and takes them off."""

from dataclasses import dataclass

from chernabog_tui.config.repo import LabelNames
from chernabog_tui.github.model import Item, same
from chernabog_tui.github.repository import Repository


@dataclass(frozen=True)
class Label:
    name: str
    color: str
    description: str


def catalogue(names: LabelNames) -> list[Label]:
    return [
        Label(names.eligible, "1d76db", "Queued for an agent. A person merges."),
        Label(names.ship, "0e8a16", "Queued for an agent. Merged once approved."),
        Label(names.in_progress, "fbca04", "An agent is working on this."),
        Label(names.needs_clarification, "d876e3", "The agent has questions. Answer in a comment."),
        Label(names.needs_review, "5319e7", "Green, and only a person can review it."),
        Label(names.needs_human, "b60205", "No agent touches this while it has this label."),
        Label(names.hybrid, "c5def5", "A person wrote this with an agent. A person merges."),
        Label(names.plan, "006b75", "An agent is to break this into tasks, for approval."),
        Label(names.plan_approved, "0e8a16", "The plan in the latest comment is approved."),
        Label(names.epic, "3e4b9e", "Agents work through this issue's sub-issues."),
    ]


async def missing_labels(github: Repository, names: LabelNames) -> list[Label]:
    existing = await github.label_names()
    return [each for each in catalogue(names) if not any(same(each.name, e) for e in existing)]


async def create_labels(github: Repository, names: LabelNames) -> list[str]:
    """Create the labels that the repo lacks, and return their names."""
    missing = await missing_labels(github, names)
    for label in missing:
        await github.create_label(label.name, label.color, label.description)
    return [label.name for label in missing]


async def take_off(github: Repository, item: Item, *names: str) -> None:
    for name in names:
        if item.has_label(name):
            await github.remove_label(item.number, name)


async def put_on(github: Repository, item: Item, name: str) -> None:
    if not item.has_label(name):
        await github.add_labels(item.number, name)
