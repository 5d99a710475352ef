import numpy as np
import pytest
from hypothesis import strategies as st

from lastiterate import Verdict, assuming, at_least, at_most, claim, equal, recursion, total
from lastiterate.checking.proof import scopes
from lastiterate.checking.proof.proving import prove
from lastiterate_strategies import positives, rationals

COUNT, SHARE = st.integers(1, 20), rationals(0, 1)


def roots(n, c=2):
    return at_most(total(lambda t: 1 / np.sqrt(t), n), c * np.sqrt(n))


def telescoping(n, c=1):
    return equal(total(lambda t: 1 / t - 1 / (t + 1), n), c * n / (n + 1))


def noise_floor(n, q, b, c=1):
    assuming(q < 1)
    return at_most(recursion(lambda r, _: q * r + b, 1, n), q**n + c * b / (1 - q))


def bernoulli(n, q, c=1):
    return at_least((1 - q) ** n, 1 - c * q * n)


def from_the_third_term(n, c=1):
    assuming(n >= 3)
    return at_most(2 * n, c * total(lambda t: t, n))


@pytest.mark.parametrize(
    ("function", "given", "false"),
    [
        (roots, {}, 1.9),
        (telescoping, {}, 1.01),
        (noise_floor, {"q": SHARE, "b": positives()}, 0.99),
        (bernoulli, {"q": SHARE}, 0.99),
        (from_the_third_term, {}, 0.99),
    ],
)
def test_a_claim_about_every_n_needs_no_hint(function, given, false):
    true = claim(given={"n": st.integers(1, 500), **given})(function)
    assert prove(true).notes[0].endswith("by induction on n")
    assert prove(true.variant("false", "", c=false)).verdict is not Verdict.PROVED


def test_the_step_alone_proves_nothing():
    shifted = claim("c", given=COUNT)(lambda n: equal(total(lambda _: 1, n), n + 1))
    assert prove(shifted).verdict is Verdict.REFUTED


def test_there_is_no_induction_without_a_least_value(monkeypatch):
    """The claim at n follows from the claim at n − 1, and yet is false."""
    rare = claim("c", given=st.integers())(lambda n: at_most(-(10**100), n))
    assert prove(rare).verdict is Verdict.REFUTED
    number = scopes._number
    monkeypatch.setattr(scopes, "_number", lambda *a: number(*a)._replace(is_well_ordered=True))
    assert prove(rare).verdict is Verdict.PROVED
