"""Any problem with finite noise, as a Markov chain on the exact states that it can reach.

A node holds x, and besides only what the future depends on: the step number, the last noise or
subgradient, a running average. What an oracle depends on shows as it is asked, so the search
starts again whenever it reads something that the nodes lack.
"""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from gmpy2 import mpq

from lastiterate.arithmetic import Number, Surd
from lastiterate.engines.states.pieces import finite_noise, plain, quick, subgradient_table
from lastiterate.errors import TooLargeError
from lastiterate.model import Interval, Law, Point, Problem, Query, TracedOracle, Vector
from lastiterate.model.noise.oracle import MEMORY
from lastiterate.model.value import lift
from lastiterate.progress import task

MAX_EDGES = 4_000_000
MAX_NODES = 1_000_000
_TRACKED = MEMORY | {"k"}
_MAX_CHANCES = 500_000
_MAX_MOVES = 2**16
_BITS_PER_EDGE = 200
"""Under some schedules the states are few, but their digits grow with every step."""
_LOOKAHEAD = 16
"""New nodes may stop coming once a chain has filled its domain, so few steps are extrapolated."""
_OPEN_LOOKAHEAD = 4
"""With no bounded domain to fill, this many steps are extrapolated for each one taken."""


class Graph:
    """X_1 is node 0. The edges of node i are `starts[i]` up to but without `starts[i + 1]`; edge e
    leads to `targets[e]`, with chance `probabilities[chances[e]]`. Nodes that are first reached by
    the last update have no edges. The same edges serve at every step."""

    def __init__(self, timed: bool) -> None:
        self.timed = timed
        """Whether each node belongs to one step."""
        self.points: list[Any] = []
        self.starts, self.targets, self.chances = array("q", [0]), array("q"), array("q")
        self.probabilities: list[Any] = []

    @classmethod
    def of(
        cls,
        problem: Problem,
        steps: int,
        max_edges: float = MAX_EDGES,
        shares: Sequence[Number] | None = None,
    ) -> Graph:
        """For the first `steps` updates. With `shares`, a node's point is Σ shares[k]·X_{k+1} so
        far. Raises `TooLargeError` once it is heading for more than `max_edges`."""
        noise = finite_noise(problem)
        timed = bool(shares) or callable(problem.subgradient) or not problem.has_fixed_stepsize
        while True:
            tracked = _reads(noise) | ({"k"} if timed else set())
            search = _Search(problem, noise, tracked, shares)
            if search.run(steps, min(max_edges, MAX_EDGES)):
                return search.graph

    @property
    def size(self) -> int:
        return len(self.points)

    def point(self, node: int) -> Point:
        return plain(self.points[node])


def _reads(noise: Law | TracedOracle) -> frozenset[str]:
    return frozenset() if isinstance(noise, Law) else noise.reads & _TRACKED


