"""Shapes of pull requests, their files and their reviews."""

from urllib.parse import quote

from chernabog_tui.rehearsal.server.diff import ChangedFile
from chernabog_tui.rehearsal.server.merging import merge_state
from chernabog_tui.rehearsal.server.records import (
    InlineComment,
    PullRecord,
    ReviewRecord,
    ReviewRecordState,
    ThreadRecord,
)
from chernabog_tui.rehearsal.server.repository import HostedRepo
from chernabog_tui.rehearsal.server.review_threads import current_line
from chernabog_tui.rehearsal.server.shapes import issues
from chernabog_tui.rehearsal.server.shapes.repos import repository
from chernabog_tui.rehearsal.server.shapes.values import (
    Json,
    authorship,
    identity,
    links,
    node_id,
    team,
    timestamp,
    user,
)
from chernabog_tui.rehearsal.server.site import Account, Team

_ID_OFFSET = 900_000_000  # on GitHub a pull request and its issue have different ids


def pull_id(pull: PullRecord) -> int:
    return pull.id + _ID_OFFSET


def pull_node_id(pull: PullRecord) -> str:
    return node_id("PR", pull_id(pull))


def api_url(repo: HostedRepo, pull: PullRecord) -> str:
    return f"{repo.url}/pulls/{pull.number}"


def requested(repo: HostedRepo, pull: PullRecord) -> tuple[list[Json], list[Json]]:
    """The users and the teams whose review is awaited."""
    return (
        [user(repo.site, each) for each in pull.requested if isinstance(each, Account)],
        [team(repo.site, repo.owner, each) for each in pull.requested if isinstance(each, Team)],
    )


def listed(repo: HostedRepo, pull: PullRecord) -> Json:
    """A pull request as lists show it. Its only field about merging is `merged_at`."""
    url, home = api_url(repo, pull), repository(repo)
    users, teams = requested(repo, pull)

    def end(branch: str, sha: str) -> Json:
        label = f"{repo.owner}:{branch}"
        return {"label": label, "ref": branch, "sha": sha, "repo": home, "user": home["owner"]}

    shape = {
        **identity("PR", pull_id(pull)),
        **issues.conversation(repo, pull),
        **links(url, "commits diff patch review_comment statuses"),
        "url": url,
        "issue_url": issues.api_url(repo, pull),
        "review_comments_url": f"{url}/comments",
        "head": end(pull.head, pull.head_sha),
        "base": end(pull.base, pull.base_sha),
        "draft": pull.draft,
        "requested_reviewers": users,
        "requested_teams": teams,
        "merged_at": timestamp(pull.merged_at),
        "merge_commit_sha": pull.merge_commit,
        "auto_merge": None,
    }
    for label in shape["labels"]:  # only this shape forbids a null description
        label["description"] = label["description"] or ""
    names = (
        "html",
        "issue",
        "comments",
        "commits",
        "statuses",
        "review_comment",
        "review_comments",
    )
    return shape | _hrefs(self=url, **{name: shape[f"{name}_url"] for name in names})


def full(repo: HostedRepo, pull: PullRecord) -> Json:
    state, files = merge_state(repo, pull), repo.bare.diff(*pull.span)
    merger = pull.closed_by if pull.merge_commit else None
    shape = listed(repo, pull)
    for each in shape["requested_teams"]:  # only this shape omits `parent`
        del each["parent"]
    return shape | {
        "mergeable": state.mergeable,
        "mergeable_state": state,
        "merged": pull.merge_commit is not None,
        "merged_by": merger and user(repo.site, merger),
        "maintainer_can_modify": False,
        "comments": len(pull.comments),
        "review_comments": sum(len(each.comments) for each in pull.submitted_threads),
        "commits": len(repo.bare.messages(*pull.span)),
        "additions": sum(each.additions for each in files),
        "deletions": sum(each.deletions for each in files),
        "changed_files": len(files),
    }


def file(repo: HostedRepo, pull: PullRecord, item: ChangedFile) -> Json:
    path = quote(item.path)
    optional = {"patch": item.patch, "previous_filename": item.previous_path}
    return {
        "sha": item.blob,
        "filename": item.path,
        "status": item.status,
        "additions": item.additions,
        "deletions": item.deletions,
        "changes": item.additions + item.deletions,
        "blob_url": f"{repo.html_url}/blob/{pull.head_sha}/{path}",
        "raw_url": f"{repo.html_url}/raw/{pull.head_sha}/{path}",
        "contents_url": f"{repo.url}/contents/{path}?ref={pull.head_sha}",
        **{key: value for key, value in optional.items() if value},
    }


def review(repo: HostedRepo, pull: PullRecord, item: ReviewRecord) -> Json:
    page = f"{issues.html_url(repo, pull)}#pullrequestreview-{item.id}"
    shape = {
        **identity("PRR", item.id),
        **authorship(repo.site, item.user),
        **_hrefs(html=page, pull_request=api_url(repo, pull)),
        "html_url": page,
        "pull_request_url": api_url(repo, pull),
        "body": item.body,
        "state": item.state,
        "commit_id": item.commit,
    }
    if item.state is not ReviewRecordState.PENDING:
        shape["submitted_at"] = timestamp(item.created_at)
    return shape


def inline_comment(
    repo: HostedRepo, pull: PullRecord, thread: ThreadRecord, item: InlineComment
) -> Json:
    url = f"{repo.url}/pulls/comments/{item.id}"
    page = f"{issues.html_url(repo, pull)}#discussion_r{item.id}"
    line, first = current_line(repo.bare, pull, thread), thread.comments[0]
    start_line = line and thread.start_line and thread.start_line + line - thread.line
    return {
        **identity("PRRC", item.id),
        **authorship(repo.site, item.review.user),
        **_hrefs(self=url, html=page, pull_request=api_url(repo, pull)),
        **({} if item is first else {"in_reply_to_id": first.id}),
        "url": url,
        "html_url": page,
        "pull_request_url": api_url(repo, pull),
        "pull_request_review_id": item.review.id,
        "body": item.body,
        "created_at": timestamp(item.created_at),
        "updated_at": timestamp(item.updated_at),
        "path": thread.path,
        "subject_type": "line",
        "diff_hunk": thread.diff_hunk,
        "side": thread.side,
        "start_side": thread.start_side,
        "line": line,
        "start_line": start_line,
        "original_line": thread.line,
        "original_start_line": thread.start_line,
        "commit_id": pull.head_sha if line else thread.span[1],
        "original_commit_id": thread.span[1],
    }


def _hrefs(**urls: str) -> Json:
    return {"_links": {name: {"href": url} for name, url in urls.items()}}
