"""What the labels and moves ask of the engine between runs, whatever the recipes are."""

from collections.abc import Collection

from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.engine.flow import View
from chernabog_tui.engine.station import Station
from chernabog_tui.engine.write import once
from chernabog_tui.errors import UserError, suggest
from chernabog_tui.github.connection import HASTY_TRIES
from chernabog_tui.github.model import Issue, Pull, Review, ReviewState, same
from chernabog_tui.github.repository import Repository
from chernabog_tui.policy import branches, memory
from chernabog_tui.policy.moves import SITUATIONS, Move
from chernabog_tui.policy.objections import reviews_of
from chernabog_tui.sdk import labels, outgoing
from chernabog_tui.sdk.repo import Repo, memory_in
from chernabog_tui.store.commands import FileIssue, QueueIssue
from chernabog_tui.store.inbox import Decision, Entry, EntryKind, NewEntry
from chernabog_tui.text import marker, one_line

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


def reviews(view: View, pull: Pull) -> tuple[Review, ...]:
    return reviews_of(view.details(pull.number), memory_in(view, pull.number))


def stalled(view: View, attended: Collection[int]) -> list[NewEntry]:
    repos = (Repo(view, persona) for persona in view.enrolment.personas)
    return [
        _stalled_entry(view, pull, repo.next_move(pull))
        for repo in repos
        for pull in repo.own_pulls()
        if not repo.why_pull_rests(pull) and pull.number not in attended
    ]


def _stalled_entry(view: View, pull: Pull, move: Move) -> NewEntry:
    body = (
        f"#{pull.number} {SITUATIONS[move]}. Its next move is `{move}`, and no engaged recipe "
        "takes that up. Engage one that does, or see to the pull request yourself."
    )
    objections = [r for r in reviews(view, pull) if r.state is ReviewState.CHANGES_REQUESTED]
    if move is Move.ADDRESS_REVIEW and objections:
        body += f"\n\n**{objections[-1].author}** wrote:\n\n{objections[-1].body}"
    return NewEntry(
        repo=view.enrolment.name,
        key=f"stalled-{branches.work_for(pull).key}-{move}",
        kind=EntryKind.STALLED,
        title=f"Stalled: {SITUATIONS[move]}",
        body=body,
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
