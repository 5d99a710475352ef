"""Any process with finite noise, as a Markov chain on the exact states that it can reach.

Two states are the same node if they agree in everything that the future depends on. Which fields an
oracle depends on is learnt only by asking it. So the search starts again whenever the oracle reads
a field that the nodes do not yet distinguish.
"""

from __future__ import annotations

from array import array
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from lastiterate.arithmetic import Estimate, Surd
from lastiterate.arithmetic.quick import plain, size_in_bits
from lastiterate.arithmetic.work import spend
from lastiterate.engines.states.explorer import Explorer
from lastiterate.errors import NoColumnError, TooLargeError
from lastiterate.model import PiecewiseLinear, Point, Process, State, Stateful
from lastiterate.model.memory import numbers_of
from lastiterate.model.noise.tracing.branch import key_of
from lastiterate.progress import task

if TYPE_CHECKING:
    from lastiterate.engines.states.layers import Layers

EDGE_COST = 2000
"""The estimated nanoseconds that it takes to find one edge."""
MAX_EDGES = 4_000_000
MAX_NODES = 1_000_000
_MAX_CHANCES = 500_000
_BITS_PER_EDGE = 400
"""A limit on the size of the states. Under some schedules they are few, but their digits grow with
every step."""
_ROOTS_SLOWDOWN = 12
"""How many times slower a method's step is once its state holds square roots."""
_NODES_PER_CHECK = 16
_LOOKAHEAD = 16
"""How many steps ahead the growth of the graph is extrapolated. It is few, because growth stops
once a chain has filled a bounded domain."""
_OPEN_LOOKAHEAD = 4
"""On an unbounded domain, growth is extrapolated this many steps for each step taken so far."""
_WIDE, _OLDER_PER_STATE = 32, 32
"""A step is taken in arrays if it has at least `_WIDE` new states, plus one for every
`_OLDER_PER_STATE` old states, which must be sorted with them."""


