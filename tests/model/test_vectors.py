import numpy as np
import pytest

from lastiterate import (
    Box,
    InputError,
    Vector,
    Verdict,
    assuming,
    at_most,
    audit,
    claim,
    less_than,
    squared_norm,
)
from lastiterate_strategies import vectors


def test_a_vector_equals_the_number_zero_only_if_it_is_the_zero_vector():
    assert Vector([0, 0]) == 0 == Vector([0])
    assert Vector([0, 1]) != 0
    assert Vector([1]) != 1


def test_a_hypothesis_that_a_vector_is_not_zero_is_kept_by_the_search_and_the_proof():
    @claim(given=vectors(), draws=20)
    def positive_norm(x):
        assuming(x != 0)
        return less_than(0, squared_norm(x))

    (result,) = audit(positive_norm, prove=True)
    assert result.verdict is Verdict.PROVED


def test_numpy_spellings_of_the_squared_norm_agree():
    x = Vector([1, "-1/2"])
    assert x.dot(x) == sum(x**2) == squared_norm(x) == 1.25


def test_a_projection_in_the_wrong_dimension_names_both_sides():
    with pytest.raises(InputError, match=r"Vector\(\[1\]\) and the domain .* differ in dimension"):
        Box([[0, 1], [0, 1]]).project(Vector([1]))


def test_an_exact_counter_that_is_used_as_an_index_says_what_to_write():
    @claim(at=[3])
    def indexed(n):
        return at_most(np.zeros(5, int)[np.arange(n)].sum(), 0)

    with pytest.raises(InputError, match=r"np.arange\(n, dtype=int\)"):
        indexed.check(n=3)
