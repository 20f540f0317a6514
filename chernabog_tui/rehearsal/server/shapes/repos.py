"""Shapes of a repository, its refs, commits and branch rules."""

import secrets
from collections.abc import Sequence
from urllib.parse import quote

from chernabog_tui.rehearsal.server.bare_repo import Signature
from chernabog_tui.rehearsal.server.repository import HostedRepo
from chernabog_tui.rehearsal.server.rules import BranchRules, Method
from chernabog_tui.rehearsal.server.shapes.values import (
    Json,
    identity,
    links,
    organization,
    timestamp,
)
from chernabog_tui.rehearsal.server.site import Account, RepoRole

_LINKS = """
    archive assignees blobs branches collaborators comments commits compare contents contributors
    deployments downloads events forks git_commits git_refs git_tags hooks issue_comment
    issue_events issues keys labels languages merges milestones notifications pulls releases
    stargazers statuses subscribers subscription tags teams trees
"""
_UNSET = ("homepage", "language", "license", "mirror_url")
_OFF = ("archived", "disabled")
_FEATURES = ("has_discussions", "has_downloads", "has_pages", "has_projects", "has_wiki")
_COUNTS = ("forks", "forks_count", "size", "stargazers_count", "watchers", "watchers_count")


def minimal_repository(repo: HostedRepo) -> Json:
    """The repository as in a combined status. It has no counts or times, so the ETag is stable."""
    return {
        **identity("R", repo.id),
        **links(repo.url, _LINKS),
        "name": repo.name.partition("/")[2],
        "full_name": repo.name,
        "owner": organization(repo.site, repo.owner),
        "private": repo.private,
        "description": None,
        "fork": False,
        "url": repo.url,
        "html_url": repo.html_url,
    }


def repository(repo: HostedRepo) -> Json:
    open_issues = sum(issue.is_open for issue in repo.tracker.issues.values())
    return minimal_repository(repo) | {
        **dict.fromkeys(_UNSET),
        **dict.fromkeys(_OFF + _FEATURES, False),
        **dict.fromkeys(_COUNTS, 0),
        **dict.fromkeys(("created_at", "updated_at"), timestamp(repo.site.created_at)),
        "pushed_at": timestamp(repo.pushed_at),
        **dict.fromkeys(("clone_url", "git_url", "ssh_url", "svn_url"), repo.clone_url),
        "default_branch": repo.default_branch,
        "has_issues": True,
        "open_issues": open_issues,
        "open_issues_count": open_issues,
    }


def full_repository(repo: HostedRepo, viewer: Account) -> Json:
    return repository(repo) | {
        "permissions": permissions(viewer),
        "allow_merge_commit": Method.MERGE in repo.merge_methods,
        "allow_squash_merge": Method.SQUASH in repo.merge_methods,
        "allow_rebase_merge": Method.REBASE in repo.merge_methods,
        "delete_branch_on_merge": False,
        "temp_clone_token": secrets.token_hex(14).upper() if repo.private else "",
        "network_count": 0,
        "subscribers_count": 0,
    }


def permissions(user: Account) -> Json:
    return {
        "admin": user.role is RepoRole.ADMIN,
        "maintain": user.role in (RepoRole.ADMIN, RepoRole.MAINTAIN),
        "push": user.can_write,
        "triage": user.can_write,
        "pull": user.role is not RepoRole.NONE,
    }


def ref(repo: HostedRepo, name: str) -> Json:
    sha = repo.refs[name]
    return {
        "ref": name,
        "node_id": f"REF_{name}",
        "url": f"{repo.url}/git/{quote(name)}",
        "object": {"type": "commit", "sha": sha, "url": f"{repo.url}/git/commits/{sha}"},
    }


def commit(repo: HostedRepo, sha: str) -> Json:
    found = repo.bare.commit(sha)
    return {
        **_commit_link(repo, sha),
        "node_id": f"C_{sha}",
        "author": _signature(found.author),
        "committer": _signature(found.committer),
        "message": found.message,
        "tree": {"sha": found.tree, "url": f"{repo.url}/git/trees/{found.tree}"},
        "parents": [_commit_link(repo, parent) for parent in found.parents],
        "verification": {
            "verified": found.signed,
            "reason": "valid" if found.signed else "unsigned",
            "verified_at": timestamp(found.committer.at) if found.signed else None,
            "signature": None,
            "payload": None,
        },
    }


def _commit_link(repo: HostedRepo, sha: str) -> Json:
    return {
        "sha": sha,
        "url": f"{repo.url}/git/commits/{sha}",
        "html_url": f"{repo.html_url}/commit/{sha}",
    }


def _signature(signature: Signature) -> Json:
    return {"name": signature.name, "email": signature.email, "date": timestamp(signature.at)}


def listed_commit(repo: HostedRepo, sha: str) -> Json:
    plain = commit(repo, sha)
    nested = ("author", "committer", "message", "tree", "url", "verification")
    details = {key: plain[key] for key in nested}
    return {
        **{key: plain[key] for key in ("sha", "node_id", "url", "html_url", "parents")},
        **links(plain["url"], "comments"),
        "commit": details | {"comment_count": 0},
        "author": None,
        "committer": None,
    }


def comparison(repo: HostedRepo, base: str, head: str, ancestor: str, page: Sequence[str]) -> Json:
    """A comparison of two commits, without `files`."""
    ahead, behind = len(repo.bare.between(base, head)), len(repo.bare.between(head, base))
    html_url = f"{repo.html_url}/compare/{base}...{head}"
    return {
        "url": f"{repo.url}/compare/{base}...{head}",
        "html_url": html_url,
        "permalink_url": html_url,
        **links(html_url, "diff patch"),
        "base_commit": listed_commit(repo, base),
        "merge_base_commit": listed_commit(repo, ancestor),
        "status": [["identical", "behind"], ["ahead", "diverged"]][ahead > 0][behind > 0],
        "ahead_by": ahead,
        "behind_by": behind,
        "total_commits": ahead,
        "commits": [listed_commit(repo, sha) for sha in page],
    }


def branch(repo: HostedRepo, name: str, sha: str) -> Json:
    """A branch. Only classic protection is detailed here: a ruleset just sets `protected`."""
    rules = repo.rules_for(name)
    classic = rules if rules.classic else BranchRules()
    url = f"{repo.url}/branches/{quote(name)}"
    return {
        "name": name,
        "commit": listed_commit(repo, sha),
        "protected": rules.in_force,
        "protection": {
            "enabled": classic.in_force,
            "required_status_checks": {
                "enforcement_level": "everyone" if classic.required_checks else "off",
                "contexts": classic.required_checks,
                "checks": [{"context": check, "app_id": None} for check in classic.required_checks],
            },
        },
        "protection_url": f"{url}/protection",
        "_links": {"self": url, "html": f"{repo.html_url}/tree/{quote(name)}"},
    }
