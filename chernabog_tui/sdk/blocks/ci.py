"""Getting a pull request through CI."""

from collections.abc import Collection
from itertools import count

from chernabog_tui.engine import wait
from chernabog_tui.engine.ending import Done, HandOver, Superseded
from chernabog_tui.engine.flow import Subject
from chernabog_tui.engine.journal import Step
from chernabog_tui.engine.run import LiveRun
from chernabog_tui.engine.write import write
from chernabog_tui.github.checks import Attempt, Check
from chernabog_tui.github.model import Pull
from chernabog_tui.github.repository import Repository, tolerating
from chernabog_tui.policy import memory
from chernabog_tui.policy.ci import Ci, judge
from chernabog_tui.sdk.blocks.ci_fix import Result, failure_logs, fix_ci
from chernabog_tui.sdk.blocks.visit import push_what_a_person_left
from chernabog_tui.sdk.run import Run
from chernabog_tui.sdk.session import Session
from chernabog_tui.store.board import CheckState
from chernabog_tui.text import plural


async def wait_for_ci(
    run: Run[Subject], pull: Pull, *, fixer: Session | None = None, id: str = "ci"
) -> None:
    """Wait for green as `<id>-<n>`. Red goes to the session as `fix-<id>-<n>` and `push-<id>-<n>`.

    A conflict ends the run as done, and leaves the pull request to the recipe that resolves it.
    """
    live = run._live
    with live.journal.block(id):
        for n in count(1):
            result = await _watch(live, f"{id}-{n}", pull)
            if rerun := await _rerun_failed(live, result):
                result = await _watch(live, f"{id}-{n}-again", pull, replaced=rerun)
            if not result.failed:
                if fixer and await push_what_a_person_left(run, fixer, f"{id}-{n}", result.head):
                    continue
                return
            if result.red_on_base:
                raise HandOver(f"CI is red on {pull.base} too: {result.summary}.", result.log)
            if fixer is None or n > live.config.limits.ci_rounds:
                after = f"after {plural(n - 1, 'round')} of fixes"
                raise HandOver(f"CI is red {after}: {result.summary}.", result.log)
            await fix_ci(run, pull, fixer, result, f"{id}-{n}")


async def _watch(run: LiveRun, name: str, pull: Pull, replaced: Collection[int] = ()) -> Result:
    limits = run.config.limits
    last: tuple[float, object] = (0, None)

    def is_news(grace_is_over: bool) -> bool:
        """The tick has just read what a look would. If it couldn't, there may be news."""
        nonlocal last
        facts = run.station.view and run.station.view.facts
        if not facts or pull.number not in facts.details:
            return True
        seen = facts.items[pull.number], facts.details[pull.number], grace_is_over
        before, last = last, (facts.polled_at, seen)
        return before[0] == facts.polled_at or before[1] != seen

    async def probe(step: Step) -> Result | None:
        github, head = await run.github(), run.record.head_sha or pull.head
        grace_is_over = run.shared.clock() >= step.started_at + limits.no_ci_grace
        if not is_news(grace_is_over):
            return None
        now = await github.pull(pull.number)
        if not now.is_open:
            raise Superseded(f"#{now.number} was {'merged' if now.merged else 'closed'}.")
        # A pull request shows a push a little late. Its branch shows it at once.
        if now.head != head and await github.branch_head(now.branch) != head:
            return Result(head, f"Someone else pushed to #{now.number}.", overtaken="push")
        if now.head == head and now.conflicts:
            return Result(head, f"#{now.number} conflicts with {now.base}.", overtaken="conflict")
        verdict = judge(await github.checks(head), (await github.rules(now.base)).checks, replaced)
        await run.report(verdict.summary)
        step.summary = verdict.summary
        match verdict.state:
            case Ci.GREEN:
                return Result(head, verdict.summary)
            case Ci.RED:
                step.red, step.output = True, await failure_logs(github, verdict.failed)
                inherited = await _red_on_base(github, now.base, verdict.failed)
                return Result(head, verdict.summary, verdict.failed, step.output, inherited)
            case Ci.SILENT if grace_is_over:
                await run.remember(pull.number, memory.NO_CI, head)
                step.summary = "no CI"
                return Result(head, step.summary)
            case Ci.UNREADABLE if grace_is_over:
                raise HandOver(verdict.summary)
        return None

    result = await wait.wait(run, name, probe, Result, limits.ci_timeout)
    if result.overtaken:
        raise (Done if result.overtaken == "conflict" else Superseded)(result.summary)
    return result


async def _rerun_failed(run: LiveRun, result: Result) -> list[int]:
    """Give failed jobs one more go, in case they are flaky. The ids of those that get it."""
    jobs = [check for check in result.failed if check.is_job]
    attempts = dict.fromkeys(job.attempt for job in jobs if job.attempt)
    accepted = [attempt for attempt in attempts if await _rerun(run, result.head, attempt)]
    return [job.id for job in jobs if job.attempt in accepted]


async def _rerun(run: LiveRun, head: str, attempt: Attempt) -> bool:
    """Follow an attempt with the next. False if GitHub won't."""

    async def send(step: Step) -> bool:
        with tolerating(403, 404, 409, 422):
            await (await run.github()).rerun_failed_jobs(attempt)
            return True
        # GitHub also refuses when the next attempt is already under way.
        return bool(await find(step))

    async def find(_: Step) -> bool | None:
        checks = (await (await run.github()).checks(head)).results
        latest = [check.attempt for check in checks if check.attempt]
        return any(now.run == attempt.run and now.number > attempt.number for now in latest) or None

    with run.journal.scope("rerun", nested=True):
        return await write(run, f"{attempt.run}-{attempt.number}", send, find, bool)


async def _red_on_base(github: Repository, base: str, failed: Collection[Check]) -> bool:
    with tolerating(404):  # the layer below has just merged
        on_base = (await github.checks(await github.branch_head(base))).results
        red = {check.name for check in on_base if check.state is CheckState.FAILED}
        return all(check.name in red for check in failed)
    return False
