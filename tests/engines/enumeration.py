"""A second opinion that shares nothing with the engines: every path, one at a time."""

from fractions import Fraction

import numpy as np

from lastiterate import Average, Law, PiecewiseLinear, Problem, Query, TimeAverage

ABSOLUTE = PiecewiseLinear([0], [-1, 1])
COIN = Law.uniform([-1, 1])


def five_pieces(horizon, stepsize="1/sqrt(n)"):
    f = PiecewiseLinear(["-1/2", "-1/8", 0, "1/4"], [-1, "-1/2", "-1/4", "1/2", 1], [-1, 1])
    return Problem(f, Law({-2: "1/6", 0: "1/2", 1: "1/3"}), "1/2", stepsize, horizon)


def paths(problem):
    """Each path's iterates and its probability."""
    found = [([problem.start], None, None, Fraction(1))]
    for k in range(1, problem.horizon):
        longer = []
        for xs, last_w, last_g, chance in found:
            g = problem.subgradient_at(k, xs[-1])
            query = Query(k, xs[-1], g, problem.stepsize_at(k), problem.horizon, last_w, last_g)
            law = problem.noise if isinstance(problem.noise, Law) else problem.noise(query)
            longer += [([*xs, problem.step(k, xs[-1], w)], w, g, chance * p) for w, p in law.atoms]
        found = longer
    return [(xs, chance) for xs, _, _, chance in found]


def enumerated(problem, of=None, iterate=None):
    of = of or problem.objective.gap

    def outcome(xs):
        if isinstance(iterate, TimeAverage):
            return sum(s * of(x) for s, x in zip(iterate.shares(len(xs)), xs, strict=True))
        if isinstance(iterate, Average):
            return of(sum(s * x for s, x in zip(iterate.shares(len(xs)), xs, strict=True)))
        return of(xs[(iterate or len(xs)) - 1])

    return sum(chance * outcome(xs) for xs, chance in paths(problem))


def holds(estimate, value):
    """Whether the estimate contains the value, and is as narrow as an enclosure promises."""
    return estimate.lower <= value <= estimate.upper and is_narrow(estimate)


def is_narrow(estimate, size=None):
    size = abs(estimate.lower) if size is None else size
    return estimate.upper - estimate.lower <= size / 10**9 + Fraction(1, 10**15)


def simulated(problem, count, iterate=None):
    """The gaps of so many runs in plain floats, which must seldom land on a kink."""
    f, noise, rng = problem.objective, problem.noise, np.random.default_rng(0)
    kinks, slopes = np.array(f.kinks, float), np.array(f.slopes, float)
    curvatures = np.array(getattr(f, "curvatures", 0 * slopes), float)
    anchors = [*f.kinks[:1], *f.kinks] or [0]
    heights, anchors = np.array([f.gap(x) for x in anchors], float), np.array(anchors, float)

    def gap(x):
        i = np.searchsorted(kinks, x)
        return heights[i] + (x - anchors[i]) * (slopes[i] + curvatures[i] * (x + anchors[i]) / 2)

    def draw():
        if isinstance(noise, Law):
            values, chances = np.array(noise.atoms, float).T
            return rng.choice(values, count, p=chances)
        standard = {
            "Normal": rng.standard_normal,
            "Uniform": lambda count: rng.uniform(-1, 1, count),
            "Laplace": lambda count: rng.laplace(size=count),
            "StudentT": lambda count: rng.standard_t(float(noise.df), count),
        }
        return float(noise.scale) * standard[type(noise).__name__](count)

    shares = iterate.shares(problem.horizon) if iterate else [0] * (problem.horizon - 1) + [1]
    summand = gap if isinstance(iterate, TimeAverage) else np.asarray
    x = np.full(count, float(problem.start))
    total = float(shares[0]) * summand(x)
    for k, share in enumerate(shares[1:], 1):
        piece = np.searchsorted(kinks, x)
        x = x - float(problem.stepsize_at(k)) * (curvatures[piece] * x + slopes[piece] + draw())
        x = x.clip(float(f.domain.lower), float(f.domain.upper))
        total += float(share) * summand(x) if share else 0
    return total if summand is gap else gap(total)
