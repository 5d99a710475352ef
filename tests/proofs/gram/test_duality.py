"""Each condition of the rule is dropped in turn, where a false bound would follow."""

from dataclasses import replace

import pytest
from gmpy2 import mpq

from lastiterate.proofs.gram.duality import certifies, is_positive_semidefinite
from lastiterate.proofs.gram.programme import Programme
from lastiterate.proofs.gram.run import Inner, Scalar

XX, XY, YY, GAP = Inner(0, 0), Inner(0, 1), Inner(1, 1), Scalar("f", 0)


def form(terms):
    return {name: mpq(coefficient) for name, coefficient in terms.items()}


def programme(lhs, rhs, *inequalities):
    vectors = [{0: mpq(1)}, {1: mpq(1)}]
    return Programme(
        2, vectors, list(map(form, inequalities)), [], form(lhs), form(rhs), {}, (), ""
    )


IN_BALLS = programme({XY: 2}, {None: 2}, {None: 1, XX: -1}, {None: 1, YY: -1})


def test_a_tight_bound_is_certified():
    assert certifies(IN_BALLS, [mpq(1), mpq(1)])


def test_the_matrix_and_the_constant_term_must_both_be_non_negative():
    false = replace(IN_BALLS, rhs={None: 2 - mpq(1, 10**30)})
    assert not certifies(false, [mpq(1), mpq(1)])
    assert not certifies(false, [mpq(1), 1 - mpq(1, 10**30)])


def test_only_an_equation_may_have_a_negative_weight():
    false = programme({None: 1}, {XX: 1}, {None: 1, XX: -1})
    assert not certifies(false, [mpq(-1)])
    assert certifies(replace(false, inequalities=[], equations=false.inequalities), [mpq(-1)])


def test_no_gap_may_be_left():
    assert not certifies(programme({GAP: mpq(1, 10**30)}, {XX: 1}), [])


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        ([[0, 0], [0, 1]], True),
        ([[0, 1], [1, 5]], False),
        ([[1, 2], [2, 4]], True),
        ([[1, 1, 1], [1, 1, 2], [1, 2, 9]], False),
        ([[2, 0], [0, -1]], False),
    ],
)
def test_a_singular_matrix_is_judged_exactly(matrix, expected):
    assert is_positive_semidefinite([list(map(mpq, row)) for row in matrix]) is expected
