"""Chooses between the lattice and the graph as the state space of a run, by their estimated
costs."""

from collections.abc import Callable
from contextlib import suppress

from lastiterate.arithmetic import Rational
from lastiterate.engines.question import Question
from lastiterate.engines.states.graph import EDGE_COST, Graph
from lastiterate.engines.states.lattice import Lattice
from lastiterate.errors import TooLargeError
from lastiterate.model import Process

_MAX_REACH = 2**20
_GAPS = 16


def state_space(
    question: Question, max_edges: float, cost_on: Callable[[Question, Lattice], float]
) -> Lattice | Graph:
    """The lattice if the run has one, unless so few of its states are visited that the graph is
    cheaper. Raises `TooLargeError` if only a graph would do, and it needs more than `max_edges`."""
    process, steps = Process(question.problem, question.average), question.steps
    fits = all(type(share) is Rational for share in question.mixture or ())
    lattice = Lattice.of(process, steps) if fits else None
    if lattice is None or lattice.longest_reach > _MAX_REACH:
        return Graph.of(process, steps, max_edges)
    atoms = max((len(law.shifts) for law in lattice.laws), default=1)
    if not lattice.is_listed or lattice.longest_reach > _GAPS * atoms:
        with suppress(TooLargeError):
            return Graph.of(process, steps, min(max_edges, cost_on(question, lattice) / EDGE_COST))
    return lattice


def float_cost(question: Question, lattice: Lattice) -> float:
    """The most nanoseconds that are worth spending to build a graph, when the alternative is an
    enclosure on the lattice. A graph's edges must also be followed at every step, and each costs as
    much as dozens of lattice cells."""
    if not lattice.is_listed:
        return 0
    cells = min(lattice.size, 30 * lattice.longest_reach)
    return cells * min(question.steps / 2, EDGE_COST / 20)
