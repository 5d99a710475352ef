"""Standard laws whose moments are known exactly. They go by their names in `scipy.stats`, which
itself gives moments only as floats."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from lastiterate.arithmetic import Number, Rational

MEAN_AND_VARIANCE: dict[str, Callable[..., tuple[Any, Any]]] = {
    "norm": lambda: (0, 1),
    "uniform": lambda: (Rational(1, 2), Rational(1, 12)),
    "laplace": lambda: (0, 2),
    "expon": lambda: (1, 1),
    "cauchy": lambda: (None, math.inf),
    "t": lambda df: (0 if df > 1 else None, df / (df - 2) if df > 2 else math.inf),
    "gamma": lambda a: (a, a),
    "chi2": lambda df: (df, 2 * df),
    "beta": lambda a, b: (a / (a + b), a * b / ((a + b) ** 2 * (a + b + 1))),
    "triang": lambda c: ((1 + c) / 3, (1 - c + c**2) / 18),
    "pareto": lambda b: (
        b / (b - 1) if b > 1 else None,
        b / ((b - 1) ** 2 * (b - 2)) if b > 2 else math.inf,
    ),
    "bernoulli": lambda p: (p, p * (1 - p)),
    "binom": lambda n, p: (n * p, n * p * (1 - p)),
    "poisson": lambda mu: (mu, mu),
    "skellam": lambda mu1, mu2: (mu1 - mu2, mu1 + mu2),
    "randint": lambda low, high: ((low + high - 1) / 2, ((high - low) ** 2 - 1) / 12),
}
"""For each family, a function from its shape parameters to its mean and variance, at loc = 0 and
scale = 1. The mean is None if it does not exist."""

SYMMETRIC = frozenset({"norm", "uniform", "laplace", "t"})
DISCRETE = frozenset({"bernoulli", "binom", "poisson", "skellam", "randint"})
MAX_TRIALS = 256
"""The most trials for which a binomial law is listed value by value."""

_EVEN_MOMENTS: dict[str, Callable[[int], Any]] = {
    "norm": lambda order: math.prod(range(1, order, 2)),
    "uniform": lambda order: Rational(1, (order + 1) * 2**order),
    "laplace": math.factorial,
}


def central_moment(family: str, shapes: Sequence[Number], order: int) -> Any:
    """E[(W − EW)^order] for a standard law. It is inf if it diverges, and None if we do not know
    it."""
    if order <= 2:
        return (1, 0, MEAN_AND_VARIANCE[family](*shapes)[1])[order]
    if family not in _EVEN_MOMENTS:
        return None
    return 0 if order % 2 else _EVEN_MOMENTS[family](order)


def binomial_chances(trials: int, chance: Any) -> list[Any]:
    rest = 1 - chance
    return [math.comb(trials, j) * chance**j * rest ** (trials - j) for j in range(trials + 1)]


def centred_sample(family: str, shapes: Sequence[Number], generator: Any, count: int) -> Any:
    """An array of draws, each less the mean."""
    own = {"norm": generator.normal, "uniform": generator.uniform, "laplace": generator.laplace}
    if family in own:
        drawn = own[family](size=count)
    else:
        from scipy import stats

        parameters = (int(shape) if shape % 1 == 0 else float(shape) for shape in shapes)  # type: ignore[call-overload,operator]
        drawn = getattr(stats, family).rvs(*parameters, size=count, random_state=generator)
    return drawn - float(MEAN_AND_VARIANCE[family](*shapes)[0])
