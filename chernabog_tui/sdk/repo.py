"""`Repo`: what a trigger sees of a repo."""

from collections.abc import Iterable
from functools import cache, partial
from typing import Any

from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.engine.work import RepoSnapshot
from chernabog_tui.github.model import Issue, MergedPull, Pull, same
from chernabog_tui.policy import intent, readiness
from chernabog_tui.policy.base_branch import BaseChecks
from chernabog_tui.policy.merge import decide
from chernabog_tui.policy.moves import Move
from chernabog_tui.policy.reviews import decisive_reviews
from chernabog_tui.policy.snapshots import facts_in, is_own_in, memory_in, own_pulls
from chernabog_tui.sdk.facts import merges, new_issues
from chernabog_tui.sdk.facts.base_checks import ChecksOf
from chernabog_tui.sdk.facts.changed_paths import ChangedPaths, PathsOf
from chernabog_tui.sdk.facts.red_bases import BaseFixes
from chernabog_tui.store.views.queue_order import place_in


class Repo:
    """A repo as of the last poll, seen by one persona. No method makes a request.

    Attributes:
        name: The repo's name, as `owner/name`.
        default_branch: The name of its default branch.
        persona: The login that the trigger is finding work for.
        config: The repo's config, with its keys in snake case.
        settings: The flow's `settings` model, with the values of `flows.<name>.with`, or None.
    """

    def __init__(self, view: RepoSnapshot, persona: str) -> None:
        self._view = view
        self.persona = persona
        self.name: str = view.facts.project.name
        self.default_branch: str = view.facts.project.default_branch
        self.config: RepoConfig = view.config
        self.settings: Any = view.settings
        self._pulls = view.facts.open_pulls
        self._epics = cache(partial(readiness.epics_by_task, view))
        self._closers = cache(partial(readiness.closers_by_issue, view))
        self._first_to_merge = cache(partial(readiness.first_to_merge, view, persona))

    def issues(
        self, *, labelled: str | Iterable[str] = (), oldest_first: bool = True
    ) -> list[Issue]:
        """List the open issues.

        Args:
            labelled: Keep only the issues that have any of these labels. Work on such an issue is
                held unless a writer applied the label, and `claim` takes the label off.
            oldest_first: False puts the newest first.

        Returns:
            The issues, in the order of their numbers. With `labelled`, those that a person has
            moved in the queue come first.
        """
        names = (labelled,) if isinstance(labelled, str) else tuple(labelled)
        self._view.trigger_labels.update(names)
        found = self._view.facts.open_issues
        if names:
            found = [self._with_queued(i, names) for i in self._view.facts.issues_labelled(names)]
        issues = sorted(found, key=lambda issue: issue.number, reverse=not oldest_first)
        if names:
            issues.sort(key=lambda issue: place_in(self._view.places, issue.number))
        return issues

    def _with_queued(self, issue: Issue, names: Iterable[str]) -> Issue:
        event = intent.applied(issue, self._view.details(issue.number), *names)
        return issue.model_copy(update={"queued": event, "picked_by": tuple(names)})

    def new_issues(self) -> list[Issue]:
        """List the open issues that are new, and that this recipe has had no run on.

        New means opened within a week, and at most a day before the recipe was first engaged. An
        issue is left out if an engine filed it, if it has one of the engine's labels, or if a run
        or a pull request has taken it up.

        Returns:
            The issues, newest first. Anyone may have written them.
        """
        return new_issues.new_issues(self._view)

    def runs_in_last_day(self) -> int:
        """Count this recipe's recent runs, for a daily limit.

        Returns:
            How many started in this repo, on this machine, in the last 24 hours.
        """
        return new_issues.runs_in_last_day(self._view)

    def pulls(self) -> list[Pull]:
        """List the open pull requests.

        Returns:
            The pull requests, oldest first.
        """
        return list(self._pulls)

    def merged_pulls(self, *, labelled: str | Iterable[str] = ()) -> list[MergedPull]:
        """List the pull requests that were recently merged, into any branch.

        Recently means within 90 days, and at most a day before the recipe was first engaged.

        Args:
            labelled: List a pull request once for each of these labels that it has, with that label
                as its `label`. A `*` at the end of a name matches any ending. A recent label counts
                however old the merge is. The work is held unless a writer applied the label.

        Returns:
            The pull requests, in the order of their merges.
        """
        patterns = (labelled,) if isinstance(labelled, str) else tuple(labelled)
        self._view.trigger_labels.update(patterns)
        return list(merges.merged_pulls(self._view, patterns))

    def writer_labels(self, item: Issue | Pull) -> list[str]:
        """List the labels of an item that someone with write access applied.

        Args:
            item: An open issue, or an open or merged pull request.

        Returns:
            The labels' names.
        """
        if not item.labels:
            return []
        history = merges.label_history(self._view, item)
        return [name for name in item.labels if (by := history.labelling(name)) and by.by_writer]

    def changed_paths(self, pull: Pull) -> ChangedPaths:
        """Find out which paths a pull request changes.

        Args:
            pull: An open or merged pull request.

        Returns:
            The paths at its present head.
        """
        found = self._view.ask(PathsOf(pull.number, pull.head, pull.base))
        return found or ChangedPaths((), complete=False)

    def base_checks(self, branch: str | None = None) -> BaseChecks:
        """Find out whether a branch is green.

        Args:
            branch: The branch's name. The default is the repo's default branch.

        Returns:
            Its checks, their verdict, and the red spell that it is in, if any.
        """
        name = branch or self.default_branch
        return self._view.ask(ChecksOf(name)) or BaseChecks(branch=name)

    def is_own(self, pull: Pull) -> bool:
        """Tell whether a pull request belongs to this persona.

        Args:
            pull: An open pull request.

        Returns:
            True if an engine opened it as this persona, or a person had this persona adopt it.
        """
        return is_own_in(self._view, pull, self.persona)

    def own_pulls(self) -> list[Pull]:
        """List this persona's open pull requests.

        Returns:
            Those for which `is_own` is true, oldest first.
        """
        return own_pulls(self._view, self.persona)

    def review_requests(self) -> list[Pull]:
        """List the pull requests that wait for this persona's review.

        Returns:
            Those on which the review is requested, on GitHub or by a run on this machine.
        """

        def reviewers(pull: Pull) -> tuple[str, ...]:
            awaited = decide(facts_in(self._view, pull)).awaited if self.is_own(pull) else ()
            return (*pull.requested, *awaited)

        return [p for p in self._pulls if any(same(r, self.persona) for r in reviewers(p))]

    def has_reviewed(self, pull: Pull) -> bool:
        """Tell whether this persona has reviewed a pull request before.

        Args:
            pull: An open pull request.

        Returns:
            True if this persona has ever approved it or requested changes.
        """
        details, known = self._view.details(pull.number), memory_in(self._view, pull.number)
        decisive = decisive_reviews(details, known, self.config)
        return any(same(review.author, self.persona) for review in decisive)

    def pulls_under_way(self) -> int:
        """Count what `limits.openPullRequests` limits.

        Returns:
            The open pull requests of any engine, plus the runs here that have yet to open theirs.
        """
        return readiness.pulls_under_way(self._view)

    def fixes_base(self, issue: Issue) -> bool:
        """Tell whether a person had an issue filed to fix a red base, which other work waits for.

        Args:
            issue: An open issue.

        Returns:
            Whether it came from the inbox entry of a red base.
        """
        return issue.number in (self._view.ask(BaseFixes()) or ())

    def next_move(self, pull: Pull) -> Move:
        """Work out what a pull request needs next.

        Args:
            pull: An open pull request.

        Returns:
            The next move, according to the last poll.
        """
        return decide(facts_in(self._view, pull)).move

    def move_key(self, pull: Pull) -> str:
        """Make a `Work.key` for a pull request's next move.

        Args:
            pull: An open pull request.

        Returns:
            A key that changes when the cause of the move does, so that each cause gets one run.
        """
        return readiness.move_key(facts_in(self._view, pull))

    def why_issue_waits(self, issue: Issue) -> str:
        """Say why an issue can't be implemented or planned yet.

        Args:
            issue: An open issue.

        Returns:
            A reason to use as `Work.held`, or `""` if there is none.
        """
        return readiness.why_issue_waits(self._view, issue, self._epics(), self._closers())

    def why_epic_waits(self, issue: Issue) -> str:
        """Say why work on an epic's sub-issues can't start yet.

        Args:
            issue: The epic.

        Returns:
            A reason to use as `Work.held`, or `""` if there is none.
        """
        return readiness.why_epic_waits(self._view, issue)

    def why_pull_rests(self, pull: Pull) -> str:
        """Say why no persona on this machine has a move to make on a pull request.

        Args:
            pull: One of this persona's own pull requests.

        Returns:
            A reason to use as `Work.held`, or `""` if there is none.
        """
        return readiness.why_pull_rests(self._view, pull, self._first_to_merge)

    def why_review_waits(self, pull: Pull) -> str:
        """Say what has to happen before this persona's review is worth having.

        Args:
            pull: An open pull request.

        Returns:
            A reason to use as `Work.held`, or `""` if there is none.
        """
        return readiness.why_review_waits(self._view, pull, self.persona)
