"""What a trigger sees."""

from collections.abc import Iterable
from functools import cached_property

from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.engine.flow import View
from chernabog_tui.github.model import Issue, Pull, same
from chernabog_tui.policy import branches, intent
from chernabog_tui.policy.ci import Ci
from chernabog_tui.policy.memory import Memory
from chernabog_tui.policy.moves import SITUATIONS, Move, Standing, standing_of
from chernabog_tui.policy.objections import decisive_reviews, unaddressed
from chernabog_tui.store.runs import Claimed, Status


def memory_in(view: View, number: int) -> Memory:
    return Memory(view.memory.get(number, {}))


def standing_in(view: View, pull: Pull) -> Standing:
    details, known = view.details(pull.number), memory_in(view, pull.number)
    issue = view.facts.items.get(branches.issue_of(pull) or 0)
    return standing_of(pull, details, known, view.config, issue)


class Repo:
    """A repo as of the last poll, for one persona. Nothing here makes a request."""

    def __init__(self, view: View, persona: str) -> None:
        self._view = view
        self.persona = persona
        self.name: str = view.facts.project.name
        self.default_branch: str = view.facts.project.default_branch
        self.config: RepoConfig = view.config
        self._pulls = view.facts.open_pulls

    def issues(
        self, *, labelled: str | Iterable[str] = (), oldest_first: bool = True
    ) -> list[Issue]:
        """The open issues; with `labelled`, those that have any of these labels."""
        names = (labelled,) if isinstance(labelled, str) else tuple(labelled)
        found = self._view.facts.open_issues
        if names:
            found = [self._with_queued(i, names) for i in self._view.facts.issues_labelled(names)]
        return sorted(found, key=lambda issue: issue.number, reverse=not oldest_first)

    def _with_queued(self, issue: Issue, names: Iterable[str]) -> Issue:
        event = intent.applied(issue, self._view.details(issue.number), *names)
        return issue.model_copy(update={"queued": event, "picked_by": tuple(names)})

    def pulls(self) -> list[Pull]:
        """The open pull requests, oldest first."""
        return list(self._pulls)

    def is_own(self, pull: Pull) -> bool:
        """Whether the engine opened it as this persona, or a person gave it to them."""
        return branches.is_own(pull, memory_in(self._view, pull.number), self.persona)

    def own_pulls(self) -> list[Pull]:
        return [pull for pull in self._pulls if self.is_own(pull)]

    def review_requests(self) -> list[Pull]:
        """The pull requests on which this persona's review is asked for."""

        def reviewers(pull: Pull) -> tuple[str, ...]:
            own = self.is_own(pull)
            return standing_in(self._view, pull).reviewers if own else pull.requested

        return [p for p in self._pulls if any(same(r, self.persona) for r in reviewers(p))]

    def has_reviewed(self, pull: Pull) -> bool:
        """Whether this persona has ever approved it or requested changes."""
        decisive = decisive_reviews(
            self._view.details(pull.number), memory_in(self._view, pull.number)
        )
        return any(same(review.author, self.persona) for review in decisive)

    def pulls_under_way(self) -> int:
        """The open pull requests of any engine, and the runs here that are yet to open theirs."""
        opened = {branches.work_for(p).claim for p in self._pulls if branches.is_automatic(p)}
        coming = {
            run.claim
            for run in self._view.runs
            if run.pull != run.item
            and not (run.status is Status.WAITING and run.claimed is Claimed.NEVER)
            and not (run.worktree or "").endswith(branches.READ_ONLY)
        }
        return len(opened | coming)

    def next_move(self, pull: Pull) -> Move:
        return standing_in(self._view, pull).move

    def move_key(self, pull: Pull) -> str:
        """A key for its next move, which changes when the cause of that move does."""
        move, details = self.next_move(pull), self._view.details(pull.number)
        key = branches.work_for(pull).key
        match move:
            case Move.ADDRESS_REVIEW:
                latest = unaddressed(pull, details, memory_in(self._view, pull.number))[-1]
                return f"pr-{pull.number}-review-{latest.id}"
            case Move.WAIT_FOR_CI | Move.FIX_CI:
                return f"{key}-{move}-{max((c.id for c in details.checks.results), default=0)}"
            case Move.RESTACK if details.below:
                return f"{key}-{move}-{details.below.tip[:12]}"
            case _:
                return f"{key}-{move}"

    def why_issue_waits(self, issue: Issue) -> str:
        """What stands in the way of implementing or planning it, if anything does."""
        if why := why_untouchable(self._view, issue):
            return why
        if any(run.item == issue.number and not run.status.ended for run in self._view.runs):
            return "another run has it"
        epic = self._epics.get(issue.number)
        if epic and not issue.has_label(self.config.labels.plan):
            return f"a task of epic #{epic}"
        if blockers := self._view.details(issue.number).blockers:
            return _blocked_by(blockers)
        closer = self._closers.get(issue.number)
        return f"#{closer} closes it" if closer else ""

    def why_epic_waits(self, issue: Issue) -> str:
        """What stands in the way of working through its sub-issues, if anything does."""
        if issue.sub_issue_count is None:
            return "this GitHub server has no sub-issues"
        if issue.has_label(self.config.labels.plan):
            return "is to be planned first"
        details = self._view.details(issue.number)
        if details.blockers:
            return _blocked_by(details.blockers)
        return "" if any(task.is_open for task in details.sub_issues) else "has no open sub-issue"

    @cached_property
    def _epics(self) -> dict[int, int]:
        return {
            task.number: epic.number
            for epic in self.issues(labelled=self.config.labels.epic)
            for task in self._view.details(epic.number).sub_issues
            if same(task.repo, epic.repo)
        }

    @cached_property
    def _closers(self) -> dict[int, int]:
        project = self._view.facts.project
        return {n: pull.number for pull in self._pulls for n in branches.closed_by(pull, project)}

    def why_pull_rests(self, pull: Pull) -> str:
        """Why no persona here has a move on it, if none has."""
        standing = standing_in(self._view, pull)
        personas = self._view.enrolment.personas
        ours = any(same(login, persona) for login in standing.reviewers for persona in personas)
        if standing.move is Move.REVIEW and not ours:
            return f"waits for {standing.reviewers[0]}'s review"
        if standing.move is Move.WAIT_FOR_LAYER:
            return f"waits for #{standing.open_below} to merge"
        if standing.move is Move.RESTACK and (below := self._view.details(pull.number).below):
            claim = branches.work_for(below.pull).claim
            if any(run.claim == claim and run.claimed is Claimed.YES for run in self._view.runs):
                return f"waits for the work on #{below.pull.number}"
        if standing.move is Move.UPDATE and (first := self._first_to_merge) is not pull:
            return f"waits for #{first.number} to merge"
        return standing.held

    @cached_property
    def _first_to_merge(self) -> Pull:
        """Each merge puts all others behind, so only one at a time is brought up to date."""
        standings = {pull: standing_in(self._view, pull) for pull in self.own_pulls()}
        ready = (
            pull
            for pull, it in standings.items()
            if it.approved
            and it.may_merge
            and it.move in (Move.WAIT_FOR_CI, Move.UPDATE, Move.MERGE)
        )
        return min(ready, key=lambda pull: standings[pull].behind)

    def why_review_waits(self, pull: Pull) -> str:
        """What has to happen before this persona's review is worth having, if anything."""
        request = self._view.details(pull.number).last("review_requested", self.persona)
        if not self.is_own(pull) and not (request and request.by_writer):
            return "no writer asked for the review"
        standing = standing_in(self._view, pull)
        # Only the machine that waited out the grace knows that silence means no CI.
        silent = standing.move is Move.WAIT_FOR_CI and standing.ci is Ci.SILENT
        if standing.held or standing.move is Move.REVIEW or silent:
            return standing.held
        return SITUATIONS[standing.move] if self.is_own(pull) or branches.is_automatic(pull) else ""


def _blocked_by(blockers: Iterable[int]) -> str:
    return f"blocked by {', '.join(f'#{number}' for number in blockers)}"


def why_untouchable(view: View, item: Issue | Pull) -> str:
    """What holds an item back from every flow, whatever its trigger says."""
    if isinstance(item, Issue) and item.picked_by and not (item.queued and item.queued.by_writer):
        return "not labelled by a writer"
    return intent.why_held(view.config, item, view.details(item.number))
