"""The inbox entry for a base that has turned red, and the issue that asks for its fix."""

from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.engine.work import RepoSnapshot
from chernabog_tui.errors import UserError
from chernabog_tui.github.facts import BASE_LABEL
from chernabog_tui.github.repository import Repository
from chernabog_tui.policy import branches, memory, red_base
from chernabog_tui.policy.merge import decide
from chernabog_tui.policy.moves import Move
from chernabog_tui.policy.snapshots import facts_in, own_pulls
from chernabog_tui.sdk.facts.red_bases import BaseFailure, FollowBase, MergedInto
from chernabog_tui.sdk.hooks.queue_hooks import file_issue
from chernabog_tui.store import Store
from chernabog_tui.store.commands import FileIssue
from chernabog_tui.store.inbox import TITLE_LENGTH, Entry, EntryKind, NewEntry, RedBase, Suspect
from chernabog_tui.text import fenced, fingerprint, listed, one_line, shortened


def notices(view: RepoSnapshot) -> list[NewEntry]:
    """An entry for each red base that has had a merge since it was green, or that holds up work."""
    if not view.enrolment.personas:
        return []
    pulls = (pull for login in view.enrolment.personas for pull in own_pulls(view, login))
    facts = (facts_in(view, pull) for pull in pulls)
    awaited = {f.pull.base for f in facts if f.base.red and decide(f).move is Move.WAIT_FOR_BASE}
    default = view.facts.project.default_branch
    awaited |= {run.base or default for run in view.runs if red_base.WAIT_STEP in run.step}
    followed = {default, *awaited, *(view.ask(MergedInto()) or ())}
    entries = []
    for branch in sorted(followed):
        if branches.is_engine_branch(branch, view.facts.branch_prefixes):
            continue  # a layer of a stack, whose own pull request fails
        reading = view.ask(FollowBase(branch))
        if reading and reading.failure and (reading.failure.merges or branch in awaited):
            entries.append(_entry(view.enrolment.name, branch, reading.failure))
    return entries


def _entry(repo: str, branch: str, failure: BaseFailure) -> NewEntry:
    names = listed([check.name for check in failure.failed])
    suspects = tuple(Suspect(number=p.number, title=one_line(p.title)) for p in failure.merges)
    since = "lately (no green commit was found)"
    if failure.last_green:
        since = f"since its last green commit, {failure.last_green[:10]}"
    merged = f"Merged into `{branch}` {since}" + (":" if suspects else ": no pull request.")
    parts = (
        merged,
        "\n".join(f"- #{each.number} {_as_code(each.title)}" for each in suspects),
        fenced(failure.log) if failure.log else "",
    )
    return NewEntry(
        repo=repo,
        key=f"red-base-{branch}-{failure.last_green or fingerprint(names)}",
        kind=EntryKind.RED_BASE,
        title=shortened(f"{branch} is red: {names} failed", TITLE_LENGTH),
        body="\n\n".join(filter(None, parts)),
        red_base=RedBase(branch=branch, merges=suspects),
    )


def _as_code(title: str) -> str:
    """Anyone may have written a title, so it must be no Markdown and ping nobody."""
    return "`{}`".format(title.replace("`", "'"))


async def file_fix(
    store: Store, github: Repository, login: str, config: RepoConfig, entry: Entry
) -> str:
    """File an issue for a red base, once, and queue it. Returns a message for the user."""
    if entry.red_base is None:
        raise UserError(f"Entry {entry.id} is of kind `{entry.kind}`, and not about a red base.")
    entry.require_open()
    branch, mark = entry.red_base.branch, f"{entry.key} {entry.opened_at}"
    filed = await store.memory.named(entry.repo, memory.FIXES_BASE)
    if numbers := [number for number, each in filed.items() if each == mark]:
        return f"#{min(numbers)} is already filed to fix {branch}."
    task = FileIssue(
        repo=entry.repo,
        title=entry.title,
        body=f"Find out why these checks fail on `{branch}`, and fix the cause.\n\n{entry.body}",
        nonce=fingerprint(mark),
    )
    issue = await file_issue(github, login, task)
    is_default = branch == (await github.last_read_project()).default_branch
    labels = (
        [config.labels.eligible] if is_default else [BASE_LABEL + branch, config.labels.eligible]
    )
    await github.add_labels(issue.number, *labels)
    await store.memory.keep(entry.repo, issue.number, memory.FIXES_BASE, mark)
    return f"Queued #{issue.number} to fix {branch}. Its merge will wait for you: {issue.url}"
