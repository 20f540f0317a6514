"""Putting Chernabog on a repo."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chernabog_tui.cli.support.options import JsonOption, RepoOption
from chernabog_tui.cli.support.terminal import (
    can_ask,
    in_store,
    on_a_terminal,
    run_async,
    say,
    say_json,
    say_patch,
    say_table,
    split_list,
)
from chernabog_tui.config.home import Home
from chernabog_tui.config.repo import FOLDER
from chernabog_tui.errors import UserError
from chernabog_tui.git.checkout import find_checkout
from chernabog_tui.host.engine_host import nudge
from chernabog_tui.host.target import find_target
from chernabog_tui.store import Store

# The GitHub client and the SDK are slow to import, and help and completion need neither.
if TYPE_CHECKING:
    from chernabog_tui.engine.flow import Recipes

TITLE = "Set up"
app = typer.Typer(rich_markup_mode=None)


@app.command()
def init(
    recipes: Annotated[
        str | None, typer.Option(metavar="A,B", help="The recipes to copy, or `all`.")
    ] = None,
) -> None:
    """Write .chernabog/ in this clone, with copies of the built-in recipes. Overwrites nothing."""
    from chernabog_tui.cli.support.recipe_helpers import choose_recipes, tell, workshop_for

    checkout, shop = find_checkout(Path.cwd()), workshop_for(None)
    tell(shop.init(choose_recipes(shop, "all") if recipes is None else shop.recipes_named(recipes)))
    if not shop.shelf().names():
        say("There are no flows, so the repo is not enrolled. Try `chernabog init --recipes all`.")
        return
    steps = f"commit and push {FOLDER}/ to the default branch, then run `chernabog trust`"
    if checkout.repo and can_ask() and typer.confirm("Enroll it on this machine?", default=True):
        enroll()
    else:
        say(f"Next, {steps} and `chernabog enroll`.")


@app.command()
def trust(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Trust it without being asked.")] = False,
    repo: RepoOption = None,
) -> None:
    """Show what changed in .chernabog/ on the default branch, and let it run on this machine."""
    from chernabog_tui.host import enrolment
    from chernabog_tui.host import trust as trusting
    from chernabog_tui.host.access import open_access

    home = Home.locate()
    target = find_target(home, repo)
    name = target.require_github()

    async def fetch(store: Store) -> trusting.Offer:
        async with open_access(home, os.environ, name) as seen:
            return await trusting.fetch_offer(home, store, seen.clone, seen.project)

    async def accept(store: Store) -> "Recipes":
        recipes = await trusting.accept(home, store, offer, os.environ)
        await nudge(home, store)
        return recipes

    offer = in_store(fetch)
    if offer.diff and not yes and on_a_terminal():
        from chernabog_tui.ui.shell.trust_app import ask_trust

        if not ask_trust(home, offer.repo, offer.diff):
            raise UserError("Nothing was trusted.")
    elif offer.diff:
        say_patch(offer.diff)
        if not yes:
            raise UserError("Nothing was trusted. If the change above is right, pass `--yes`.")
    recipes = in_store(accept)
    flows = ", ".join(recipes.flows) or "no flows"
    say(f"{'Trusted' if offer.diff else 'Already trusted:'} {offer.repo} ({flows}).")
    if target.enrolment and target.enrolment.builtin:
        say("It still runs the built-in recipes. `chernabog enroll` switches it to these.")
    elif target.enrolment:
        enrolled = {name for names in target.enrolment.personas.values() for name in names}
        if idle := enrolment.unassigned(target.enrolment, recipes):
            say(f"No persona runs {', '.join(idle)} yet. `chernabog enroll` gives it to the first.")
        if gone := sorted(enrolled - recipes.flows.keys()):
            say(f"There is no {', '.join(gone)} any more. `chernabog enroll` takes it off.")
    else:
        say("Next, run `chernabog enroll`.")


@app.command()
def enroll(
    persona: Annotated[
        str, typer.Option(metavar="A,B", help="The logins to act as. Yours, if none is given.")
    ] = "",
    flows: Annotated[str | None, typer.Option(metavar="A,B", help="The flows they run.")] = None,
    defaults: Annotated[
        bool, typer.Option("--defaults", help="They run every flow that has a trigger.")
    ] = False,
    builtin: Annotated[
        bool, typer.Option("--builtin", help="Run the built-in recipes. Nothing need be committed.")
    ] = False,
    repo: RepoOption = None,
) -> None:
    """Have this machine run the repo's flows: record it, create the labels, engage the flows."""
    from chernabog_tui.host import enroll as use_case

    async def confirm(question: str) -> bool:
        return typer.confirm(question, default=True)

    if flows is not None and defaults:
        raise typer.BadParameter("Give --flows or --defaults, not both.")
    home = Home.locate()
    enrolling = use_case.enroll(
        home,
        os.environ,
        find_target(home, repo),
        logins=split_list(persona),
        flows=None if flows is None else split_list(flows),
        builtin=builtin,
        confirm=confirm if can_ask() else None,
        progress=say,
    )
    say("\n".join(run_async(enrolling).lines))


@app.command()
def unenroll(repo: RepoOption = None) -> None:
    """Stop running the repo's flows here. Runs in flight finish, and nothing is deleted."""
    from chernabog_tui.host import enrolment

    home = Home.locate()
    target = find_target(home, repo)
    name = target.name if target.enrolment else target.require_github()
    enrolment.unenroll(home, name)
    in_store(lambda store: store.snapshots.remove_repo(name))
    say(f"Unenrolled {name}. Its labels, branches and history are as they were.")


@app.command()
def labels(repo: RepoOption = None) -> None:
    """Create any of the labels that the repo lacks, and list them."""
    from chernabog_tui.host.access import open_access
    from chernabog_tui.host.enroll import config_of, trusted_recipes
    from chernabog_tui.host.recipes.loader import load_built_in
    from chernabog_tui.sdk.support.labels import catalogue, create_labels

    home = Home.locate()
    target = find_target(home, repo)

    async def create() -> None:
        if target.enrolment and target.enrolment.builtin:
            names = load_built_in(home.repo_config(target.name), home, os.environ).config.labels
        else:
            names = config_of(target, await trusted_recipes(home, os.environ, target)).labels
        async with open_access(home, os.environ, target.require_github()) as seen:
            created = await create_labels(seen.github, names)
        say_table(
            (
                ("created" if e.name in created else "exists", e.name, e.description)
                for e in catalogue(names)
            ),
            indent="",
        )

    run_async(create())


@app.command()
def doctor(repo: RepoOption = None, as_json: JsonOption = False) -> None:
    """Check the config, agents, tokens, trust, labels and branch rules."""
    from chernabog_tui.host import doctor as examination

    home = Home.locate()
    try:
        target = find_target(home, repo)
        wrong_host = target.wrong_host
        name = target.name if target.on_github and not wrong_host else None
    except UserError:  # outside a repo, or with a broken config, which the report will show
        name, wrong_host = None, ""
    findings = run_async(examination.examine(home, os.environ, name))
    if wrong_host:
        findings.append(examination.DoctorFinding("origin", examination.Health.PROBLEM, wrong_host))
    if as_json:
        say_json([asdict(finding) for finding in findings])
    else:
        marks = {"ok": "✓", "warning": "!", "problem": "✗"}
        say_table(((marks[f.health], f.check, f.message) for f in findings), indent="")
    if any(finding.health is examination.Health.PROBLEM for finding in findings):
        raise typer.Exit(1)
