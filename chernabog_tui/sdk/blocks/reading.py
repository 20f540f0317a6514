"""A run's pull request as it is this moment, and not as the last poll saw it."""

from chernabog_tui.engine.run import LiveRun
from chernabog_tui.errors import UserError
from chernabog_tui.github.facts import Details, read_details
from chernabog_tui.github.model import Pull
from chernabog_tui.github.repository import tolerating
from chernabog_tui.policy import branches
from chernabog_tui.policy.memory import Memory
from chernabog_tui.policy.moves import Standing, standing_of


def pull_of(run: LiveRun) -> Pull:
    if not isinstance(run.subject, Pull):
        raise UserError(f"`{run.record.recipe}` works on a pull request, and this run has none.")
    return run.subject


async def read_facts(run: LiveRun, number: int) -> tuple[Pull, Details, Memory]:
    github = (await run.github()).afresh()
    pull = await github.pull(number)
    return pull, await read_details(github, pull), Memory(await run.recall(number))


async def read_standing(run: LiveRun) -> tuple[Pull, Standing]:
    pull, details, known = await read_facts(run, pull_of(run).number)
    issue = None
    if number := branches.issue_of(pull):
        with tolerating(404, 410):
            issue = await (await run.github()).issue(number)
    return pull, standing_of(pull, details, known, run.config, issue)
