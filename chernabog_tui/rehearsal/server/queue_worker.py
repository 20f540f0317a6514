"""Admits pull requests to the merge queue, and tests and merges them one at a time."""

import asyncio

from chernabog_tui.rehearsal.server.merge_queue import QueueEntry, Removal
from chernabog_tui.rehearsal.server.merging import MergeRequest, merged_commit
from chernabog_tui.rehearsal.server.records import Conclusion, JobState, PullRecord, RunStatus
from chernabog_tui.rehearsal.server.repository import HostedRepo
from chernabog_tui.rehearsal.server.requirements import unmet
from chernabog_tui.rehearsal.server.site import Account

_EVENT = "merge_group"
_POLL_SECONDS = 0.02


def why_not_admitted(repo: HostedRepo, pull: PullRecord, expected_head: str | None) -> str | None:
    if not repo.rules_for(pull.base).merge_queue:
        return f"No merge queue found for branch '{pull.base}'"
    if not pull.is_open:
        return "Pull request is closed"
    if pull in repo.queue.entries:
        return "Pull request is already in the queue"
    if expected_head not in (None, pull.head_sha):
        return "Pull request head oid does not match the expected head oid"
    if pull.draft:
        return "Pull request is in draft"
    if not repo.bare.merged_tree(*pull.span):
        return "Pull request has merge conflicts"
    reasons = " ".join(unmet(repo, pull))
    return f"Pull request {reasons}" if reasons else None


def enqueue(repo: HostedRepo, pull: PullRecord, actor: Account) -> QueueEntry:
    queue = repo.queue
    if not queue.worker or queue.worker.done():
        queue.worker = asyncio.create_task(_work(repo))
    return queue.add(pull, actor)


async def _work(repo: HostedRepo) -> None:
    queue = repo.queue
    while queue.entries:
        await asyncio.sleep(_POLL_SECONDS)
        for pull, entry in list(queue.entries.items()):
            if not queue.held and pull in queue.entries and queue.position(pull) == 1:
                _advance(repo, entry)


def _advance(repo: HostedRepo, entry: QueueEntry) -> None:
    pull = entry.pull
    if entry.built_on != pull.base_sha:
        method = repo.rules_for(pull.base).allowed_methods[0]
        entry.commit = merged_commit(repo, pull, entry.enqueuer, MergeRequest(merge_method=method))
        entry.built_on = pull.base_sha
        if entry.commit:
            branch = f"gh-readonly-queue/{pull.base}/pr-{pull.number}-{pull.base_sha}"
            repo.ci.start(_EVENT, entry.commit, branch, pull)
    if not entry.commit:
        repo.queue.remove(pull, Removal.CONFLICT)
    elif (state := _ci_state(repo, entry)) is Conclusion.SUCCESS:
        repo.mark_merged(pull, entry.commit, entry.enqueuer)
        repo.move_branch(pull.base, entry.commit, entry.enqueuer)
    elif isinstance(state, Conclusion):
        repo.queue.remove(pull, Removal.FAILED_CHECKS)


def _ci_state(repo: HostedRepo, entry: QueueEntry) -> JobState:
    if not repo.ci.has_command:
        return Conclusion.SUCCESS
    for run in reversed(repo.actions.runs.values()):
        # Compare ids too, because an earlier entry may have produced the same commit.
        if run.id > entry.id and (run.event, run.sha) == (_EVENT, entry.commit):
            return run.state
    return RunStatus.QUEUED
