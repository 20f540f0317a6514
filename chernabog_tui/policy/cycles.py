"""Finds a cycle among tasks that block each other."""

from collections.abc import Collection, Hashable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

K = TypeVar("K", bound=Hashable)


def find_cycle(blockers: Mapping[K, Collection[K]]) -> list[K]:
    """Some cycle, each before what it blocks and ending where it began. Empty if there is none."""
    try:
        TopologicalSorter(blockers).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
