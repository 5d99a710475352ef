"""Published worst cases of first-order methods, against PEPit's own examples of them.

`rate.NAME` times the worst case in floats, from the claim's function to the number. `certify.NAME`
times all of `tighten`, which ends in a replayed witness and a checked certificate.
"""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from benchmarks.job import Job
from benchmarks.measuring import call


class Rate(NamedTuple):
    """A claim of `rate_claims.py`, and the example of PEPit with its arguments but for n. The
    `formula` is the exact rate, where the example gives only an upper bound."""

    claim: str
    steps: int
    example: str
    arguments: dict[str, float]
    formula: float | None = None


_CONVEX = "unconstrained_convex_minimization:wc_"
_STRONG = {"L": 1, "mu": 0.1}
RATES = (
    *(
        Rate("gradient_descent", n, f"{_CONVEX}gradient_descent", {"L": 1, "gamma": 1})
        for n in (10, 20)
    ),
    *(
        Rate(
            "subgradient_method",
            n,
            f"{_CONVEX}subgradient_method",
            {"M": 1, "gamma": 1 / math.sqrt(n + 1)},
        )
        for n in (10, 20)
    ),
    Rate("non_convex", 10, "nonconvex_optimization:wc_gradient_descent", {"L": 1, "gamma": 1}),
    Rate("contraction", 5, "tutorials:wc_gradient_descent_contraction", _STRONG | {"gamma": 1}),
    Rate("nesterov", 10, f"{_CONVEX}accelerated_gradient_convex_simplified", {"L": 1, "mu": 0}),
    Rate("optimised_gradient", 10, f"{_CONVEX}optimized_gradient", {"L": 1}),
    Rate("optimised_for_gradient", 10, f"{_CONVEX}optimized_gradient_for_gradient", {"L": 1}),
    Rate(
        "silver_steps",
        7,
        f"{_CONVEX}gradient_descent_silver_stepsize_convex",
        {"L": 1},
        1 / (4 * (1 + math.sqrt(2)) ** 3 - 2),
    ),
    Rate("triple_momentum", 5, f"{_CONVEX}triple_momentum", _STRONG),
    Rate("information_theoretic", 5, f"{_CONVEX}information_theoretic", _STRONG),
)


def rates() -> Iterator[Job]:
    for rate in RATES:
        name = f"{rate.claim.replace('_', '-')}.{rate.steps}"
        peers = {
            f"PEPit {solver}": cache(call("peers.pepit:worst_case", rate, solver))
            for solver in ("CLARABEL", "SCS")
        }
        yield Job(f"rate.{name}", call("rate_claims:estimate", rate), peers, _is_near, ratio=2)
        peer = {"PEPit": peers["PEPit CLARABEL"]}
        yield Job(f"certify.{name}", call("rate_claims:bracket", rate), peer, _holds_the_formula)


def _is_near(ours: float, theirs: tuple[float, float]) -> bool:
    """SCS stops at about four digits."""
    computed, published = theirs
    return math.isclose(ours, published, rel_tol=1e-5) and math.isclose(
        ours, computed, rel_tol=1e-2
    )


def _holds_the_formula(ours: tuple[float, float], theirs: tuple[float, float]) -> bool:
    return ours[0] < theirs[1] < ours[1]