class _Search:
    """Breadth first, so that each question put to the oracle is one that the run can ask."""

    def __init__(
        self,
        problem: Problem,
        noise: Law | TracedOracle,
        tracked: frozenset[str],
        shares: Sequence[Number] | None,
    ) -> None:
        self.problem, self.noise, self.tracked, self.shares = problem, noise, tracked, shares
        self.graph = Graph("k" in tracked)
        self.table = subgradient_table(problem)
        self.corners = [quick(c) for c in problem.piecewise_linear.corners] if self.table else []
        domain = problem.objective.domain
        self.project = (lift(domain, quick) if isinstance(domain, Interval) else domain).project
        self.is_bounded = domain.is_bounded
        self.nodes: dict[Any, int] = {}
        self.chances: dict[int, tuple[Law, range]] = {}
        self.moves: dict[tuple[int, int], list[tuple[Any, Any, Any]]] = {}

    def run(self, steps: int, max_edges: float) -> bool:
        """Whether the nodes held all that the oracle read."""
        graph, start = self.graph, quick(self.problem.start)
        total = self.shares[0] * self.problem.start if self.shares else None
        graph.points.append(start if total is None else total)
        memory = (None, None) if self.tracked & MEMORY else None
        self.nodes[_key(start, memory, total)] = 0
        layer, bits = [(start, None, None, total)], 0
        widths: list[int] = []
        with task("exploring states", steps) as report:
            for k in range(1, steps + 1):
                widths.append(len(layer))
                if graph.timed:
                    self.nodes = {}
                if not self.problem.has_fixed_stepsize or len(self.moves) > _MAX_MOVES:
                    self.moves = {}
                layer = self._expand(k, layer, max_edges)
                if not _reads(self.noise) <= self.tracked:
                    return False
                if not layer:
                    break
                bits += len(layer) * _bits(graph.points[-1])
                limit = min(MAX_NODES, max_edges * (len(graph.starts) - 1) / len(graph.targets))
                nodes = len(graph.starts) - 1 + self._forecast(steps, widths, len(layer), limit)
                if nodes > limit or bits > _BITS_PER_EDGE * max_edges + 2**20:
                    raise self._too_large(k)
                report(k)
        graph.starts.extend([len(graph.targets)] * len(layer))
        return True

    def _forecast(self, steps: int, widths: list[int], width: int, limit: float) -> float:
        """How many more nodes will need edges, if the layers go on as they do."""
        k = len(widths)
        ahead = min(steps - k, _LOOKAHEAD)
        nodes: float = width * (steps - k if self.graph.timed else ahead)
        if k <= 3 or self.graph.size < limit / 200:
            return nodes
        if (growth := width / widths[-1]) >= 1.5:
            return max(nodes, width * growth ** (ahead - 1))
        if self.is_bounded or k <= _LOOKAHEAD:
            return nodes
        ahead = min(steps - k, _OPEN_LOOKAHEAD * k)
        rise = (width - max(widths[k // 2 : k // 2 + 4])) / k
        return max(nodes, (width + rise * ahead) * ahead)

    def _expand(self, k: int, layer: list[Any], max_edges: float) -> list[Any]:
        problem, noise, nodes, project = self.problem, self.noise, self.nodes, self.project
        points, targets, table = self.graph.points, self.graph.targets, self.graph.probabilities
        stepsize, share = problem.stepsize_at(k), self.shares[k] if self.shares else None
        following = []
        for x, last_w, last_g, total in layer:
            g = self._subgradient(k, x)
            if isinstance(noise, TracedOracle):
                query = Query(
                    k, plain(x), g, stepsize, problem.horizon, last_w, last_g, problem.objective
                )
                law = noise.ask(query)[0]
            else:
                law = noise
            for w, move, remembered in self._moves(law, g, stepsize):
                y = project(x - move)
                if type(y) is not mpq:
                    y = quick(y)
                summed = None if share is None else total + share * plain(y)
                node = nodes.setdefault(_key(y, remembered, summed), len(points))
                if node == len(points):
                    points.append(y if share is None else summed)
                    following.append((y, w, g, summed))
                targets.append(node)
            self.graph.chances.extend(self.chances[id(law)][1])
            self.graph.starts.append(len(targets))
            if len(targets) > max_edges or len(points) > MAX_NODES or len(table) > _MAX_CHANCES:
                raise self._too_large(k)
        return following

    def _subgradient(self, k: int, x: Any) -> Point:
        if self.table is None:
            return self.problem.subgradient_at(k, plain(x))
        i = bisect_left(self.corners, x)
        return self.table[2 * i + (i < len(self.corners) and self.corners[i] == x)]

    def _moves(self, law: Law, g: Point, stepsize: Number) -> list[tuple[Any, Any, Any]]:
        """For each atom: w, η(g + w), and what the next node must remember of it."""
        if (known := self.moves.get((id(law), id(g)))) is not None:
            return known
        is_new = id(law) not in self.chances
        if is_new:
            table = self.graph.probabilities
            self.chances[id(law)] = law, range(len(table), len(table) + len(law.atoms))
            table += [chance for _, chance in law.atoms]
        last_g = g if "last_subgradient" in self.tracked else None
        keeps_noise, remembers = "last_noise" in self.tracked, self.tracked & MEMORY
        moves = [
            (w, _move(stepsize, g, w), (w if keeps_noise else None, last_g) if remembers else None)
            for w, _ in law.atoms
        ]
        # Identity is a safe key only for objects that are kept alive, as the table's are.
        if self.table and not is_new:
            self.moves[id(law), id(g)] = moves
        return moves

    def _too_large(self, k: int) -> TooLargeError:
        return TooLargeError(
            f"horizon: {self.problem.horizon} is too long for the engines 'exact' and 'enclosure' "
            f"(there are {self.graph.size} states by step {k}); use 'sample'"
        )


def _move(stepsize: Number, g: Point, w: Point) -> Any:
    direction = quick(g) + quick(w)
    return quick((quick(stepsize) if type(direction) is mpq else stepsize) * direction)


def _bits(point: Any) -> int:
    if isinstance(point, Vector | Surd):
        return sum(map(_bits, point if isinstance(point, Vector) else point.terms.values()))
    return int(point.denominator.bit_length())


def _key(x: Any, memory: Any, total: Any) -> Any:
    # Hashing a rational takes a modular inverse.
    key = x.as_integer_ratio() if type(x) is mpq else x
    return key if memory is None and total is None else (key, memory, total)
