"""The hypotheses of Theorem 2 and its lemmas, and how the search computes their expectations."""

from lastiterate import Law, Number, Problem, assuming, sqrt
from lastiterate.catalogue.assumptions import assume_plain_sgd
from lastiterate.model import ContinuousLaw

PARTS = 4
"""The search takes subgradients from the grid that cuts ∂f(x) ∩ [−L, L] into this many parts."""
WORST_CHOICE = (
    "X_1 is the start, and X_n comes after n − 1 updates. The expectation is the largest over "
    "every predictable choice of G_k among both ends of ∂f ∩ [−L, L] and the points that cut it "
    "in four."
)


def iid_constants(problem: Problem) -> tuple[Number, Number]:
    """Assume the setting of Theorem 2, and return its L and σ.

    σ is the least that the noise allows, since a larger one only weakens each bound. A
    `PiecewiseLinear` objective meets Assumptions 1 and 2 by construction.
    """
    assume_plain_sgd(problem)
    noise = problem.noise
    assuming(isinstance(noise, Law | ContinuousLaw), "Assumptions 5 and 6: the noise is i.i.d.")
    assert isinstance(noise, Law | ContinuousLaw)
    assuming(noise.mean == 0, "E[W] = 0")
    assuming(noise.second_moment < float("inf"), "E[W²] ≤ σ²")
    assuming(problem.has_fixed_stepsize, "the stepsize η is fixed")
    return problem.piecewise_linear.lipschitz, sqrt(noise.second_moment)
