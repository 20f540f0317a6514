"""The crash sweep: a scenario, with the engine killed at each point that a clean run has."""

import argparse
import asyncio
import multiprocessing
import os
import signal
import sys
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import zip_longest

from chernabog_tui.git.runner import Git
from chernabog_tui.rehearsal.initial_repo import MAINTAINER
from chernabog_tui.text import without_markers
from tests.durability import chores, picks, real_repo, red_gate, regret
from tests.durability.launcher import Tripwire
from tests.durability.processes import chernabog, isolated, left_behind
from tests.support import epics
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
        {"run": "git switch -q -c side"},
        DONE,
    ],
    "fix-push-1": [{"run": "git switch -q - && git rm -q mended"}, {"commit": "Tidy"}, FIXED],
    "fix-gate-1": [*writes("mended"), FIXED],
    "resolve": [
        *writes(text="changed\nmore\ntheirs\n"),
        {"answer": {"status": "resolved", "summary": "Both kept."}},
    ],
    "review-2": [APPROVE],
}
LOOP = {
    "personas": PAIR,
    "issues": [issue("auto:eligible")],  # with auto:ship, re-review would merge before land could
    "config": {
        "install": "touch installed",
        "localGate": "test -f installed -a -f mended && touch built",
    },
    "ci": "true",
}
STRIDE = 20
"""Where runs overlap, a play kills at every so many points."""
NOTE_TURN = {"run": 'echo "$CHERNABOG_STEP:$CHERNABOG_ITEM" >> "$TURNS"'}


@dataclass(frozen=True)
class Outcome:
    """All that must be the same, with a crash or without."""

    endings: list
    turns: list
    requests: Counter
    events: list
    comments: list
    reviews: list
    threads: list
    pulls: list
    commits: list
    tree: list
    refs: list
    inbox: list
    processes: list

    def differences(self, clean):
        pairs = ((f.name, getattr(self, f.name), getattr(clean, f.name)) for f in fields(self))
        return [f"{name}: {_contrast(got, wanted)}" for name, got, wanted in pairs if got != wanted]

    def timeless(self):
        """Without what depends on which of two runs is quicker.

        That is their order, what `land` finds left to do, how many states the status comment goes
        through, and which turn another run's kill cuts short, to be taken again.
        """
        return replace(
            self,
            endings=sorted(each for each in self.endings if each[0] != "land"),
            turns=sorted(set(self.turns)),
            requests=Counter({r: n for r, n in self.requests.items() if "/comments/" not in r[2]}),
        )


def _contrast(got, wanted):
    more, fewer = Counter(got) - Counter(wanted), Counter(wanted) - Counter(got)
    if not (more or fewer):
        return f"{got}, not {wanted}"
    return f"has {dict(more)}, lacks {dict(fewer)}"


@dataclass(frozen=True)
class Plot:
    given: dict
    agent: dict
    person: Callable
    in_step: bool
    """Its runs come one after another, so that every play has the same points in the same order."""
    prepare: Callable = lambda world: None


async def play(name, *fatal):
    """Play a plot, restarting the engine after each kill. Returns the outcome and the points."""
    plot = PLOTS[name]
    agent = {step: _noting_turns(takes) for step, takes in plot.agent.items()}
    async with open_world(**plot.given, agent=agent, start=False) as world:
        world.stage.environ["TURNS"] = str(world.stage.folder / "turns")
        world.configure(passEnv=["TURNS"])
        _prepare_their_commit(world)
        plot.prepare(world)
        trail, unmet = world.stage.folder / "trail", set(fatal)
        engine = asyncio.create_task(_keep_engine_up(world, trail, unmet))
        person = asyncio.create_task(plot.person(world))
        done, _ = await asyncio.wait([engine, person], return_when=asyncio.FIRST_COMPLETED)
        engine.cancel()
        person.cancel()
        await asyncio.wait([engine, person])
        for task in done:
            task.result()
        missed = unmet and plot.in_step
        assert not missed, f"Never reached: {sorted(unmet)}. {await world.describe()}"
        outcome = await _outcome(world)
        return outcome if plot.in_step else outcome.timeless(), trail.read_text().splitlines()


def _noting_turns(takes):
    takes = takes if "do" in takes[0] else [{"do": takes}]
    return [take | {"do": [NOTE_TURN, *take["do"]]} for take in takes]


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
        unmet.difference_update(trail.read_text().splitlines())


async def _see_it_through(world):
    await world.until(world.inbox)
    await world.rest()
    if [entry.kind for entry in await world.inbox()] == ["merge"]:
        await epics.decide(world, 2, "approve")
        await world.rest()


