"""Groups edges into bundles that share one line.

Every node at the top of a bundle has an edge to every node at its bottom, so a shared line never
suggests an edge that doesn't exist.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from chernabog_tui.store.views.drawings import DrawingEdge


@dataclass(frozen=True, eq=False)
class EdgeBundle:
    above: Mapping[str, str]
    """The nodes at the bundle's top, each with the label of its port."""
    below: tuple[str, ...]
    dashed: bool
    upward: bool = False
    """Whether the edge closes a cycle, and so points up."""


def bundle(edges: Sequence[DrawingEdge], layer: Mapping[str, int]) -> list[EdgeBundle]:
    """Group each edge with those from the same port, or to the same target if there are more."""
    forward = [edge for edge in edges if layer[edge.source] < layer[edge.target]]
    leaving = Counter((edge.source, edge.dashed, edge.label) for edge in forward)
    arriving = Counter((edge.target, edge.dashed) for edge in forward)
    fans: dict[tuple[str, bool, str, Hashable], list[str]] = defaultdict(list)
    for edge in forward:
        port = edge.source, edge.dashed, edge.label
        gathers = arriving[edge.target, edge.dashed] > leaving[port] + 1
        fans[*port, edge.target if gathers else None].append(edge.target)

    alike: dict[tuple[tuple[str, ...], bool, int], dict[str, str]] = defaultdict(dict)
    repeats: Counter[Hashable] = Counter()
    for (source, dashed, label, _), targets in fans.items():
        below = tuple(sorted(targets))
        alike[below, dashed, repeats[source, below, dashed]][source] = label
        repeats[source, below, dashed] += 1  # two ports of one node can't be on one line
    return [EdgeBundle(above, below, dashed) for (below, dashed, _), above in alike.items()] + [
        EdgeBundle({edge.target: ""}, (edge.source,), edge.dashed, upward=True)
        for edge in edges
        if layer[edge.source] > layer[edge.target]
    ]
