"""What a trigger sees."""

from collections.abc import Iterable
from functools import cached_property

from chernabog_tui.config.machine import Enrolment
from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.engine.work import RepoSnapshot
from chernabog_tui.github.model import Issue, Pull, same
from chernabog_tui.policy import branches, holds, intent, memory
from chernabog_tui.policy.ci import Ci
from chernabog_tui.policy.memory import ItemMemory
from chernabog_tui.policy.merge import MergeDecision, PullFacts, cause_of, decide, open_concerns
from chernabog_tui.policy.moves import Move
from chernabog_tui.policy.reviews import decisive_reviews
from chernabog_tui.store.runs import Claimed, Status
from chernabog_tui.text import fingerprint

REVIEW_RECIPE = "review"
_BEFORE_REVIEW = (
    Move.RESTACK,
    Move.RESOLVE_CONFLICTS,
    Move.ADDRESS_REVIEW,
    Move.WAIT_FOR_CI,
    Move.FIX_CI,
)


def memory_in(view: RepoSnapshot, number: int) -> ItemMemory:
    return ItemMemory(view.memory.get(number, {}))


def personas_of(enrolment: Enrolment | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """All of this machine's personas in a repo, and those of them that review."""
    flows = enrolment.personas if enrolment else {}
    return tuple(flows), tuple(login for login in flows if REVIEW_RECIPE in flows[login])


def is_own_here(pull: Pull, known: ItemMemory, enrolment: Enrolment | None) -> bool:
    return any(branches.is_own(pull, known, login) for login in personas_of(enrolment)[0])


def facts_in(view: RepoSnapshot, pull: Pull) -> PullFacts:
    details, known = view.details(pull.number), memory_in(view, pull.number)
    issue = view.facts.items.get(branches.issue_of(pull) or 0)
    personas = personas_of(view.enrolment)
    return PullFacts(pull, details, known, view.config, issue, view.now, *personas)


class Repo:
    """A repo as of the last poll, for one persona. Nothing here makes a request."""

    def __init__(self, view: RepoSnapshot, persona: str) -> None:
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
            return (*pull.requested, *(self._decide(pull).awaited if self.is_own(pull) else ()))

        return [p for p in self._pulls if any(same(r, self.persona) for r in reviewers(p))]

    def has_reviewed(self, pull: Pull) -> bool:
        """Whether this persona has ever approved it or requested changes."""
        details, known = self._view.details(pull.number), memory_in(self._view, pull.number)
        decisive = decisive_reviews(details, known, self.config)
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

    def _decide(self, pull: Pull) -> MergeDecision:
        return decide(facts_in(self._view, pull))

    def next_move(self, pull: Pull) -> Move:
        return self._decide(pull).move

    def move_key(self, pull: Pull) -> str:
        """A key for its next move, which changes when the cause of that move does."""
        facts = facts_in(self._view, pull)
        move, details = decide(facts).move, facts.details
        key = f"{branches.work_for(pull).key}-{move}"
        match move:
            case Move.ADDRESS_REVIEW:
                latest = facts.feedback.unanswered[-1]
                was_edited = facts.known.get(memory.addressed(latest.id))
                edit = f"-{fingerprint(latest.body)}" if was_edited else ""
                return f"pr-{pull.number}-review-{latest.id}{edit}"
            case Move.WAIT_FOR_CI | Move.FIX_CI:
                return f"{key}-{max((c.id for c in details.checks.results), default=0)}"
            case Move.RESTACK if details.below:
                return f"{key}-{details.below.tip[:12]}"
            case _:
                return f"{key}-{cause}" if (cause := cause_of(facts)) else key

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
        decision, personas = self._decide(pull), self._view.enrolment.personas
        match decision.move:
            case Move.NONE:
                return self._why_held(pull)
            case Move.REVIEW:
                ours = any(same(login, each) for login in decision.awaited for each in personas)
                return "" if ours else decision.reason
            case Move.WAIT_FOR_LAYER | Move.WAIT_FOR_GITHUB:
                return decision.reason
            case Move.RESTACK if below := self._view.details(pull.number).below:
                claim, runs = branches.work_for(below.pull).claim, self._view.runs
                if any(run.claim == claim and run.claimed is Claimed.YES for run in runs):
                    return f"waits for the work on #{below.pull.number}"
            case Move.UPDATE if (first := self._first_to_merge).number != pull.number:
                return f"waits for #{first.number} to merge"
        return ""

    def _why_held(self, pull: Pull) -> str:
        facts = facts_in(self._view, pull)
        return holds.why_held(pull, facts.details, facts.known, facts.config, facts.issue)

    @cached_property
    def _first_to_merge(self) -> Pull:
        """Each merge puts all others behind, so only one at a time is brought up to date."""

        def is_ready(facts: PullFacts) -> bool:
            decision = decide(facts)
            on_its_way = (Move.WAIT_FOR_CI, Move.WAIT_FOR_GITHUB, Move.UPDATE, Move.MERGE)
            only_ci = all(each.is_about_ci for each in open_concerns(facts))
            return decision.move in on_its_way and only_ci and not decision.needs_person

        ready = (pull for pull in self.own_pulls() if is_ready(facts_in(self._view, pull)))
        return min(ready, key=lambda pull: pull.mergeable_state == "behind")

    def why_review_waits(self, pull: Pull) -> str:
        """What has to happen before this persona's review is worth having, if anything."""
        request = self._view.details(pull.number).last("review_requested", self.persona)
        if not self.is_own(pull) and not (request and request.by_writer):
            return "no writer asked for the review"
        facts = facts_in(self._view, pull)
        decision = decide(facts)
        # Only the machine that waited out the grace knows that silence means no CI.
        silent = decision.move is Move.WAIT_FOR_CI and facts.ci.state is Ci.SILENT
        has_an_engine = self.is_own(pull) or branches.is_automatic(pull)
        if decision.move in _BEFORE_REVIEW and has_an_engine and not silent:
            return decision.reason
        return self._why_held(pull)


def _blocked_by(blockers: Iterable[int]) -> str:
    return f"blocked by {', '.join(f'#{number}' for number in blockers)}"


def why_untouchable(view: RepoSnapshot, item: Issue | Pull) -> str:
    """What holds an item back from every flow, whatever its trigger says."""
    if isinstance(item, Issue) and item.picked_by and not (item.queued and item.queued.by_writer):
        return "not labelled by a writer"
    return intent.why_held(view.config, item, view.details(item.number))
