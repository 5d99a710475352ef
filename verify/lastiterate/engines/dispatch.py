"""Choosing an engine."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from lastiterate.arithmetic import Estimate, Number
from lastiterate.engines.question import Average, Iterate, Observable, TimeAverage
from lastiterate.errors import InputError
from lastiterate.model import ContinuousLaw, Law, Memo, Point, Problem, Query


def expectation(
    problem: Problem,
    of: Observable | Callable[[Point], Number] | None = None,
    *,
    iterate: Iterate | None = None,
    engine: str = "auto",
    paths: int | None = None,
    seed: int | None = None,
) -> Estimate:
    """E[of(X_n)], by default E[f(X_n) − f⋆]. `iterate` picks another X_k, or an average."""
    if of is None:
        of = Observable.gap(problem)
    function = of.function if isinstance(of, Observable) else of
    noise, n = problem.noise, problem.horizon
    if isinstance(noise, ContinuousLaw):
        raise InputError(f"noise: {noise!r} has no exact expectation")
    oracle = Memo((lambda _: noise) if isinstance(noise, Law) else noise)
    shares = iterate.shares(n) if isinstance(iterate, Average | TimeAverage) else None
    summand = function if isinstance(iterate, TimeAverage) else lambda x: x
    first = shares[0] * summand(problem.start) if shares else None
    law: dict[Any, Any] = {(problem.start, None, None, first): 1}
    for k in range(1, iterate if isinstance(iterate, int) else n):
        following: dict[Any, Any] = defaultdict(int)
        for (x, last_w, last_g, total), mass in law.items():
            g = problem.subgradient_at(k, x)
            for w, p in oracle(Query(k, x, g, problem.stepsize_at(k), n, last_w, last_g)).atoms:
                y = problem.step(k, x, w)
                memory = (None, None) if isinstance(noise, Law) else (w, g)
                following[y, *memory, total + shares[k] * summand(y) if shares else None] += (
                    mass * p
                )
        law = following
    return Estimate.exactly(
        sum(
            mass * (total if isinstance(iterate, TimeAverage) else function(total if shares else x))
            for (x, _, _, total), mass in law.items()
        )
    )
