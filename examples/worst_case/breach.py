"""How soon can an oracle that meets Assumption 4 break bound (2)?

f = |x| and η = 1. The oracle is `AimedKicks` until the last steps, where the exact worst oracle
takes over. Bisection finds a horizon at which the enclosed error is above (2).
"""

from bisect import bisect_left

from lastiterate import AimedKicks, NoiseLimits, Tabulated, expectation, worst_case
from lastiterate.model.bound import last_iterate_bound


def worst_ending(sigma, steps):
    """The exact worst oracle for a short run."""
    limits = NoiseLimits(sigma**2, bound=2 * steps + 100)
    return worst_case(AimedKicks(steps, sigma).problem, limits).oracle


def spliced(horizon, sigma, ending):
    """The problem with `AimedKicks` for all steps but those of `ending`, which come last."""
    kicks = AimedKicks(horizon, sigma)
    early = [kicks.bands(k) for k in range(1, horizon - len(ending.steps))]
    shift = len(kicks.laws)
    late = [(edges, [shift + choice for choice in choices]) for edges, choices in ending.steps]
    return Tabulated(kicks.laws + ending.laws, 1, early + late).applied_to(kicks.problem)


def first_breach(problem_at, sigma, horizons):
    """A horizon that breaks (2) where the one before it does not, and the error at that horizon."""

    def breaks(horizon):
        problem = problem_at(horizon)
        return expectation(problem, engine="enclosure").lower > last_iterate_bound(
            problem, sigma**2
        )

    if (place := bisect_left(horizons, True, key=breaks)) == len(horizons):
        return None
    problem = problem_at(horizons[place])
    limits = NoiseLimits(sigma**2, bound=3 * problem.horizon)
    assert all(law in limits for law in problem.noise.laws)
    return problem.horizon, expectation(problem, engine="enclosure")


def main(sigma=5, exact_steps=768, horizons=range(7500, 9500)):
    last = AimedKicks(exact_steps, sigma).problem
    ending = worst_ending(sigma, exact_steps)
    print(f"σ = {sigma}, and bound (2) is {last_iterate_bound(last, sigma**2)}")
    found = {
        "aimed kicks": first_breach(lambda n: AimedKicks(n, sigma).problem, sigma, horizons),
        "with the worst ending": first_breach(lambda n: spliced(n, sigma, ending), sigma, horizons),
    }
    for name, breach in found.items():
        print(f"{name}:", "n = {}, error {}".format(*breach) if breach else "no breach")
    return found


if __name__ == "__main__":
    main()
