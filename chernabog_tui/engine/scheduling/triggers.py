"""Asks a repo's triggers for work, and finds what holds it back."""

from dataclasses import dataclass, field, replace

from chernabog_tui.config import switch
from chernabog_tui.engine import agent_checks
from chernabog_tui.engine.flow import Recipes, Subject, View, Work
from chernabog_tui.engine.repo_runtime import Station
from chernabog_tui.engine.runs.claim import TAKEOVER, Lease
from chernabog_tui.engine.scheduling import scheduled_work
from chernabog_tui.engine.scheduling.admission import Candidate, is_finished
from chernabog_tui.errors import UserError, describe
from chernabog_tui.github.model import Issue
from chernabog_tui.store.runs import Status

DISENGAGED = "disengaged"
UNFULFILLED = (Status.CANCELLED, Status.SUPERSEDED, Status.LOST)
"""Endings that leave nothing in the inbox. A pull request shows as stalled after one."""


@dataclass
class Findings:
    candidates: list[Candidate] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def ask_triggers(view: View, recipes: Recipes) -> Findings:
    """One trigger's fault doesn't stop the others."""
    found = Findings()
    for persona, names in view.enrolment.personas.items():
        for name in names:
            if name not in recipes.flows:
                found.problems.append(
                    f"`{name}` is not among the trusted recipes. Push it and run "
                    "`chernabog trust`, or take it off with `chernabog enroll`."
                )
                continue
            try:
                trigger = recipes.flows[name].trigger
                work = trigger(view, persona) if trigger else ()
            except UserError as error:
                found.problems.append(str(error))
            except Exception as error:
                found.problems.append(f"The trigger of `{name}` raised {describe(error)}.")
            else:
                found.candidates += (Candidate(name, persona, each, each.held) for each in work)
    return found


async def called(station: Station, view: View, recipes: Recipes) -> list[Candidate]:
    """What schedules and webhooks call for, each as the first persona that runs its recipe."""
    personas = reversed(view.enrolment.personas.items())
    runners = {name: login for login, names in personas for name in names if name in recipes.flows}
    return [
        Candidate(name, login, work, work.held)
        for name, login in runners.items()
        for work in await scheduled_work.called_for(
            station.shared, station.name, recipes.flows[name], view.runs
        )
    ]


def abandoned(station: Station, view: View) -> list[Candidate]:
    """Issues whose holder let its lease lapse. No trigger finds them: their label is gone.

    One that has its pull request needs none of this, as that has a next move.
    """
    pulls = view.facts.open_pulls
    candidates, moving = [], {station.shared.policy.work_for(pull).claim for pull in pulls}
    for claim, message in view.facts.claims.items():
        lease = Lease.read(message)
        if lease is None or lease.home == station.shared.home_id or claim in moving:
            continue
        issue, persona = view.facts.items.get(lease.item or 0), station.persona_for(lease.recipe)
        if isinstance(issue, Issue) and issue.is_open and persona:
            if lease.recipe not in view.enrolment.personas[persona]:
                continue
            held = station.shared.policy.objection(view.config, issue)
            work = Work(lease.key, issue, held, claim=claim, stamp=TAKEOVER + lease.nonce)
            candidates.append(Candidate(lease.recipe, persona, work, held))
    return candidates


async def weigh(
    station: Station, view: View, recipes: Recipes, found: Findings, held: str
) -> Findings:
    """Drop the work that is done or in hand, and give the rest a reason if they can't start."""
    weighed = Findings(problems=list(found.problems))
    holds, no_review = {}, {}
    for name in {candidate.recipe for candidate in found.candidates}:
        try:
            holds[name] = await _why_recipe_waits(station, recipes, name) or held
            no_review[name] = _why_unreviewable(station, view, recipes, name)
        except UserError as error:
            weighed.problems.append(str(error))
            holds[name] = "stopped by a problem"
    in_hand = claims_in_hand(station, view)
    for candidate in found.candidates:
        work, recipe = candidate.work, candidate.recipe
        attempts = await station.shared.store.runs.attempts(station.name, recipe, work.key)
        if work.claim in in_hand or any(not run.settled for run in attempts):
            continue
        if not is_finished(work, attempts):
            why = holds[recipe] if holds[recipe] == DISENGAGED else ""
            why = why or _claimed_elsewhere(station, view, work) or work.held or holds[recipe]
            if not (why or work.finishing):
                why = no_review[recipe]
            weighed.candidates.append(replace(candidate, held=why))
        elif attempts[-1].status in UNFULFILLED and not work.finishing:
            why = f"{attempts[-1].status}; queue it again"
            weighed.candidates.append(replace(candidate, held=why))
    return weighed


def claims_in_hand(station: Station, view: View) -> set[str]:
    """Those that a run of ours has, or had too lately for the facts to show what it did."""
    live = station.shared.live
    busy = {
        run.claim
        for run in view.runs
        if run.claim and (run.id not in live or live[run.id].occupies_item)
    }
    return busy | {name for name, at in station.released_at.items() if at >= view.facts.polled_at}


async def why_switched_off(station: Station, recipe: str) -> str:
    shared = station.shared
    if switch.switch_name(station.name, recipe) not in switch.engaged(shared.home):
        return DISENGAGED
    return "paused" if await shared.store.settings.paused() else ""


async def _why_recipe_waits(station: Station, recipes: Recipes, name: str) -> str:
    shared = station.shared
    if why := await why_switched_off(station, name):
        return why
    if mismatches := agent_checks.mismatches(shared.config, recipes, name):
        return mismatches[0]
    if not recipes.flow(name).needs_agent:
        return ""
    for agent in sorted(recipes.config.flow(name).agents):
        shared.require_agent(agent)
        if why := await shared.budget.why_resting(agent):
            return why
    return ""


def _why_unreviewable(station: Station, view: View, recipes: Recipes, name: str) -> str:
    """No author is paid for a change that the reviewer here couldn't read."""
    engaged = switch.engaged(station.shared.home)
    running = (
        each
        for names in view.enrolment.personas.values()
        for each in names
        if each in recipes.flows and switch.switch_name(station.name, each) in engaged
    )
    return agent_checks.unreviewable(station.shared.config, recipes, name, running)


def holder_of(station: Station, view: View, claim: str | None) -> str:
    """Who holds a claim from another home, if anyone does."""
    lease = Lease.read(view.facts.claims.get(claim or "", ""))
    shared = station.shared
    return lease.holder if lease and lease.binds(shared.home_id, shared.clock()) else ""


def _claimed_elsewhere(station: Station, view: View, work: Work[Subject]) -> str:
    holder = holder_of(station, view, work.claim)
    return holder and f"claimed by {holder}"