class Graph:
    """The chain, in compressed sparse rows. X_1 is node 0.

    The edges of node i are numbered from `starts[i]` up to, but not including, `starts[i + 1]`.
    Edge e leads to `targets[e]`, with probability `probabilities[chances[e]]`. The same edges serve
    at every step. Nodes that are first reached by the last update have no edges.
    """

    def __init__(self, process: Process) -> None:
        self.process, self._reads = process, process.reads
        is_bare = process.is_plain_sgd and not process.shares and self._reads <= {"k"}
        key = _iterate_key if is_bare else self._key
        self._explorer = Explorer(process.initial, self._successors, key, "k" in self._reads)
        self.starts, self.targets = self._explorer.starts, self._explorer.targets
        self.chances = array("q")
        self.probabilities: list[Any] = []
        self._places: dict[int, tuple[object, array[int]]] = {}
        self.layers: Layers | None = None
        """The states, while they are held in arrays."""
        problem = process.problem
        self._may_use_layers = (
            is_bare
            and isinstance(problem.objective, PiecewiseLinear)
            and not callable(problem.subgradient)
            and not (process.oracle and process.oracle.must_see_every_query)
        )

    @staticmethod
    def of(process: Process, steps: int, max_edges: float = MAX_EDGES) -> Graph:
        """The graph of the first `steps` updates. Raises `TooLargeError` as soon as it is forecast
        to need more than `max_edges`."""

        def explored() -> Graph:
            while not (graph := Graph(process))._explore(steps, min(max_edges, MAX_EDGES)):
                pass
            return graph

        # If a trace proves wrong, only this graph need start again for a `Stateful`. Other oracles
        # are shared between engines, so `entry_point` restarts them all.
        return process.reliably(explored) if isinstance(process.noise, Stateful) else explored()

    @property
    def size(self) -> int:
        return len(self._explorer.states)

    def point(self, node: int) -> Point:
        """The iterate or, if the process keeps one, the running average."""
        return plain(self.quick_point(node))

    def quick_point(self, node: int) -> Any:
        """Like `point`, but a rational is left in gmpy2."""
        if self.layers:
            return self.layers.points.number(node)
        state = self._explorer.states[node]
        return state.average if self.process.shares else state.x

    def _explore(self, steps: int, max_edges: float) -> bool:
        """Build the graph. Returns False, and must be started again, if the oracle has read a field
        that the nodes do not distinguish."""
        explorer, bits, checked = self._explorer, 0, 1
        widths: list[int] = []
        with task("exploring states", steps) as report:
            while explorer.steps < steps and (width := explorer.waiting):
                widths.append(width)
                fits = self._expand(max_edges)
                if self.process.reads != self._reads:
                    return False
                # On a curved objective, steps such as 1/√k keep doubling a state's terms.
                if isinstance(x := explorer.states[-1].x, Surd) and len(x.terms) ** 2 > max_edges:
                    raise self._too_large()
                new = self.size - checked
                if fits and new < _NODES_PER_CHECK and explorer.steps < steps:
                    continue
                spend(new * self._node_cost())
                bits, checked = bits + new * size_in_bits(explorer.states[-1]), self.size
                expanded = len(self.starts) - 1
                limit = min(MAX_NODES, max_edges * expanded / len(self.targets))
                limit /= _ROOTS_SLOWDOWN if self._has_roots() else 1
                is_long = bits > _BITS_PER_EDGE * max_edges + 2**20
                if not fits or is_long or expanded + self._forecast(steps, widths, limit) > limit:
                    raise self._too_large()
                report(explorer.steps)
        self.starts.extend([len(self.targets)] * explorer.waiting)
        return True

    def _expand(self, max_edges: float) -> bool:
        """Take one more step. Returns whether the graph is still within its limits."""
        explorer = self._explorer
        if self._may_use_layers and explorer.waiting >= _WIDE + self.size // _OLDER_PER_STATE:
            try:
                self._expand_at_once(max_edges - len(self.targets))
                return self.size <= MAX_NODES and len(self.probabilities) <= _MAX_CHANCES
            except NoColumnError:
                self._may_use_layers = False
        if self.layers:
            explorer.resume(list(self.layers))
            self.layers, self._may_use_layers = None, False
        return explorer.expand(MAX_NODES, max_edges)

    def _expand_at_once(self, max_edges: float) -> None:
        """Take one step in arrays. Raises `NoColumnError`, and changes nothing, where that cannot
        be done."""
        explorer = self._explorer
        if type(explorer.states[-1].x) is not mpq:
            raise NoColumnError
        from lastiterate.engines.states.layers import Layers

        self.layers = self.layers or Layers(self.process, explorer.states, explorer.waiting)
        edges = self.layers.expand(explorer.steps + 1, explorer.is_timed, max_edges)
        explorer.states, explorer.steps = self.layers, explorer.steps + 1  # type: ignore[assignment]
        self.starts.frombytes((len(self.targets) + edges.counts.cumsum()).tobytes())
        self.targets.frombytes(edges.targets.tobytes())
        self.chances.frombytes((len(self.probabilities) + edges.chances).tobytes())
        self.probabilities += edges.probabilities

    def _has_roots(self) -> bool:
        last = numbers_of(self._explorer.states[-1].x) if self.process.problem.method else ()
        return any(isinstance(number, Surd | Estimate) for number in last)

    def _node_cost(self) -> float:
        """The estimated nanoseconds that it takes to find the edges of one node."""
        is_quick = type(self._explorer.states[-1].x) is mpq and not self.process.problem.method
        edge = EDGE_COST * (1 if is_quick else 10) * (_ROOTS_SLOWDOWN if self._has_roots() else 1)
        return 10_000 * bool(self.process.oracle) + edge * len(self.targets) / (
            len(self.starts) - 1
        )

    def _forecast(self, steps: int, widths: list[int], limit: float) -> float:
        """An estimate of how many more nodes will need edges, from the `widths`: the number of new
        nodes at each step so far."""
        k, width = len(widths), self._explorer.waiting
        ahead = min(steps - k, _LOOKAHEAD)
        nodes: float = width * (steps - k if self._explorer.is_timed else ahead)
        if k <= 3 or not (width and ahead) or self.size < limit / 200:
            return nodes
        if (growth := width / widths[-1]) >= 1.5:
            return max(nodes, width * growth ** (ahead - 1))
        if self.process.problem.objective.domain.is_bounded or k <= _LOOKAHEAD:
            return nodes
        ahead = min(steps - k, _OPEN_LOOKAHEAD * k)
        rise = (width - max(widths[k // 2 : k // 2 + 4])) / k
        return max(nodes, (width + rise * ahead) * ahead)

    def _successors(self, k: int, state: State) -> list[State]:
        outcomes, following = self.process.successors(k, state)
        if (known := self._places.get(id(outcomes))) is None:
            if (first := len(self.probabilities)) > _MAX_CHANCES:
                raise self._too_large()
            self.probabilities += [outcome.chance for outcome in outcomes]
            # The outcomes are kept alive here, so that their id cannot be reused.
            known = outcomes, array("q", range(first, len(self.probabilities)))
            self._places[id(outcomes)] = known
        self.chances.extend(known[1])
        return following

    def _key(self, state: State) -> Hashable:
        x, method, oracle, noise, subgradient, average = state
        noise = key_of(noise) if "last_noise" in self._reads else None
        subgradient = key_of(subgradient) if "last_subgradient" in self._reads else None
        if self.process.problem.method and any(isinstance(n, Estimate) for n in numbers_of(state)):
            # Two intervals with the same ends may hold different numbers.
            return object()
        return key_of(x), method, oracle, noise, subgradient, key_of(average)

    def _too_large(self) -> TooLargeError:
        return TooLargeError(
            f"horizon: {self.process.problem.horizon} is too long for the engines 'exact' and "
            f"'enclosure' (there are {self.size} states by step {self._explorer.steps}); use "
            "'sample'"
        )


def _iterate_key(state: State) -> Hashable:
    """The key of a state in which only the iterate matters. It is `key_of(state.x)`, written out
    for speed."""
    return x.as_integer_ratio() if type(x := state.x) is mpq else x  # type: ignore[no-any-return]
