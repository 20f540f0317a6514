"""Assigns each node to a layer: below its predecessors, and with a limited number per layer."""

import heapq
from collections import Counter
from collections.abc import Sequence

from chernabog_tui.store.views.drawings import DrawingEdge


def assign_layers(
    nodes: Sequence[str], edges: Sequence[DrawingEdge], abreast: int
) -> dict[str, int]:
    """Each node's layer. Connected nodes never share a layer, even in a cycle."""
    rank = _in_order(nodes, edges)
    earlier: dict[str, list[str]] = {node: [] for node in nodes}
    later: dict[str, list[str]] = {node: [] for node in nodes}
    for edge in edges:
        first, second = sorted((edge.source, edge.target), key=rank.__getitem__)
        earlier[second].append(first)
        later[first].append(second)

    layer: dict[str, int] = {}
    filled: Counter[int] = Counter()
    for node in rank:
        depth = max((layer[other] + 1 for other in earlier[node]), default=0)
        while filled[depth] >= abreast:
            depth += 1
        layer[node] = depth
        filled[depth] += 1

    # Move each node with no inputs down to just above its first successor, to shorten its edges.
    for node in rank:
        if later[node] and not earlier[node]:
            lower = range(min(layer[other] for other in later[node]) - 1, layer[node], -1)
            depth = next((depth for depth in lower if filled[depth] < abreast), layer[node])
            filled[layer[node]] -= 1
            filled[depth] += 1
            layer[node] = depth
    used = {depth: index for index, depth in enumerate(sorted(set(layer.values())))}
    return {node: used[layer[node]] for node in nodes}


def _in_order(nodes: Sequence[str], edges: Sequence[DrawingEdge]) -> dict[str, int]:
    """Rank the nodes topologically, with ties in the given order.

    A cycle breaks at its first node.
    """
    index = {node: position for position, node in enumerate(nodes)}
    waiting = Counter(edge.target for edge in edges)
    targets: dict[str, list[str]] = {node: [] for node in nodes}
    for edge in edges:
        targets[edge.source].append(edge.target)
    ready = [index[node] for node in nodes if not waiting[node]]
    rank: dict[str, int] = {}
    stuck = (node for node in nodes if node not in rank)
    while len(rank) < len(nodes):
        node = nodes[heapq.heappop(ready)] if ready else next(stuck)
        rank[node] = len(rank)
        for target in targets[node]:
            waiting[target] -= 1
            if not waiting[target] and target not in rank:
                heapq.heappush(ready, index[target])
    return rank
