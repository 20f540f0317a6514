"""Takes the oldest queued issue to a green pull request."""

from chernabog_tui.sdk import (
    Change,
    Issue,
    Repo,
    Run,
    Work,
    ask_for_clarification,
    claim,
    flow,
    local_gate,
    open_pull_request,
    prepare_worktree,
    push,
    request_review,
    wait_for_ci,
)


def queued(repo: Repo) -> list[Work[Issue]]:
    """The queued issues, oldest first. Those beyond the limit on open pull requests are held."""
    labels, limit = repo.config.labels, repo.config.limits.open_pull_requests
    room = limit - repo.pulls_under_way()
    work = []
    for issue in repo.issues(labelled=[labels.eligible, labels.ship], oldest_first=True):
        if issue.has_label(labels.plan, labels.epic):
            continue  # a spec's or an epic's queue label is only for its tasks to inherit
        held = repo.why_issue_waits(issue)
        if not held:
            if room <= 0 and not repo.fixes_base(issue):  # the open ones may wait for that fix
                held = f"at the limit of {limit} open PRs"
            room -= 1
        work.append(Work(f"issue-{issue.number}", issue, held))
    return work


@flow(trigger=queued, needs_agent=True, remote=True)
async def implement(run: Run[Issue]) -> None:
    """Take the oldest queued issue to a green pull request."""
    await claim(run)
    tree = await prepare_worktree(run)
    author = run.session("author", tree)
    change = await author.ask("implement", answer=Change)  # the step, and prompts/implement.md
    if change.status == "needs-clarification":
        await ask_for_clarification(run, change.questions)
    await local_gate(run, author)
    await push(run, tree)
    pull = await open_pull_request(run, change)
    await wait_for_ci(run, pull, fixer=author)
    await request_review(run, pull)
