"""A repository's labels, and those on an issue."""

from typing import Annotated

from pydantic import BaseModel, Field, RootModel, StringConstraints

from chernabog_tui.rehearsal.server.records import PullRecord
from chernabog_tui.rehearsal.server.refusal import Refusal, invalid
from chernabog_tui.rehearsal.server.routes.call import ApiCall, Routes
from chernabog_tui.rehearsal.server.shapes import issues as shapes
from chernabog_tui.rehearsal.server.shapes.pulls import pull_node_id
from chernabog_tui.rehearsal.server.shapes.values import Json
from chernabog_tui.rehearsal.server.tracker import DEFAULT_COLOR

LabelName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50)]

route = Routes()


class NewLabel(BaseModel):
    name: LabelName
    color: str = Field(default=DEFAULT_COLOR, pattern=r"^[0-9a-fA-F]{6}$")
    description: str | None = Field(default=None, max_length=100)


class Wrapped(BaseModel):
    labels: list[LabelName]


class Names(RootModel[Wrapped | list[LabelName]]):
    @property
    def names(self) -> list[str]:
        return self.root.labels if isinstance(self.root, Wrapped) else self.root


@route("GET", "/labels")
def list_labels(call: ApiCall) -> list[Json]:
    labels = sorted(call.repo.tracker.labels.items())
    return [shapes.label(call.repo, label) for _, label in call.page(labels)]


@route("POST", "/labels", 201, writers_only=True)
def create_label(call: ApiCall) -> Json:
    tracker, new = call.repo.tracker, call.body(NewLabel, "Label")
    if new.name.lower() in tracker.labels:
        raise invalid("Label", "already_exists", field="name")
    return shapes.label(call.repo, tracker.ensure_label(new.name, new.color, new.description))


@route("GET", "/issues/{issue_number:int}/labels")
def list_issue_labels(call: ApiCall) -> list[Json]:
    return [shapes.label(call.repo, label) for label in call.page(call.issue.labels)]


@route("POST", "/issues/{issue_number:int}/labels", writers_only=True)
def add_labels(call: ApiCall) -> list[Json]:
    present = [label.name for label in call.issue.labels]
    return _set(call, present + call.body(Names, "Label").names)


@route("PUT", "/issues/{issue_number:int}/labels", writers_only=True)
def replace_labels(call: ApiCall) -> list[Json]:
    return _set(call, call.body(Names, "Label").names)


@route("DELETE", "/issues/{issue_number:int}/labels/{name:path}", writers_only=True)
def remove_label(call: ApiCall) -> list[Json]:
    labels = call.issue.labels
    kept = [label.name for label in labels if label.name.lower() != call.path("name").lower()]
    if len(kept) == len(labels):
        raise Refusal(404, "Label does not exist")
    return _set(call, kept)


def _set(call: ApiCall, names: list[str]) -> list[Json]:
    if isinstance(pull := call.issue, PullRecord) and call.site.lags(pull.visible_at):
        problem = f"Could not resolve to a node with the global id of '{pull_node_id(pull)}'."
        raise invalid("Label", "unprocessable", field="data", message=problem)
    call.require_visible(call.issue)
    call.repo.tracker.set_labels(call.issue, names, call.user)
    return [shapes.label(call.repo, label) for label in call.issue.labels]
