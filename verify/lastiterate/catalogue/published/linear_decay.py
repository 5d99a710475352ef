"""A step that falls linearly to 0 gives the last iterate the optimal rate, with no logarithm."""

from lastiterate import Comparison, Number, Problem, at_most, claim, expectation, sqrt
from lastiterate.catalogue.assumptions import RADIUS_AND_BOUND, assume_lipschitz_setting
from lastiterate.catalogue.published import ITERATES
from lastiterate_strategies import lipschitz_objectives, runs


@claim(
    "published.linear-decay",
    source="after Zamani, Glineur (2025), arXiv:2307.11134, and Defazio, Cutkosky, Mehta, "
    "Mishchenko, arXiv:2310.07831; from a restatement, and derived in this form",
    indexing=ITERATES,
    given={"setting": runs(lipschitz_objectives()), **RADIUS_AND_BOUND},
    draws=400,
)
def linear_decay(setting: Problem, radius: Number, bound: Number, *, power: int = 1) -> Comparison:
    """With η_k = R(N + 1 − k)/(G(N + 1)^(3/2)), E f(x_{N+1}) − f⋆ ≤ GR/√(N + 1)."""
    assume_lipschitz_setting(setting, radius, bound)
    n = setting.horizon  # N + 1
    steps = [radius * (n - k) / (bound * sqrt(n) ** 3) for k in range(1, n)]
    error = expectation(setting.replace(stepsize=steps))
    return at_most(error, bound * radius / sqrt(n) ** power, ceiling=setting.objective.largest_gap)


linear_decay.mutant("fast", "With GR/(N + 1).", power=2)
