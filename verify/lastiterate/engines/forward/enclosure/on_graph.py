"""The flow on a graph. A step visits only the nodes that hold mass and are not absorbing."""

import numpy as np

from lastiterate.engines.compiled.compiling import kernel
from lastiterate.engines.forward.enclosure.flow import Flow
from lastiterate.engines.forward.kernels import Array, two_sum
from lastiterate.engines.states.graph import Graph

_ROUNDINGS = 5
"""The roundings in one step: 2 for a probability, which may be irrational, 1 for the product, and 2
for the sum."""
_EDGES_PER_CALL = 2**24
"""This keeps each compensated sum below 2²⁶ terms, up to which it is as accurate as two
roundings."""


class GraphFlow(Flow):
    def __init__(self, graph: Graph, steps: int, tolerance: float, budget: float) -> None:
        super().__init__(steps, tolerance, budget)
        starts, targets = np.array(graph.starts), np.array(graph.targets, np.int64)
        table = np.array([float(chance) for chance in graph.probabilities])
        self._edges = starts, targets, table[np.array(graph.chances, np.int64)]
        sources = np.repeat(np.arange(graph.size), np.diff(starts))
        self._absorbing = np.ones(graph.size, bool)
        self._absorbing[sources[sources != targets]] = False
        self.window = 0, np.zeros(graph.size)
        self.window[1][0] = 1.0

    def _steady_until(self) -> int:
        return self.steps

    def _take(self, steps: int) -> None:
        mass = self.window[1]
        active = np.zeros((2, len(mass)), np.int64)
        moving = np.flatnonzero((mass > 0) & ~self._absorbing)
        active[0, : len(moving)] = moving
        sums = np.zeros((len(mass), 2))
        done, dropped, edges = _advance(
            mass,
            *self._edges,
            self._absorbing.copy(),
            active,
            len(moving),
            sums,
            steps,
            self.allowance / len(mass),
        )
        mass += sums[:, 0] + sums[:, 1]
        self.time += done
        # Mass is absorbed at most once in a call, which costs one more rounding.
        self.roundings += _ROUNDINGS * done + 1
        self.dropped += dropped
        self.work += 10_000 + 5 * len(mass) + 3 * edges


@kernel(allocates=False)
def _advance(
    mass: Array,
    starts: Array,
    targets: Array,
    chances: Array,
    listed: Array,
    active: Array,
    count: int,
    sums: Array,
    steps: int,
    negligible: float,
) -> tuple[int, float, int]:
    """Take up to `steps` steps. Returns how many were taken, the mass dropped, and the edges
    followed.

    Absorbing nodes are marked as `listed` from the start, so they never become active, and the mass
    that they gain stays in `sums`.
    """
    done, dropped, edges = 0, 0.0, 0
    while done < steps and edges < _EDGES_PER_CALL:
        if count == 0:
            return steps, dropped, edges
        reached = 0
        for i in range(count):
            node = active[0, i]
            share, mass[node] = mass[node], 0.0
            edges += starts[node + 1] - starts[node]
            for edge in range(starts[node], starts[node + 1]):
                target = np.uint64(targets[np.uint64(edge)])
                total, error = two_sum(sums[target, 0], share * chances[np.uint64(edge)])
                sums[target, 0] = total
                sums[target, 1] += error
                if not listed[target]:
                    listed[target], active[1, reached] = True, target
                    reached += 1
        count, tails = 0, 0.0
        for i in range(reached):
            node = active[1, i]
            share = sums[node, 0] + sums[node, 1]
            sums[node, 0], sums[node, 1], listed[node] = 0.0, 0.0, False
            if share > negligible:
                mass[node], active[0, count] = share, node
                count += 1
            else:
                tails += share
        done, dropped = done + 1, dropped + tails
    return done, dropped, edges
