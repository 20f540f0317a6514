"""Shapes of check runs, statuses, workflow runs and jobs."""

from chernabog_tui.rehearsal.server.records import CheckRun, CommitStatus, RunStatus, WorkflowRun
from chernabog_tui.rehearsal.server.repository import HostedRepo
from chernabog_tui.rehearsal.server.shapes.pulls import api_url, pull_id
from chernabog_tui.rehearsal.server.shapes.repos import minimal_repository
from chernabog_tui.rehearsal.server.shapes.values import (
    Json,
    identity,
    links,
    organization,
    timestamp,
)
from chernabog_tui.rehearsal.server.site import Site

_ACTIONS = (15368, "github-actions", "GitHub Actions")
_OUTSIDE = (2, "outside-ci", "Outside CI")


def page_url(repo: HostedRepo, check: CheckRun) -> str:
    return f"{repo.html_url}/runs/{check.id}"


def check_run(repo: HostedRepo, check: CheckRun) -> Json:
    url = f"{repo.url}/check-runs/{check.id}"
    return {
        **identity("CR", check.id),
        "url": url,
        "html_url": page_url(repo, check),
        "details_url": check.details_url or page_url(repo, check),
        "external_id": "",
        "name": check.name,
        "head_sha": check.sha,
        "status": check.status,
        "conclusion": check.conclusion,
        "started_at": timestamp(check.started_at),
        "completed_at": timestamp(check.completed_at),
        "output": {
            **links(url, "annotations"),
            "title": check.title,
            "summary": check.summary,
            "text": check.text,
            "annotations_count": 0,
        },
        "check_suite": {"id": check.suite},
        "app": _app(repo.site, *(_ACTIONS if check.workflow else _OUTSIDE)),
        "pull_requests": _pulls_at(repo, check.sha),
    }


def status(repo: HostedRepo, item: CommitStatus) -> Json:
    return {
        **identity("SC", item.id),
        **dict.fromkeys(("created_at", "updated_at"), timestamp(item.created_at)),
        "url": f"{repo.url}/statuses/{item.sha}",
        "avatar_url": None,
        "context": item.context,
        "state": item.state,
        "description": item.description,
        "target_url": item.target_url,
    }


def workflow_run(repo: HostedRepo, run: WorkflowRun) -> Json:
    url, state = f"{repo.url}/actions/runs/{run.id}", run.state
    changes = [job.completed_at or job.started_at for job in run.jobs.values()]
    head = repo.bare.commit(run.sha)
    return {
        **identity("WFR", run.id),
        **links(url, "artifacts cancel check_suite jobs logs rerun workflow"),
        **dict.fromkeys(("repository", "head_repository"), minimal_repository(repo)),
        "url": url,
        "html_url": f"{repo.html_url}/actions/runs/{run.id}",
        "name": run.workflow,
        "display_title": run.pull.title if run.pull else head.message.partition("\n")[0],
        "path": f".github/workflows/{run.workflow.lower().replace(' ', '-')}.yml",
        "workflow_id": run.workflow_id,
        "check_suite_id": run.suite,
        "run_number": run.number,
        "run_attempt": run.attempt,
        "event": run.event,
        "status": state if isinstance(state, RunStatus) else RunStatus.COMPLETED,
        "conclusion": None if isinstance(state, RunStatus) else state,
        "head_branch": run.branch,
        "head_sha": run.sha,
        "head_commit": {
            "id": head.sha,
            "tree_id": head.tree,
            "message": head.message,
            "timestamp": timestamp(head.committer.at),
            "author": {"name": head.author.name, "email": head.author.email},
            "committer": {"name": head.committer.name, "email": head.committer.email},
        },
        "pull_requests": _pulls_at(repo, run.sha),
        "created_at": timestamp(run.created_at),
        "updated_at": timestamp(max(changes, default=run.created_at)),
    }


def job(repo: HostedRepo, run: WorkflowRun, check: CheckRun) -> Json:
    return {
        **identity("CR", check.id),
        **dict.fromkeys(("created_at", "started_at"), timestamp(check.started_at)),
        **dict.fromkeys(("runner_id", "runner_name", "runner_group_id", "runner_group_name")),
        "url": f"{repo.url}/actions/jobs/{check.id}",
        "html_url": page_url(repo, check),
        "check_run_url": f"{repo.url}/check-runs/{check.id}",
        "run_id": run.id,
        "run_url": f"{repo.url}/actions/runs/{run.id}",
        "run_attempt": check.attempt,
        "workflow_name": run.workflow,
        "name": check.name,
        "head_branch": run.branch,
        "head_sha": run.sha,
        "status": check.status,
        "conclusion": check.conclusion,
        "completed_at": timestamp(check.completed_at),
        "labels": [],
    }


def _app(site: Site, number: int, slug: str, name: str) -> Json:
    return {
        **identity("A", number),
        **dict.fromkeys(("created_at", "updated_at"), timestamp(site.created_at)),
        **dict.fromkeys(("html_url", "external_url"), f"{site.url}/apps/{slug}"),
        "slug": slug,
        "name": name,
        "description": None,
        "owner": organization(site, slug),
        "permissions": {"checks": "write"},
        "events": [],
    }


def _pulls_at(repo: HostedRepo, sha: str) -> list[Json]:
    home = {"id": repo.id, "url": repo.url, "name": repo.name.partition("/")[2]}
    return [
        {
            "id": pull_id(pull),
            "number": pull.number,
            "url": api_url(repo, pull),
            "head": {"ref": pull.head, "sha": pull.head_sha, "repo": home},
            "base": {"ref": pull.base, "sha": pull.base_sha, "repo": home},
        }
        for pull in repo.tracker.pulls()
        if pull.is_open and pull.head_sha == sha
    ]
