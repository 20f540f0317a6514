"""The crash sweep: the review loop, with the engine killed at each point that a clean run has."""

import argparse
import asyncio
import multiprocessing
import os
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, fields
from functools import partial
from itertools import groupby, zip_longest

from chernabog_tui.rehearsal.start import MAINTAINER
from chernabog_tui.text import without_markers
from chernabog_tui.worktrees.git import Git
from tests.durability.launcher import Tripwire
from tests.durability.processes import chernabog, isolated, left_behind
from tests.support.world import APPROVE, DONE, FIXED, PAIR, issue, open_world, writes

RECIPES = ("implement", "review", "address-review", "resolve-conflicts", "re-review", "land")
ENDINGS = [(recipe, "done") for recipe in RECIPES]
FINDING = {"path": "file-1.txt", "line": 1, "body": "Say more."}
TURNS = {
    "implement": [*writes(), DONE],
    "fix-local-gate-1": [*writes("mended"), FIXED],
    "review-1": [
        {"answer": {"verdict": "request-changes", "summary": "Short.", "comments": [FINDING]}}
    ],
    "consider-review-1": [{"answer": {"status": "address", "reasons": "Fair."}}],
    "address-review-1": [
        {"run": 'git -C "$HOME/theirs" push'},  # so the base moves at the same point every time
        *writes(text="changed\nmore\n"),
        DONE,
    ],
    "resolve": [
        *writes(text="changed\nmore\ntheirs\n"),
        {"answer": {"status": "resolved", "summary": "Both kept."}},
    ],
    "review-2": [APPROVE],
}
NOTE_TURN = {"run": 'echo "$CHERNABOG_STEP" >> "$HOME/turns"'}


@dataclass(frozen=True)
class Outcome:
    """All that must be the same, with a crash or without."""

    endings: list
    turns: list
    requests: Counter
    events: list
    comments: list
    reviews: list
    pulls: list
    commits: list
    tree: str
    refs: list
    inbox: list
    processes: list

    def differences(self, clean):
        pairs = ((f.name, getattr(self, f.name), getattr(clean, f.name)) for f in fields(self))
        return [f"{name}: {got}, not {wanted}" for name, got, wanted in pairs if got != wanted]


async def play(*fatal):
    """Play the loop, restarting the engine after each kill. Returns the outcome and the points."""
    async with open_world(
        personas=PAIR,
        issues=[issue("auto:eligible")],  # with auto:ship, re-review would merge before land could
        config={"localGate": "test -f mended"},
        ci="true",
        agent={step: [NOTE_TURN, *actions] for step, actions in TURNS.items()},
        start=False,
    ) as world:
        _prepare_their_commit(world)
        trail, unmet = world.stage.folder / "trail", set(fatal)
        engine = asyncio.create_task(_keep_engine_up(world, trail, unmet))
        person = asyncio.create_task(_see_it_through(world))
        done, _ = await asyncio.wait([engine, person], return_when=asyncio.FIRST_COMPLETED)
        engine.cancel()
        person.cancel()
        await asyncio.wait([engine, person])
        for task in done:
            task.result()
        assert not unmet, f"Never reached: {sorted(unmet)}. {await world.describe()}"
        return await _outcome(world), trail.read_text().splitlines()


def _prepare_their_commit(world):
    theirs = world.stage.folder / "theirs"
    Git(theirs.parent)("clone", "--quiet", world.server.push_url("maintainer"), str(theirs))
    (theirs / "file-1.txt").write_text("theirs\n")
    Git(theirs)("add", "--all")
    Git(theirs)("commit", "--quiet", "-m", "Move the base", env=MAINTAINER.env)


async def _keep_engine_up(world, trail, unmet):
    while True:
        async with chernabog(world, "daemon", tripwire=Tripwire(trail, unmet)) as engine:
            assert await engine.ended() == -signal.SIGKILL, engine.output
        unmet.remove(trail.read_text().splitlines()[-1])


async def _see_it_through(world):
    await world.until(world.inbox)
    await world.rest()
    if [entry.kind for entry in await world.inbox()] == ["merge"]:
        await world.decide("approve")
        await world.rest()


async def _outcome(world):
    git, numbers = Git(world.server.bare), [1, *(pull["number"] for pull in world.pulls())]
    return Outcome(
        endings=await world.endings(),
        turns=(world.stage.folder / "turns").read_text().split(),
        requests=Counter(
            (each.login, each.method, each.path)
            for each in world.server.requests
            # Deleting what is already gone is how the engine looks for that write.
            if each.method != "GET" and not (each.method == "DELETE" and each.status >= 400)
        ),
        events=[
            (number, event["event"], event.get("label", {}).get("name"))
            for number in numbers
            for event in world.get(f"issues/{number}/events")
        ],
        comments=[without_markers(text) for number in numbers for text in world.comments(number)],
        reviews=[each["state"] for n in numbers[1:] for each in world.get(f"pulls/{n}/reviews")],
        pulls=[bool(pull["merged_at"]) for pull in world.pulls()],
        commits=sorted(git("log", "--format=%s", "main", "--glob=refs/pull").splitlines()),
        tree=git("rev-parse", "main^{tree}"),
        refs=world.refs("refs/heads") + world.refs("refs/chernabog"),
        inbox=[entry.title for entry in await world.inbox()],
        processes=[*await left_behind(world.stage.folder), *await world.store.processes.all()],
    )


async def clean_run():
    clean, points = await play()
    assert (clean.endings, clean.turns, clean.pulls) == (ENDINGS, list(TURNS), [True]), clean
    assert (clean.refs, clean.inbox, clean.processes) == (["refs/heads/main"], [], []), clean
    return clean, points


def by_recipe(points):
    return [list(group) for _, group in groupby(points, lambda point: point.partition(":")[0])]


def _faults(clean, fatal):
    try:
        outcome, _ = asyncio.run(play(*fatal))
    except AssertionError as error:
        return [str(error)]
    return outcome.differences(clean)


def main():
    parser = argparse.ArgumentParser(prog="scripts/crash-sweep", description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="only the points that have this text")
    parser.add_argument("--list", action="store_true", help="print the points, and stop")
    parser.add_argument("--alone", action="store_true", help="one kill a play, not one a recipe")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="plays at once")
    options, began = parser.parse_args(), time.monotonic()
    clean, points = asyncio.run(clean_run())
    if not (points := [point for point in points if options.only in point]):
        sys.exit(f"No point has `{options.only}` in its name. `--list` prints them.")
    if options.list:
        print(*points, sep="\n")
        return
    rows = zip(points) if options.alone else zip_longest(*by_recipe(points))
    plays, failed = [list(filter(None, row)) for row in rows], 0
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        for fatal, faults in zip(plays, pool.map(partial(_faults, clean), plays), strict=True):
            lines = [f"{'FAIL' if faults else 'ok  '} {point}" for point in fatal]
            print(*lines, *(f"       {fault}" for fault in faults), sep="\n", flush=True)
            failed += bool(faults)
    took = time.monotonic() - began
    print(f"{len(points)} points in {len(plays)} plays, {failed} failed, in {took:.0f} s")
    sys.exit(bool(failed))


if __name__ == "__main__":
    with isolated():
        main()
