"""Theorem 2 without Assumptions 5 and 6 is false, at horizons that a computer can reach."""

from hypothesis import strategies as st

from lastiterate import (
    AimedKicks,
    Comparison,
    Problem,
    assuming,
    at_most,
    claim,
    expectation,
    sqrt,
)
from lastiterate.catalogue.assumptions import assume_plain_sgd
from lastiterate.catalogue.paper import ITERATES, paper
from lastiterate.catalogue.paper.theorem_2 import guarantee
from lastiterate.model import Banded

_HORIZONS = st.sampled_from([10, 100, 1000, 10_000])
_AIMED_KICKS = st.builds(AimedKicks, _HORIZONS, sigma=st.sampled_from([2, 5]))


@claim(
    "theorem-2.kernel-oracles",
    source=paper("Theorem 2, without Assumptions 5 and 6"),
    indexing=ITERATES,
    given=_AIMED_KICKS.map(lambda kicks: kicks.problem),
    expected="refuted",
)
def kernel_oracles(problem: Problem) -> Comparison:
    """Bound (2), for noise whose law may depend on the step and the state.

    The paper does not claim this, and its Theorem 3 shows that it fails for large enough n.
    """
    assume_plain_sgd(problem)
    oracle = problem.noise
    assuming(isinstance(oracle, Banded), "the law of W_k is Q_k(X_k, ·)")
    assert isinstance(oracle, Banded)
    assuming(problem.has_fixed_stepsize, "the stepsize η is fixed")
    assuming(all(law.mean == 0 for law in oracle.laws), "every Q_k(x, ·) is centred")
    sigma = sqrt(max(law.second_moment for law in oracle.laws))
    return at_most(expectation(problem), guarantee(problem, sigma))
