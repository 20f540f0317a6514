"""What the labels and moves ask of the engine between runs, whatever the recipes are."""

from collections.abc import Collection
from functools import partial

from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.engine.flow import View
from chernabog_tui.engine.inbox import TITLE_LENGTH
from chernabog_tui.engine.station import Station
from chernabog_tui.engine.write import once
from chernabog_tui.errors import UserError, suggest
from chernabog_tui.github.connection import HASTY_TRIES
from chernabog_tui.github.model import Issue, LineComment, Pull, Review, same
from chernabog_tui.github.repository import Repository
from chernabog_tui.policy import branches, memory
from chernabog_tui.policy.feedback import Post, is_formal
from chernabog_tui.policy.merge import MergeDecision, PullFacts, decide
from chernabog_tui.policy.moves import Move
from chernabog_tui.policy.reviews import reviews_of
from chernabog_tui.sdk import cards, labels, outgoing
from chernabog_tui.sdk.repo import Repo, facts_in, memory_in
from chernabog_tui.store.board import ReviewView
from chernabog_tui.store.commands import FileIssue, QueueIssue
from chernabog_tui.store.inbox import Decision, Entry, EntryKind, NewEntry
from chernabog_tui.store.runs import Status
from chernabog_tui.text import fingerprint, marker, one_line, shortened, without_markers

LAND_RECIPE = "land"


def resolution(view: View, entry: Entry) -> tuple[Decision, str] | None:
    if entry.item is None or (item := view.facts.items.get(entry.item)) is None:
        return None
    details, known = view.details(item.number), memory_in(view, item.number)
    needs_human = view.config.labels.needs_human
    if item.has_label(needs_human):
        return None
    if entry.after_comment is not None:
        later = (comment for comment in details.comments if comment.id > entry.after_comment)
        answers = [comment.body for comment in later if known.is_a_writers_word(comment)]
        return (Decision.ANSWER, "\n\n".join(answers)) if answers else None
    lifted = details.last("unlabeled", needs_human)
    if entry.kind is EntryKind.HANDED_OVER and lifted and lifted.at >= int(entry.opened_at):
        return Decision.WITHDRAWN, f"{lifted.author} took {needs_human} off."
    return None


def reviews(view: View, pull: Pull) -> tuple[ReviewView, ...]:
    """The reviews, with everyone's line comments and writers' and review bots' plain ones."""
    facts = facts_in(view, pull)
    details, known, advice = facts.details, facts.known, facts.feedback.advice
    comments = (c for c in details.comments if known.is_a_writers_word(c) or c in advice)
    verdicts = (r for r in reviews_of(details, known) if r.body or r.state != "COMMENTED")
    posts: list[Post] = [*verdicts, *details.line_comments, *comments]

    def state(post: Post) -> str:
        if isinstance(post, Review):
            return post.state.lower().replace("_", " ")
        return f"commented on {post.place}" if isinstance(post, LineComment) else "commented"

    return tuple(
        ReviewView(author=post.author, state=state(post), body=without_markers(post.body).strip())
        for post in sorted(posts, key=lambda post: post.at)
    )


def notices(view: View, attended: Collection[int]) -> list[NewEntry]:
    entries = []
    at_work = {run.claim for run in view.runs if run.status is not Status.WAITING}
    for repo, facts in _own_pulls(view):
        pull, decision = facts.pull, decide(facts)
        if decision.needs_person and branches.work_for(pull).claim not in at_work:
            entries.append(_blocked_entry(view, facts, decision))
        elif not (
            repo.why_pull_rests(pull) or pull.number in attended or _has_only_comments(facts)
        ):
            entries.append(_stalled_entry(view, facts, decision))
    return entries


async def skip_unattended(station: Station, view: View, attended: Collection[int]) -> None:
    """Comments that no recipe here answers go straight to the person."""
    for _, facts in _own_pulls(view):
        if facts.pull.number not in attended and _has_only_comments(facts):
            keep = partial(station.shared.store.memory.keep, station.name, facts.pull.number)
            await keep(memory.SET_ASIDE_HEAD, facts.pull.head)
            for post in facts.feedback.unanswered:
                await keep(memory.set_aside(post.id), "No engaged recipe answers feedback.")
                await keep(memory.addressed(post.id), fingerprint(post.body))
            station.wake()


def _own_pulls(view: View) -> list[tuple[Repo, PullFacts]]:
    repos = (Repo(view, persona) for persona in view.enrolment.personas)
    return [(repo, facts_in(view, pull)) for repo in repos for pull in repo.own_pulls()]


