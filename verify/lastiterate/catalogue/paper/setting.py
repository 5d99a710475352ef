"""The hypotheses of the upper bound, and how its expectations are computed."""

from collections.abc import Iterable, Sequence

from lastiterate import Law, Number, PiecewiseLinear, Problem, assuming, sqrt
from lastiterate.model import ContinuousLaw
from lastiterate.model.problem import update

PARTS = 4
WORST_CHOICE = (
    "X_1 is the start, and X_n comes after n − 1 updates. The expectation is the largest over "
    "every predictable choice of G_k among both ends of ∂f ∩ [−L, L] and the points that cut it "
    "in four."
)


def iid_constants(problem: Problem) -> tuple[Number, Number]:
    """The objective's L, and the least σ, as a larger one only weakens each bound. A
    `PiecewiseLinear` meets Assumptions 1 and 2 by construction."""
    noise = problem.noise
    assuming(isinstance(noise, Law | ContinuousLaw), "Assumptions 5 and 6: the noise is i.i.d.")
    assert isinstance(noise, Law | ContinuousLaw)
    assuming(noise.mean == 0, "E[W] = 0")
    assuming(noise.second_moment < float("inf"), "E[W²] ≤ σ²")
    assuming(problem.has_fixed_stepsize, "the stepsize η is fixed")
    return problem.piecewise_linear.lipschitz, sqrt(noise.second_moment)


def successors(
    f: PiecewiseLinear, states: Iterable[Number], stepsize: Number, noises: Sequence[Number]
) -> set[Number]:
    """Where one update can lead, with any subgradient from the grid."""
    choices = ((x, g) for x in states for g in f.subgradient_grid(x, PARTS))
    return {update(f.domain, x, stepsize, g, noise) for x, g in choices for noise in noises}
