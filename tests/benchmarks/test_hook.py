"""What a hook adds to every turn of a session."""

import resource
import subprocess
import sys
from statistics import median

import pytest

from chernabog_tui.config import switch

pytestmark = pytest.mark.benchmark

HOOK = ["chernabog", "hook", "Stop"]


def cpu_ms(argv):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(argv, stdin=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def test_with_nothing_engaged_a_hook_costs_little_more_than_starting_python(home, figure):
    switch.set_engaged(home, [], on=True)
    pairs = [(cpu_ms(HOOK), cpu_ms([sys.executable, "-c", "pass"])) for _ in range(15)]
    hook, python = map(median, zip(*pairs, strict=True))
    figure("`hook Stop` with nothing engaged", hook, "ms of CPU")
    figure("The same, against `python -c pass`", hook / python, "times", under=3)

    switch.set_engaged(home, ["ambient-sync"], on=True)
    figure("`hook Stop` with ambient-sync", median(cpu_ms(HOOK) for _ in range(5)), "ms of CPU")
