"""The law of the iterate at chosen times, in floats. These are for plots, and decide nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from lastiterate.arithmetic.watch import unwatched
from lastiterate.engines.costs import MAX_COST
from lastiterate.engines.entry import entry_point
from lastiterate.engines.forward.enclosure import flow_on
from lastiterate.engines.question import Question, iterate_number
from lastiterate.engines.states.graph import MAX_EDGES, Graph
from lastiterate.engines.states.lattice import Lattice
from lastiterate.engines.states.spaces import float_cost, state_space
from lastiterate.errors import InputError
from lastiterate.model import PiecewiseLinear, Problem, Vector
from lastiterate.progress import task

if TYPE_CHECKING:
    from lastiterate.engines.forward.kernels import Array


class Snapshot(NamedTuple):
    """X_k is `points[i]` with chance `masses[i]`, and E[f(X_k) − f⋆] is `error`. The points are in
    no order and may repeat."""

    k: int
    error: float
    points: Array
    masses: Array


def snapshots(problem: Problem, times: Iterable[int]) -> Iterator[Snapshot]:
    """One for each k in `times`, in increasing order, from a single run. It needs finite noise in
    one dimension, and raises `TooLargeError` where the engine "enclosure" would.

    >>> from lastiterate.model import Law
    >>> problem = Problem(PiecewiseLinear([0], [-1, 1]), Law.uniform([-1, 1]), 2, 1, 3)
    >>> [snapshot.error for snapshot in snapshots(problem, [1, 2, 3])]
    [2.0, 1.0, 1.0]
    """
    return _snapshots(problem, sorted({iterate_number(problem, k) for k in times}))


@entry_point
def _snapshots(problem: Problem, wanted: list[int]) -> Iterator[Snapshot]:
    if isinstance(problem.start, Vector):
        raise InputError(f"start: {problem.start} is not in one dimension, so it has no plot")
    question = Question.read(problem, None, max(wanted, default=1))
    return _followed(question, state_space(question, MAX_EDGES, float_cost), wanted)


def _followed(question: Question, space: Lattice | Graph, times: list[int]) -> Iterator[Snapshot]:
    import numpy as np

    f, flow = question.problem.objective, flow_on(space, question.steps, 1e-17, MAX_COST)
    nodes = np.full(space.size if isinstance(space, Graph) else 0, np.nan)

    @unwatched
    def snapshot(k: int) -> Snapshot:
        flow.run_to(k - 1, report)
        first, mass = flow.window
        held = np.flatnonzero(mass)
        if isinstance(space, Lattice):
            points = space.floats(first + held)
        else:
            new = held[np.isnan(nodes[held])]
            nodes[new] = [float(space.point(node)) for node in new.tolist()]
            points = nodes[held]
        if isinstance(f, PiecewiseLinear):
            pieces = np.searchsorted(np.array(f.kinks, float), points)
            slopes, intercepts = np.array([f.slopes, f.intercepts], float)
            gaps = np.maximum(slopes[pieces] * points + intercepts[pieces], 0)
        else:
            gaps = np.array([float(f.gap(space.point(node))) for node in held.tolist()])
        return Snapshot(k, float(gaps @ mass[held]), points, mass[held])

    with task("following the law", question.steps) as report:
        yield from map(snapshot, times)
