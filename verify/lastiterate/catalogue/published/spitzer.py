"""Spitzer's identity. Its right side is a plain sum, so it is also a check on each engine."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    Law,
    Number,
    Observable,
    assuming,
    at_most,
    claim,
    equal,
    expectation,
)
from lastiterate.catalogue.published import ITERATES
from lastiterate.catalogue.published.kingman import GRADIENTS, walk
from lastiterate_strategies import stepsizes

POSITION = Observable(lambda x: x, lower=0, lipschitz=1)


def positive_parts(gradient: Law, stepsize: Number, n: int) -> Iterator[Number]:
    """E[S_k⁺] for k = 1, …, n, where S_k = −η(g_1 + … + g_k)."""
    sums: dict[Any, Any] = {0: 1}
    for _ in range(n):
        following: Any = Counter()
        for total, mass in sums.items():
            for g, chance in gradient.atoms:
                following[total + g] += mass * chance
        sums = following
        yield -stepsize * sum(total * mass for total, mass in sums.items() if total < 0)


@claim(
    "published.spitzer",
    source="after Spitzer (1956); from a restatement",
    indexing=ITERATES,
    given={"gradient": GRADIENTS, "stepsize": stepsizes(), "n": st.integers(1, 12)},
    draws=100,
)
def identity(
    gradient: Law, stepsize: Number, n: int, *, engine: str = "exact"
) -> Iterator[Comparison]:
    """For f = εx on [0, ∞), x_1 = 0 and i.i.d. g, E x_{n+1} = Σ_{k ≤ n} E[S_k⁺]/k, where
    S_k = −η(g_1 + … + g_k)."""
    assuming(n >= 1, "n ≥ 1")
    position = expectation(walk(gradient, stepsize, n + 1), POSITION, engine=engine)
    parts = enumerate(positive_parts(gradient, stepsize, n), 1)
    total = sum(part / k for k, part in parts)
    if engine == "exact":
        yield equal(position, total)
    else:
        yield at_most(position.lower, total, "the lower end")
        yield at_most(total, position.upper, "the upper end")


enclosed = identity.variant(
    "published.spitzer.enclosure",
    "The engine 'enclosure' brackets Spitzer's sum.",
    engine="enclosure",
    draws=40,
)
sampled = identity.variant(
    "published.spitzer.sampled",
    "The engine 'sample' brackets Spitzer's sum.",
    engine="sample",
    draws=30,
)


for checked in (identity, enclosed, sampled):
    checked.mutant("shifted", "With E[S_k⁺]/(k + 1).", replace={"part / k": "part / (k + 1)"})
