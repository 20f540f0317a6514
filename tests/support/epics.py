"""A spec that becomes five tasks, three of them a stack, and the person who sees it through."""

from chernabog_tui.git.runner import Git
from chernabog_tui.store.commands import Decide
from tests.support.world import APPROVE, AUTHOR, DONE, issue, writes

PERSONAS = {"author": [*AUTHOR, "plan", "epic"], "reviewer": ["review", "re-review"]}
TESTS = 'for test in *.test; do sh "$test" || exit 1; done'


def task(key, *blockers, **more):
    return {"key": key, "title": f"Add {key}", "body": "Do.", "blockedBy": list(blockers), **more}


def plans(*tasks):
    """An agent's action that answers with a plan."""
    return {"answer": {"status": "plan", "summary": "In small steps.", "tasks": list(tasks)}}


def _builds(number, script):
    return {"issue": number, "do": [{"run": script}, {"commit": f"Build {number}"}, DONE]}


STACK = (task("store"), task("api", "store"), task("page", "api"))
# The second layer rewrites a line of the first and deletes one of its files. After a squash, a
# plain merge would conflict on the one and bring back the other.
AGENT = {
    "draft-plan-1": [plans(*STACK)],
    "draft-plan-2": [plans(*STACK, task("docs"), task("logs"))],
    "implement": [
        _builds(2, "echo store >calls; echo x >stub; echo 'test -s calls' >store.test"),
        _builds(3, "echo store api >calls; rm stub; echo '! test -e stub' >api.test"),
        _builds(4, "echo store api page >calls; echo 'grep -q page calls' >page.test"),
        _builds(5, "echo true >docs.test"),
        _builds(6, "echo true >logs.test"),
    ],
    "review-*": [APPROVE],
    "consider-review-1": [{"answer": {"status": "address", "reasons": "Fair."}}],
    "address-review-1": [*writes("schema", "asked for\n"), DONE],
}
OWN_FILES = {
    2: {"calls", "stub", "store.test", "schema"},
    3: {"calls", "stub", "api.test"},
    4: {"calls", "page.test"},
    5: {"docs.test"},
    6: {"logs.test"},
}
GIVEN = {
    "personas": PERSONAS,
    "issues": [issue("auto:plan", "Show the data")],
    "files": {"start.test": "true\n"},
    "ci": TESTS,
    "config": {
        "limits": {"atOnce": 1}
    },  # so that the pull requests have the same numbers each time
}


def pull_for(world, number):
    return next(p for p in world.pulls() if p["head"]["ref"] == f"auto/issue-{number}")


def files_of(world, number):
    return {
        each["filename"] for each in world.get(f"pulls/{pull_for(world, number)['number']}/files")
    }


def refuse_force_pushes(world):
    for setting in ("receive.denyNonFastForwards", "core.logAllRefUpdates"):
        Git(world.server.bare)("config", setting, "true")


async def entry_for(world, item):
    async def find():
        return next((entry for entry in await world.inbox() if entry.item == item), None)

    return await world.until(find)


async def decide(world, item, decision, message=""):
    """Not by its reply: an engine that is killed while deciding answers that it is decided."""
    entry = await entry_for(world, item)
    await world.ask(Decide(entry=entry.id, decision=decision, message=message))
    assert (await world.store.inbox.get(entry.id)).decision == decision


async def _has_pull(world, number):
    return any(run.pull for run in await world.store.runs.on_claim(world.repo, f"issue-{number}"))


async def see_it_through(world):
    world.patience = 600  # one wait spans many runs
    refuse_force_pushes(world)
    await decide(world, 1, "reject", "Add docs and logs.")
    await decide(world, 1, "approve")
    for number in OWN_FILES:
        await world.until(lambda number=number: _has_pull(world, number))
    await world.rest()
    bottom, middle, top = (pull_for(world, number) for number in (2, 3, 4))
    bases = [pull["base"]["ref"] for pull in (bottom, middle, top)]
    assert bases == ["main", "auto/issue-2", "auto/issue-3"]
    waiting = {entry.item for entry in await world.inbox()}
    assert not waiting & {middle["number"], top["number"]}

    reviews = f"pulls/{bottom['number']}/reviews"
    world.post(reviews, event="REQUEST_CHANGES", body="Add a schema.")
    await world.tick()
    await world.rest()
    assert world.file("schema", "auto/issue-4")
    world.post(reviews, event="APPROVE")

    for number in OWN_FILES:
        pull = pull_for(world, number)["number"]
        await entry_for(world, pull)
        await world.rest()
        for still_open in range(number, 7):
            assert files_of(world, still_open) == OWN_FILES[still_open]
        await decide(world, pull, "approve")
    await world.rest()
