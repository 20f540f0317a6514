"""Sub-issues.

It is unconfirmed whether a link changes `updated_at` on GitHub, so here it doesn't.
"""

from pydantic import BaseModel

from chernabog_tui.rehearsal.server.records import IssueRecord, PullRecord
from chernabog_tui.rehearsal.server.refusal import invalid, not_found
from chernabog_tui.rehearsal.server.routes.call import ApiCall, Routes
from chernabog_tui.rehearsal.server.shapes import issues as shapes
from chernabog_tui.rehearsal.server.shapes.repos import repository
from chernabog_tui.rehearsal.server.shapes.values import Json

MAX_CHILDREN = 100

route = Routes()


class SubIssue(BaseModel):
    sub_issue_id: int


@route("GET", "/issues/{issue_number:int}/sub_issues")
def list_sub_issues(call: ApiCall) -> list[Json]:
    home = {"repository": repository(call.repo)}
    return [shapes.issue(call.repo, child) | home for child in call.page(_parent(call).children)]


@route("POST", "/issues/{issue_number:int}/sub_issues", 201, writers_only=True)
def add_sub_issue(call: ApiCall) -> Json:
    parent, child = _parent(call), _child(call)
    if isinstance(parent, PullRecord) or isinstance(child, PullRecord):
        problem = "Sub issue may only be an issue"
    elif child.parent:
        problem = "Sub issue may only have one parent"
    elif child in parent.lineage:
        problem = "Sub issue may not create a circular dependency"
    elif len(parent.children) >= MAX_CHILDREN:
        problem = f"Parent cannot have more than {MAX_CHILDREN} sub-issues"
    else:
        parent.children.append(child)
        child.parent = parent
        return shapes.issue(call.repo, parent)
    raise invalid("Issue", field="sub_issue_id", message=problem)


@route("DELETE", "/issues/{issue_number:int}/sub_issue", writers_only=True)
def remove_sub_issue(call: ApiCall) -> Json:
    parent, child = _parent(call), _child(call)
    if child.parent is not parent:
        raise not_found()
    parent.children.remove(child)
    child.parent = None
    return shapes.issue(call.repo, parent)


def _parent(call: ApiCall) -> IssueRecord:
    if not call.repo.has_sub_issues:
        raise not_found()
    return call.issue


def _child(call: ApiCall) -> IssueRecord:
    return call.issue_with_id(call.body(SubIssue, "Issue").sub_issue_id)