async def _outcome(world):
    git, pulls = Git(world.server.bare), [pull["number"] for pull in world.pulls()]
    numbers = [each["number"] for each in world.get("issues?state=all&direction=asc")]
    return Outcome(
        endings=await world.endings(),
        turns=(world.stage.folder / "turns").read_text().split(),
        requests=Counter(
            (each.login, each.method, each.path)
            for each in world.server.requests
            # Deleting what is already gone is how the engine looks for that write.
            if each.method != "GET" and not (each.method == "DELETE" and each.status >= 400)
            if each.path != "/graphql"  # its reads are POSTs too, so `threads` shows its writes
        ),
        threads=[each for pull in world.pulls() for each in world.server.threads(pull["number"])],
        events=[
            (number, event["event"], event.get("label", {}).get("name"))
            for number in numbers
            for event in world.get(f"issues/{number}/events")
        ],
        comments=[without_markers(text) for number in numbers for text in world.comments(number)],
        reviews=[each["state"] for n in pulls for each in world.get(f"pulls/{n}/reviews")],
        pulls=[bool(pull["merged_at"]) for pull in world.pulls()],
        commits=sorted(git("log", "--format=%s", "main", "--glob=refs/pull").splitlines()),
        # A submodule's commit is made anew for each play.
        tree=[line for line in git("ls-tree", "-r", "main").split("\n") if " commit " not in line],
        refs=world.refs("refs/heads") + world.refs("refs/chernabog"),
        inbox=[entry.title for entry in await world.inbox()],
        processes=[*await left_behind(world.stage.folder), *await world.store.processes.all()],
    )


PLOTS = {
    "loop": Plot(LOOP, TURNS, _see_it_through, in_step=True),
    "epic": Plot(epics.GIVEN, epics.AGENT, epics.see_it_through, in_step=False),
    "chores": Plot(chores.GIVEN, chores.AGENT, chores.see_it_through, True, chores.prepare),
    "picks": Plot(picks.GIVEN, picks.AGENT, picks.see_it_through, True, picks.prepare),
    "regret": Plot(regret.GIVEN, regret.AGENT, regret.see_it_through, True),
    "red-gate": Plot(red_gate.GIVEN, red_gate.AGENT, red_gate.see_it_through, True),
    "real-repo": Plot(
        real_repo.GIVEN, real_repo.AGENT, real_repo.see_it_through, True, real_repo.prepare
    ),
}


async def clean_run(name):
    clean, points = await play(name)
    if name == "loop":
        assert (clean.endings, clean.turns) == (ENDINGS, [f"{s}:issue-1" for s in TURNS]), clean
    if name == "chores":
        assert clean.endings == [("triage", "done"), ("chore", "done")], clean
    else:
        assert set(clean.pulls) == {True}, clean
    assert (clean.refs, clean.inbox, clean.processes) == (["refs/heads/main"], [], []), clean
    return clean, points


def by_run(points):
    """Those of one recipe on one item together."""
    groups = defaultdict(list)
    for point in points:
        groups[point.partition(":")[0]].append(point)
    return list(groups.values())


def _try(name, clean, fatal):
    """The faults of one play, and the points that it never came to."""
    try:
        outcome, passed = asyncio.run(play(name, *fatal))
    except AssertionError as error:
        return [f"{error}\n{traceback.format_exc(limit=-3)}"], set()
    return outcome.differences(clean), set(fatal) - set(passed)


def _plays(points, options):
    if options.alone:
        return [[point] for point in points]
    if PLOTS[options.plot].in_step:
        return [list(filter(None, row)) for row in zip_longest(*by_run(points))]
    return [points[first::STRIDE] for first in range(min(STRIDE, len(points)))]


def main():
    parser = argparse.ArgumentParser(prog="scripts/crash-sweep", description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="only the points that have this text")
    parser.add_argument("--plot", choices=PLOTS, default="loop", help="the scenario to play")
    parser.add_argument("--list", action="store_true", help="print the points, and stop")
    parser.add_argument("--alone", action="store_true", help="one kill a play")
    parser.add_argument("--plays", type=int, help="stop after this many plays")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="plays at once")
    options, began = parser.parse_args(), time.monotonic()
    clean, points = asyncio.run(clean_run(options.plot))
    if not (points := [point for point in points if options.only in point]):
        sys.exit(f"No point has `{options.only}` in its name. `--list` prints them.")
    if options.list:
        print(*points, sep="\n")
        return
    plays, hit, failed = _plays(points, options)[: options.plays], 0, 0
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        results = pool.map(partial(_try, options.plot, clean), plays)
        for fatal, (faults, unmet) in zip(plays, results, strict=True):
            mark = "FAIL" if faults else "ok  "
            lines = [f"{'--  ' if point in unmet else mark} {point}" for point in fatal]
            print(*lines, *(f"       {fault}" for fault in faults), sep="\n", flush=True)
            hit, failed = hit + len(fatal) - len(unmet), failed + bool(faults)
    took = time.monotonic() - began
    print(f"{hit} of {len(points)} points in {len(plays)} plays, {failed} failed, in {took:.0f} s")
    sys.exit(bool(failed))


if __name__ == "__main__":
    with isolated():
        main()
