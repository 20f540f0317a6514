"""What the keys do to a repo. Each job runs aside, one at a time, and leaves a report."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from chernabog_tui.bundles import builtin
from chernabog_tui.config.machine import load_machine_config
from chernabog_tui.host.engine_host import nudge
from chernabog_tui.host.recipes.engagement import Switchboard
from chernabog_tui.host.recipes.recipe_service import RecipeService
from chernabog_tui.host.target import find_target
from chernabog_tui.packages.repo_recipes import ChangeReport
from chernabog_tui.ui.proposal.pane import Proposal, to_trust
from chernabog_tui.ui.recipes.pages import told
from chernabog_tui.ui.room import Room


@dataclass(frozen=True)
class Question:
    """A job that has found what it would change, and waits for a yes."""

    proposal: Proposal
    then: "Job"


@dataclass(frozen=True)
class Job:
    title: str
    work: Callable[[], Awaitable[ChangeReport | Question]]


def blocking(title: str, work: Callable[[], ChangeReport]) -> Job:
    return Job(title, partial(asyncio.to_thread, work))


def update(room: Room, shop: RecipeService, *, upgrade: bool) -> Job:
    verb = "Upgrade" if upgrade else "Update"
    run = partial(shop.update, room.store, upgrade=upgrade)

    async def preview() -> ChangeReport | Question:
        report = await run(dry_run=True)
        if not report.patch:
            return ChangeReport(["Everything is up to date.", *report.lines], report.warnings)
        effect = "Nothing is committed."
        proposal = Proposal(f"{verb} {shop.repo}?", effect, report.patch, told(report))
        return Question(proposal, Job(verb, run))

    return Job(verb, preview)


def trust(room: Room, repo: str) -> Job:
    async def fetch() -> ChangeReport | Question:
        from chernabog_tui.host import enrolment, trust  # GitHub's client is slow to import
        from chernabog_tui.host.access import open_access

        async def accept() -> ChangeReport:
            recipes = await trust.accept(room.home, room.store, offer, room.environ)
            await nudge(room.home, room.store)
            if offer.diff:
                said = f"Trusted {offer.repo}."
                enrolled = load_machine_config(room.home).enrolment(repo)
                if enrolled and enrolled.builtin:
                    said += " It runs the built-in recipes until it is enrolled for these."
                elif enrolled and (idle := enrolment.unassigned(enrolled, recipes)):
                    how = room.keymap.say("{engage} on the Recipes tab switches a recipe on.")
                    said += f" Nothing runs {', '.join(idle)} yet: {how}"
                return ChangeReport([said])
            branch = seen.project.default_branch
            return ChangeReport(
                [f"What is on {branch} is trusted. An edit counts once it is pushed there."]
            )

        async with open_access(room.home, room.environ, repo) as seen:
            offer = await trust.fetch_offer(room.home, room.store, seen.clone, seen.project)
        if offer.diff:
            return Question(to_trust(offer.repo, offer.diff), Job("Trust", accept))
        return await accept()

    return Job("Trust", fetch)


def engage(room: Room, repo: str, name: str, *, on: bool) -> Job:
    async def throw() -> ChangeReport:
        return ChangeReport(
            await Switchboard(room.home, room.environ, room.store, repo).throw(name, on=on)
        )

    return Job("Engage" if on else "Disengage", throw)


def copy_bundle(room: Room, name: str) -> Job:
    return blocking(f"Copy {name}", lambda: ChangeReport(builtin.copy(room.home, name)))


def enroll(room: Room, shop: RecipeService) -> Job:
    async def run() -> ChangeReport:
        from chernabog_tui.host.enroll import enroll

        report = await enroll(room.home, room.environ, find_target(room.home, str(shop.root)))
        await nudge(room.home, room.store)
        return report

    return Job("Enroll", run)
