"""Encloses the error of a run whose noise has a single value, by following its one path.

Under a schedule the exact state soon grows too long to hold. From then on it is kept as a narrow
interval, until a projection makes it exact again.
"""

from bisect import bisect_left

from lastiterate.arithmetic import Estimate, Number, UndecidedError
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.quick import size_in_bits
from lastiterate.arithmetic.work import spend
from lastiterate.model import Interval, PiecewiseQuadratic, Problem
from lastiterate.model.problem import update
from lastiterate.progress import task

_LONGEST_EXACT = 256
"""In bits. Short states stay exact, since only they are likely to land right on a kink."""
_STEP_COST = 40_000


def noiseless_gap(problem: Problem, f: PiecewiseQuadratic, noise: Number, steps: int) -> Estimate:
    """The gap after `steps` updates of plain SGD on the convex objective `f`, where every W_k is
    `noise`. Raises `UndecidedError` if an interval ever holds a kink or an end of the domain."""
    spend(_STEP_COST * steps)
    x: Number = problem.start
    with task("following the path", steps) as report:
        for k in range(1, steps + 1):
            stepsize = problem.enclosed_stepsize_at(k)
            if isinstance(x, Estimate):
                x = _step(f, x, stepsize, noise)
            else:
                x = update(f.domain, x, stepsize, problem.subgradient_at(k, x), noise)
                if not isinstance(x, Estimate) and size_in_bits(x) > _LONGEST_EXACT:
                    x = Estimate.around(x)
            report(k)
    low, high = map(f.domain.project, (rigorous(x).lower, rigorous(x).upper))
    best = Interval.unchecked(low, high).project(f.nearest_minimiser(low))
    return Estimate.between(f.gap(best), max(f.gap(low), f.gap(high)))


def _step(f: PiecewiseQuadratic, x: Estimate, stepsize: Number, noise: Number) -> Number:
    """Equation (1). The formula mentions x once, so that the interval contracts as the run does."""
    piece = bisect_left(f.kinks, x.lower)
    if any(
        x.lower <= corner <= x.upper for corner in (*f.kinks[piece : piece + 1], *f.domain.ends)
    ):
        raise UndecidedError(f"the state {x} may be on a kink or an end of the domain")
    moved: Number = (1 - stepsize * f.curvatures[piece]) * x - stepsize * (f.slopes[piece] + noise)
    ends = rigorous(moved)
    if ends.upper <= f.domain.lower:
        return f.domain.lower
    return f.domain.upper if ends.lower >= f.domain.upper else moved
