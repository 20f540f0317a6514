"""Has an agent draft a skill or a chain. The agent is shown its draft's faults, and fixes them."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel, Field, field_validator

from chernabog_tui.agents.runner import open_agents
from chernabog_tui.agents.turn import Turn, Unobserved
from chernabog_tui.config.machine import DEFAULT_AGENT, load_machine_config
from chernabog_tui.engine.budget import BudgetTracker
from chernabog_tui.errors import UserError
from chernabog_tui.sandbox.environment import child_environment
from chernabog_tui.sdk.prompting import templates
from chernabog_tui.skills.definitions.chain import require_valid_chain
from chernabog_tui.skills.definitions.skill import parse_skill
from chernabog_tui.skills.library import Library
from chernabog_tui.store import Store
from chernabog_tui.store.runs import NewRun, Status

FOLDER = Path(__file__).parent


async def draft_skill(library: Library, store: Store, slug: str, description: str) -> Path:
    """Have an agent draft a skill. The status is set to `draft`, whatever the agent wrote."""
    path = library.new_skill_path(slug)
    check = partial(parse_skill, path=path)
    text = await _draft(library, store, "draft-skill", slug, description, check)
    return library.new_skill(slug, text=text)


async def draft_chain(library: Library, store: Store, name: str, description: str) -> Path:
    """Have an agent draft a chain, using only active skills."""
    path, catalog = await asyncio.to_thread(library.new_chain_path, name), library.catalog()
    if not catalog.active():
        raise UserError("There is no active skill to make a chain of. Publish one first.")

    check = partial(require_valid_chain, name=name, shown_as=path.name, catalog=catalog)
    text = await _draft(library, store, "draft-chain", name, description, check)
    return await asyncio.to_thread(library.new_chain, name, text)


@dataclass
class _Meter(Unobserved):
    totals: dict[str, float] = field(default_factory=dict)
    tokens: int = 0

    async def spent(self, handle: str, total: float) -> None:
        self.totals[handle] = total

    async def used(self, tokens: int) -> None:
        self.tokens += tokens


async def _draft(
    library: Library,
    store: Store,
    step: str,
    name: str,
    description: str,
    check: Callable[[str], object],
) -> str:
    """Ask the agent for a file that passes `check`.

    This needs no engine and no trusted recipes. Its cost counts toward the budgets as a run's does.
    """

    class File(BaseModel):
        text: str = Field(description="The whole file.")

        @field_validator("text")
        @classmethod
        def _loads(cls, text: str) -> str:
            try:
                check(text := text.replace("\r\n", "\n").strip() + "\n")
            except UserError as error:
                raise ValueError(str(error)) from None
            return text

    if not description.strip():
        raise UserError("The description is empty. Describe what the draft should do.")
    home, environ, config = library.home, library.environ, load_machine_config(library.home)
    budget = BudgetTracker(store, config, time.time, await store.settings.allowances())
    if why := await budget.why_resting(DEFAULT_AGENT):
        raise UserError(f"No agent can work now: {why}.")
    given = {"name": name, "description": description, "skills": library.catalog().active()}
    run = NewRun(repo=library.repo, recipe=step, key=name, title=name, by_hand=True)
    meter, began, status = _Meter(), time.time(), Status.SKIPPED
    try:
        with TemporaryDirectory(prefix="chernabog-") as folder:
            turn = Turn(
                step=step,
                prompt=templates.render([FOLDER], step, given),
                cwd=Path(folder),
                handle=None,
                env=child_environment(config, environ),
                read_only=True,
                max_cost=config.budget.per_run,
                max_tokens=config.budget.tokens.per_run,
            )
            async with open_agents(store, environ, home) as agents:
                answer = await agents.ask(config.agent(DEFAULT_AGENT), turn, File, meter)
        status = Status.DONE
        return answer.text
    finally:
        if meter.totals or meter.tokens:
            await _record_spend(store, run, status, meter, began)


async def _record_spend(
    store: Store, new: NewRun, status: Status, meter: _Meter, began: float
) -> None:
    """Record the cost as a finished run, in one transaction so that no engine picks the run up."""
    async with store.transaction():
        run, now = await store.runs.add(new, began), time.time()
        await store.runs.update(run.id, status=status, settled=True, ended_at=now)
        for handle, total in meter.totals.items():
            await store.sessions.charge(run.id, handle, total, now)
        if meter.tokens:
            await store.usage.add_tokens(run.id, DEFAULT_AGENT, meter.tokens, now)
