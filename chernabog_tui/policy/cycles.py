"""Finds a cycle among tasks that block each other."""

from collections.abc import Collection, Hashable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

K = TypeVar("K", bound=Hashable)


def find_cycle(blockers: Mapping[K, Collection[K]]) -> list[K]:
    """One cycle, or an empty list if there is none.

    Each task comes before the task that it blocks, and the first task is repeated at the end.
    """
    try:
        TopologicalSorter(blockers).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
