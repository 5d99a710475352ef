"""The worst E/η against n when the noise is bounded: evidence, not a theorem.

f = |x|, x₁ = 0, σ = 2 and whole-numbered noise. On this objective E/η does not depend on η.
"""

from lastiterate import Law, NoiseLimits, PiecewiseLinear, Problem, worst_case


def main(bounds=(2, 4, 8, 16, 32, 64), horizons=(4, 16, 64, 256, 1024, 4096)):
    absolute, found = PiecewiseLinear([0], [-1, 1]), {}
    print("bound", *(f"{f'n = {n}':>9}" for n in horizons))
    for bound in bounds:
        for n in horizons:
            problem = Problem(absolute, Law({0: 1}), start=0, stepsize=1, horizon=n)
            worst = worst_case(problem, NoiseLimits(variance=4, bound=bound))
            assert worst.relative_gap <= 1e-6
            found[bound, n] = worst.estimate
        print(f"{bound:5}", *(f"{float(found[bound, n]):9.4f}" for n in horizons), flush=True)
    return found


if __name__ == "__main__":
    main()
