"""Choosing between the lattice and the graph, by what each would cost in nanoseconds."""

from collections.abc import Callable
from contextlib import suppress

from lastiterate.arithmetic import Rational
from lastiterate.engines.question import Question
from lastiterate.engines.states.banded import BandedLattice
from lastiterate.engines.states.graph import Graph
from lastiterate.engines.states.lattice import Lattice
from lastiterate.errors import TooLargeError

EDGE_COST = 2000
"""Of finding one edge of a graph."""

_MAX_REACH = 2**20
_GAPS = 16


def state_space(
    question: Question, max_edges: float, cost_on: Callable[[Question, Lattice], float]
) -> Lattice | Graph:
    """The lattice where there is one, unless it is so sparsely visited that the graph is cheaper.
    Raises `TooLargeError` if only a graph would do, and it needs more than `max_edges`."""
    problem, steps = question.problem, question.steps
    fits = not question.average and all(type(s) is Rational for s in question.mixture or ())
    lattice: Lattice | None = BandedLattice.for_bands(problem, steps) if fits else None
    if fits and lattice is None and (lattice := Lattice.of(problem, steps)):
        lattice = lattice.with_short_shifts()
    if lattice is None or lattice.longest_reach > _MAX_REACH:
        return Graph.of(problem, steps, max_edges, question.average)
    atoms = max((len(phase.shifts) for phase in lattice.phases), default=1)
    if isinstance(lattice, BandedLattice) or lattice.longest_reach > _GAPS * atoms:
        with suppress(TooLargeError):
            return Graph.of(problem, steps, min(max_edges, cost_on(question, lattice) / EDGE_COST))
    return lattice


def float_cost(question: Question, lattice: Lattice) -> float:
    """What a graph may cost and still beat floats on the lattice. Its edges are followed at every
    step, each at the price of some dozens of cells."""
    if isinstance(lattice, BandedLattice):
        return 0
    cells = min(lattice.size, 30 * lattice.longest_reach)
    return cells * min(question.steps / 2, EDGE_COST / 20)