def _has_only_comments(facts: PullFacts) -> bool:
    is_next = decide(facts).move is Move.ADDRESS_REVIEW
    return is_next and not any(map(is_formal, facts.feedback.unanswered))


def _blocked_entry(view: View, facts: PullFacts, decision: MergeDecision) -> NewEntry:
    body = cards.notice_for(facts, decision)
    return NewEntry(
        repo=view.enrolment.name,
        key=f"blocked-{branches.work_for(facts.pull).key}-{fingerprint(body)}",
        kind=EntryKind.BLOCKED,
        title=shortened(f"Blocked: {decision.reason.removeprefix('is blocked: ')}", TITLE_LENGTH),
        body=body,
        item=facts.pull.number,
    )


def _stalled_entry(view: View, facts: PullFacts, decision: MergeDecision) -> NewEntry:
    pull, move = facts.pull, decision.move
    opening = (
        f"#{pull.number} {decision.reason}. Its next move is `{move}`, and no engaged recipe "
        "takes that up. Engage one that does, or see to the pull request yourself."
    )
    return NewEntry(
        repo=view.enrolment.name,
        key=f"stalled-{branches.work_for(pull).key}-{move}",
        kind=EntryKind.STALLED,
        title=shortened(f"Stalled: {decision.reason}", TITLE_LENGTH),
        body="\n\n".join([opening, *cards.quoted(facts.feedback.unanswered)]),
        item=pull.number,
    )


async def queue(
    github: Repository, login: str, config: RepoConfig, command: QueueIssue | FileIssue
) -> str:
    names = config.labels
    if isinstance(command, FileIssue):
        issue = await _file(github, login, command)
    else:
        issue = await github.issue(command.number)
        if issue.is_pull or not issue.is_open:
            what = "a pull request" if issue.is_pull else "closed"
            raise UserError(f"#{issue.number} is {what}. Only an open issue can be queued.")
        # A label that is already on would make no new event, and so no new request.
        await labels.take_off(github, issue, names.eligible, names.ship, names.needs_human)
    label = names.ship if command.ship else names.eligible
    try:
        await github.add_labels(issue.number, label)
    except UserError as error:
        raise UserError(f"#{issue.number} is there, but not labelled {label}. {error}") from None
    return f"Queued #{issue.number} as {label}: {issue.url}"


async def _file(github: Repository, login: str, command: FileIssue) -> Issue:
    if not (title := one_line(command.title)):
        raise UserError("The task is empty. Say what is to be done.")
    if len(title) > outgoing.MAX_TITLE or len(command.body) > outgoing.MAX_BODY:
        raise UserError(
            f"An issue's title holds {outgoing.MAX_TITLE} characters and its body "
            f"{outgoing.MAX_BODY:,}. Shorten the task."
        )
    mark = marker(command.nonce)

    async def find() -> Issue | None:
        return next((i for i in await github.newest_issues_by(login) if mark in i.body), None)

    return await once(
        lambda: github.create_issue(title, f"{command.body}\n\n{mark}".lstrip()),
        find,
        may_be_sent=True,
        max_sends=HASTY_TRIES,
    )


async def adopt(station: Station, pull: Pull, persona: str | None) -> str:
    """With no persona named: its author if they land pull requests here, else any who does."""
    personas = station.enrolment.personas if station.enrolment else {}
    if not pull.is_open:
        raise UserError(f"#{pull.number} is closed. Reopen it first.")
    if pull.from_fork:
        raise UserError(
            f"#{pull.number} comes from a fork, and such code is never run. "
            "Push it to a branch of this repo once you have read it."
        )
    if station.project and pull.branch == station.project.default_branch:
        raise UserError(f"#{pull.number} comes from {pull.branch}, which no agent may push to.")
    landers = [login for login, flows in personas.items() if LAND_RECIPE in flows]
    if not landers:
        raise UserError(f"No persona runs `{LAND_RECIPE}` here. Enroll one that does.")
    login = next((each for each in landers if same(each, persona or pull.author)), None)
    if persona and not login:
        raise UserError(f"{persona} doesn't run `{LAND_RECIPE}` here. {suggest(persona, landers)}")
    login = login or landers[0]
    await station.shared.store.memory.keep(station.name, pull.number, memory.ADOPTED_BY, login)
    return f"#{pull.number} is now {login}'s: its CI, reviews and conflicts will be seen to."
