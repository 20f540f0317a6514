"""Takes an issue that a person works on with an agent to a green pull request."""

from chernabog_tui.sdk import (
    Issue,
    Run,
    claim,
    flow,
    local_gate,
    open_pull_request,
    prepare_worktree,
    push,
    request_review,
    wait_for_ci,
    work_with_person,
)


# No trigger: `chernabog start ISSUE` runs it, whatever the issue's labels.
@flow(needs_agent=True)
async def human_initiated(run: Run[Issue]) -> None:
    """Work on an issue yourself, in the agent's own program."""
    await claim(run)
    tree = await prepare_worktree(run)
    author = run.session("author", tree)
    change = await work_with_person(run, author)  # until you confirm `chernabog open-pr`
    await local_gate(run, author)
    await push(run, tree)
    pull = await open_pull_request(run, change)
    await wait_for_ci(run, pull, fixer=author)
    await request_review(run, pull)
