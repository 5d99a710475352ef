"""The engine "exact": the law of the iterate, in whole numbers over a common denominator.

On a lattice, `packed` serves short runs and `digits` long ones. Costs are estimates in nanoseconds.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from operator import sub
from typing import Any

from gmpy2 import mpz

from lastiterate.arithmetic import Number, Surd
from lastiterate.arithmetic.quick import over_one_denominator, quick
from lastiterate.arithmetic.work import spend
from lastiterate.engines.costs import SHORT_RUN
from lastiterate.engines.forward.exact import digits, packed
from lastiterate.engines.forward.integral import Masses
from lastiterate.engines.question import Question
from lastiterate.engines.states.graph import Graph
from lastiterate.engines.states.lattice import Lattice
from lastiterate.errors import TooLargeError
from lastiterate.progress import task

_LOADING_COST = 3e8
_NEGLIGIBLE_COST = 1e6
_MAX_BITS_HELD = 2**31


def exact_masses(question: Question, space: Lattice | Graph, budget: float) -> Masses:
    """The law of the iterate asked for. Raises `TooLargeError` if it costs more than `budget`."""
    if isinstance(space, Graph):
        return _on_graph(question, space, budget)
    in_python, compiled = _costs(question, space)
    if min(in_python, compiled) > budget:
        raise _too_large(question, space.size)
    spend(min(in_python, compiled))
    if compiled < in_python:
        return digits.propagate(space)
    return packed.propagate(space, Masses(0, [1], 1), question.mixture)


def lattice_cost(question: Question, lattice: Lattice) -> float:
    return min(_costs(question, lattice))


def _costs(question: Question, lattice: Lattice) -> tuple[float, float]:
    """The cost of `packed`, and that of `digits`."""
    if not lattice.is_listed:
        return math.inf, math.inf
    in_python = packed.cost(lattice, question.mixture)
    if question.mixture or in_python < _NEGLIGIBLE_COST:
        return in_python, math.inf
    return in_python, digits.cost(lattice) + _LOADING_COST * (question.steps <= SHORT_RUN)


def _on_graph(question: Question, graph: Graph, budget: float) -> Masses:
    weights, scale, bits, edge_cost = _arithmetic(graph.probabilities, question.steps)
    shares, shares_total = over_one_denominator(question.mixture or ())
    starts, targets, chances = graph.starts, graph.targets, graph.chances
    degrees = list(map(sub, starts[1:], starts))
    law: dict[int, Any] = {0: mpz(1)}
    mixed: list[Any] = [0] * graph.size
    spent = 0.0
    with task("exact law", question.steps) as report:
        for left in range(question.steps, -1, -1):
            if shares and (share := shares[-1 - left] * mpz(scale) ** left):
                for node, mass in law.items():
                    mixed[node] += share * mass
            if not left:
                break
            cost = edge_cost * sum(map(degrees.__getitem__, law))
            held = bits * (graph.size if shares else len(law))
            if spent + cost * left > budget or held > _MAX_BITS_HELD:
                raise _too_large(question, graph.size)
            spend(cost)
            following: dict[int, Any] = defaultdict(int)
            for node, mass in law.items():
                for edge in range(starts[node], starts[node + 1]):
                    following[targets[edge]] += mass * weights[chances[edge]]
            law, spent = following, spent + cost
            report(question.steps - left)
    masses = mixed if shares else [law.get(node, 0) for node in range(graph.size)]
    return Masses(0, masses, shares_total * mpz(scale) ** question.steps)


def _arithmetic(chances: Sequence[Number], steps: int) -> tuple[list[Any], int, float, float]:
    """Choose how to hold the masses on a graph. Returns a weight for each probability, the weights'
    denominator, the bits in a final mass, and the cost of following one edge.

    Whole numbers over one denominator are much faster than rationals, unless the laws' denominators
    are unrelated.
    """
    if any(isinstance(chance, Surd) for chance in chances):
        return list(map(quick, chances)), 1, 64 * steps, 10_000 + 100 * steps
    below: set[int] = {chance.denominator for chance in chances}  # type: ignore[attr-defined]
    longest = max(below, default=1).bit_length()
    scale = 1
    for denominator in below:
        if (scale := math.lcm(scale, denominator)).bit_length() > 4 * longest + 64:
            return list(map(quick, chances)), 1, longest * steps, 600 + 2 * longest * steps
    bits = math.log2(scale) * steps
    return *over_one_denominator(chances), bits, 150 + bits / 50


def _too_large(question: Question, states: int) -> TooLargeError:
    return TooLargeError(
        f"horizon: {question.problem.horizon}, with up to {states} states, is too large for "
        "the engine 'exact'; use 'enclosure'"
    )
