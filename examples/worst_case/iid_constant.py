"""How far is the constant in (2) from the worst i.i.d. law that a search can find?

With L = η = 1, a run needs a constant of at least E[f(X_n)] − dist(x₁, X⋆)²/2n. The search changes
one ingredient at a time, from several seeded starts, so what it finds is only a lower bound.
"""

from fractions import Fraction
from functools import cache
from random import Random

from lastiterate import Law, PiecewiseLinear, Problem, expectation
from lastiterate.model.bound import last_iterate_bound
from lastiterate.model.noise.laws.noise_limits import centred_masses

# At 0 the subgradient is the lowest that Definition 1 allows: on the half-line that is −L.
OBJECTIVES = [
    PiecewiseLinear([0], [-1, 1]),
    PiecewiseLinear([0], ["-1/2", 1]),
    PiecewiseLinear([], [1], [0, "inf"]),
]
SIZES = [Fraction(size) for size in "1/4 1/2 1 3/2 2 3 4 6 8 12 16 32 64 128 256".split()]  # noqa: SIM905
CHOICES = (
    OBJECTIVES,
    [-size for size in SIZES],
    [0, *SIZES[:8], *(-size for size in SIZES[:8])],
    SIZES,
    [0, *SIZES[:12]],
    [2, 3, 4, 6, 8, 12, 16, 32, 64, 128, 256],
)


def run(sigma, f, low, middle, high, start, horizon):
    """The problem whose noise has three given values and variance σ², if there is one."""
    if not low < middle < high or min(masses := centred_masses(low, middle, high, sigma**2)) < 0:
        return None
    law = Law(zip((low, middle, high), masses, strict=True))
    return Problem(f, law, start, 1, horizon, {0: f.subdifferential(0).lower})


def needed(problem):
    """The least constant with which (2) could hold for this run."""
    approach = problem.objective.squared_distance(problem.start) / (2 * problem.horizon)
    return expectation(problem, engine="enclosure").lower - approach


def search(sigma, starts, random):
    """The worst problem found by local search from this many random starts."""

    @cache
    def score(choice):
        return needed(problem) if (problem := run(sigma, *choice)) else -float("inf")

    def climb(choice):
        changed = (
            (*choice[:place], item, *choice[place + 1 :])
            for place, options in enumerate(CHOICES)
            for item in options
        )
        better = max(changed, key=score)
        return climb(better) if score(better) > score(choice) else choice

    local_maxima = []
    while len(local_maxima) < starts:
        if run(sigma, *(choice := tuple(map(random.choice, CHOICES)))):
            local_maxima.append(climb(choice))
    return run(sigma, *max(local_maxima, key=score))


def main(sigmas=("1/8", "1/4", "1/2", 1, 2, 4, 8), starts=8):
    shares = {}
    for sigma in map(Fraction, sigmas):
        worst = search(sigma, starts, Random(0))
        constant = last_iterate_bound(worst.replace(start=0), sigma**2)
        shares[sigma] = needed(worst) / constant
        print(
            f"L/σ = {1 / sigma}: (2) has {float(constant):.4f}, a run needs "
            f"{float(needed(worst)):.4f}, which is {float(shares[sigma]):.1%}\n  {worst!r}",
            flush=True,
        )
    return shares


if __name__ == "__main__":
    main()
