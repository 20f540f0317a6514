"""A repository, its collaborators, branches, refs and commits."""

from pydantic import BaseModel, Field

from chernabog_tui.rehearsal.server.bare_repo import BareGitError
from chernabog_tui.rehearsal.server.refusal import Refusal, not_found, or_404
from chernabog_tui.rehearsal.server.routes.call import ApiCall, Routes
from chernabog_tui.rehearsal.server.shapes import repos as shapes
from chernabog_tui.rehearsal.server.shapes.rules import branch_rules
from chernabog_tui.rehearsal.server.shapes.values import Json, user
from chernabog_tui.rehearsal.server.site import USERS, RepoRole

route = Routes()


class NewRef(BaseModel):
    ref: str = Field(pattern=r"^refs/[^/\x00]+/[^\x00]+$")
    sha: str = Field(min_length=40)


@route("GET", "")
@route("GET", "/")  # the path that `client.get("")` requests
def get_repo(call: ApiCall) -> Json:
    return shapes.full_repository(call.repo, call.user)


@route("GET", "/collaborators/{username}/permission", writers_only=True)
def get_permission(call: ApiCall) -> Json:
    site, login = call.repo.site, call.path("username")
    if not (person := USERS.get(login.lower())):
        raise Refusal(404, f"{login} is not a user")
    role = {"role_name": "" if person.role is RepoRole.NONE else person.role}
    collaborator = user(site, person) | role | {"permissions": shapes.permissions(person)}
    return {"permission": person.role.permission, **role, "user": collaborator}


@route("GET", "/branches/{branch:path}")
def get_branch(call: ApiCall) -> Json:
    if not (sha := call.repo.tip(call.path("branch"))):
        raise Refusal(404, "Branch not found")
    return shapes.branch(call.repo, call.path("branch"), sha)


@route("GET", "/rules/branches/{branch:path}")
def list_rules(call: ApiCall) -> list[Json]:
    if call.repo.refuses_rulesets:
        advice = "Upgrade to GitHub Pro or make this repository public to enable this feature."
        raise Refusal(403, advice)
    return list(call.page(branch_rules(call.repo, call.path("branch"))))


@route("GET", "/git/ref/{ref:path}")
def get_ref(call: ApiCall) -> Json:
    if (ref := f"refs/{call.path('ref')}") not in call.repo.refs:
        raise not_found()
    return shapes.ref(call.repo, ref)


@route("GET", "/git/matching-refs/{ref:path}")
def list_refs(call: ApiCall) -> list[Json]:
    repo, prefix = call.repo, f"refs/{call.path('ref')}"
    return [shapes.ref(repo, ref) for ref in sorted(repo.refs) if ref.startswith(prefix)]


@route("POST", "/git/refs", 201, writers_only=True)
def create_ref(call: ApiCall) -> Json:
    repo, new = call.repo, call.body(NewRef, "Reference")
    if new.ref in repo.refs:
        raise Refusal(422, "Reference already exists")
    if not repo.find_commit(new.sha):
        raise Refusal(422, "Object does not exist")
    _refuse_read_only(new.ref)
    try:
        repo.bare.create_ref(new.ref, new.sha)
    except BareGitError:
        raise Refusal(422, "Reference update failed") from None
    repo.follow_refs(call.user)
    return shapes.ref(repo, new.ref)


@route("DELETE", "/git/refs/{ref:path}", 204, writers_only=True)
def delete_ref(call: ApiCall) -> None:
    repo, ref = call.repo, f"refs/{call.path('ref')}"
    if ref not in repo.refs:
        raise Refusal(422, "Reference does not exist")
    if ref == repo.default_ref:
        raise Refusal(422, "Cannot delete the default branch")
    _refuse_read_only(ref)
    repo.bare.delete_ref(ref)
    repo.follow_refs(call.user)


@route("GET", "/git/commits/{commit_sha}")
def get_commit(call: ApiCall) -> Json:
    sha = or_404(call.repo.find_commit(call.path("commit_sha")))
    return shapes.commit(call.repo, sha)


@route("GET", "/compare/{basehead:path}")
def compare(call: ApiCall) -> Json:
    repo = call.repo
    base, head = map(repo.resolve, call.path("basehead").partition("...")[::2])
    if not (base and head and (ancestor := repo.bare.merge_base(base, head))):
        raise not_found()
    return shapes.comparison(repo, base, head, ancestor, call.page(repo.bare.between(base, head)))


def _refuse_read_only(ref: str) -> None:
    if ref.startswith("refs/pull/"):
        raise Refusal(422, "refs/pull/* is read-only.")
