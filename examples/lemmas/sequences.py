"""Lemmas about plain numbers and sequences.

lastiterate audit examples/lemmas/sequences.py --prove
lastiterate tighten examples/lemmas/sequences.py adagrad-sum factor
"""

from itertools import accumulate

from hypothesis import strategies as st

from lastiterate import assuming, at_most, claim, log, sqrt
from lastiterate_strategies import rationals


@claim(given=st.lists(rationals(0, 4), min_size=1, max_size=12))
def adagrad_sum(squares, factor=2):
    """Σ a_t/√(a_1 + ... + a_t) ≤ 2√(Σ a_t)."""
    assuming(squares[0] > 0, "a_1 > 0")
    terms = (a / sqrt(total) for a, total in zip(squares, accumulate(squares), strict=True))
    return at_most(sum(terms), factor * sqrt(sum(squares)))


@claim(given={"a": rationals(), "b": rationals(), "weight": rationals(0)})
def young(a, b, weight):
    """2ab ≤ a²/w + wb²."""
    assuming(weight > 0)
    return at_most(2 * a * b, a**2 / weight + weight * b**2)


@claim(given=rationals(0))
def logarithm(x):
    """x/(1 + x) ≤ log(1 + x)."""
    return at_most(x / (1 + x), log(1 + x))
