"""The law of the iterate at chosen times, in floats. These are for plots, and decide nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from lastiterate.engines.dispatch import MAX_COST
from lastiterate.engines.forward.enclosure import flow_on
from lastiterate.engines.question import Question, iterate_number
from lastiterate.engines.states.graph import MAX_EDGES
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
    import numpy as np

    if isinstance(problem.start, Vector):
        raise InputError(f"start: {problem.start} is not in one dimension, so it has no plot")
    wanted = sorted({iterate_number(problem, k) for k in times})
    question, f = Question.read(problem, None, max(wanted, default=1)), problem.objective
    space = state_space(question, MAX_EDGES, float_cost)
    flow = flow_on(space, question.steps, 1e-17, MAX_COST)
    if not isinstance(space, Lattice):
        nodes = np.array([float(point) for point in space.points])
    with task("following the law", question.steps) as report:
        for k in wanted:
            flow.run_to(k - 1, report)
            first, mass = flow.window
            held = np.flatnonzero(mass)
            points = _on_lattice(space, first + held) if isinstance(space, Lattice) else nodes[held]
            if isinstance(f, PiecewiseLinear):
                pieces = np.searchsorted(np.array(f.kinks, float), points)
                slopes, intercepts = np.array([f.slopes, f.intercepts], float)
                gaps = np.maximum(slopes[pieces] * points + intercepts[pieces], 0)
            else:
                gaps = np.array([float(f.gap(space.point(node))) for node in held.tolist()])
            yield Snapshot(k, float(gaps @ mass[held]), points, mass[held])


def _on_lattice(lattice: Lattice, states: Array) -> Array:
    import numpy as np

    wholes, ranks = np.divmod(states, len(lattice.residues))
    offsets = wholes + np.array([float(residue) for residue in lattice.residues])[ranks]
    points: Array = float(lattice.origin) + float(lattice.spacing) * offsets
    return points
