import math
import operator
from fractions import Fraction

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lastiterate import Estimate, Evidence, InputError, Rational, exp, log, maximum, sqrt
from lastiterate.arithmetic import Attempt, UndecidedError
from lastiterate.arithmetic.mp import MpRatio

small = st.fractions(-9, 9, max_denominator=12)
terms = st.lists(st.tuples(small, st.sampled_from([1, 2, 3, 6, 8, 15, 2 * 211**2])), max_size=3)
operations = st.sampled_from([operator.add, operator.sub, operator.mul, operator.truediv])


def surd(pairs):
    return sum((c * sqrt(d) for c, d in pairs), Fraction(0))


def reference(pairs):
    return sum((mpmath.mpf(c) * mpmath.sqrt(d) for c, d in pairs), mpmath.mpf(0))


@given(terms, terms, operations)
def test_surds_agree_with_200_digits(a, b, operation):
    if operation is operator.truediv and surd(b) == 0:
        return
    found = operation(surd(a), surd(b))
    with mpmath.workdps(200):
        true = Fraction(str(operation(reference(a), reference(b))))
    assert abs(found - true) < Fraction(1, 10**150)
    assert math.floor(found) <= found < math.floor(found) + 1


def test_equal_surds_are_equal_however_they_were_made():
    big = sqrt(2 * 211**2)
    assert big == 211 * sqrt(2)
    assert hash(big) == hash(211 * sqrt(2))
    assert big - 211 * sqrt(2) == 0
    assert type(sqrt(2) * sqrt(8)) is Rational


def test_a_surd_is_told_from_a_very_near_fraction():
    below = Fraction(math.isqrt(2 * 10**600), 10**300)
    assert below < sqrt(2) < below + Fraction(1, 10**300)


@pytest.mark.parametrize("number", [sqrt(2), log(2)])
@pytest.mark.parametrize("operation", [operator.add, operator.lt, operator.eq])
def test_rounded_floats_do_not_mix_in(number, operation):
    with pytest.raises(InputError, match="rounded"):
        operation(number, 3**0.5)


@given(st.lists(small, min_size=3, max_size=3), st.lists(small, min_size=3, max_size=3), operations)
def test_interval_arithmetic_holds_every_value(a, b, operation):
    (a_low, x, a_high), (b_low, y, b_high) = sorted(a), sorted(b)
    first, second = Estimate.between(a_low, a_high), Estimate.between(b_low, b_high)
    if operation is operator.truediv and b_low <= 0 <= b_high:
        with pytest.raises(UndecidedError):
            first / second
        return
    for found, true in [
        (operation(first, second), operation(x, y)),
        (abs(first), abs(x)),
        (first**2, x**2),
        (first**3, x**3),
        (maximum(first, second), max(x, y)),
    ]:
        assert found.lower <= true <= found.upper
        assert found.floats()[0] <= true <= found.floats()[1]


@pytest.mark.parametrize("x", [Fraction(1, 3), 1 + Fraction(1, 10**60), Fraction(700)])
@pytest.mark.parametrize(("ours", "theirs"), [(log, mpmath.log), (exp, mpmath.exp)])
def test_log_and_exp_enclose(x, ours, theirs):
    with mpmath.workdps(400):
        true = Fraction(str(theirs(mpmath.mpf(x))))
    assert ours(x).lower < true < ours(x).upper


def test_overlap_is_undecided_until_refined():
    def compare():
        return log(2 + Fraction(1, 10**60)) > log(2)

    with pytest.raises(UndecidedError):
        compare()
    with Attempt(refinement=1) as attempt:
        assert compare()
    assert attempt.evidence is Evidence.ENCLOSURE


def test_the_weakest_evidence_wins_and_no_bound_stays_no_bound():
    open_ended = Estimate.between(1, math.inf, Evidence.STATISTICAL)
    total = 2 * open_ended + log(2)
    assert (total.evidence, total.upper) == (Evidence.STATISTICAL, math.inf)
    with pytest.raises(UndecidedError):
        assert total <= 10**100


def test_floats_of_tiny_and_huge_ends_are_outward():
    assert Estimate.exactly(Fraction(1, 10**400)).floats() == (0.0, 5e-324)
    assert Estimate.exactly(10**400).floats() == (1.7976931348623157e308, math.inf)


@given(st.fractions(), st.fractions().filter(bool), operations)
def test_mpmath_ratios_never_round(a, b, operation):
    assert operation(MpRatio.of(a), MpRatio.of(b)).as_exact() == operation(a, b)
    assert (MpRatio.of(a) < b) == (a < b)


def test_mpmath_tells_numbers_apart_past_its_working_precision():
    assert MpRatio.of(1) != Fraction(2**80 + 1, 2**80)


def test_a_root_leaves_mpmath_and_a_decimal_does_not():
    assert sqrt(MpRatio.of(2)) * MpRatio.of(3) == sqrt(18)
    assert type(tenth := MpRatio.of(1) * 0.1) is MpRatio
    assert tenth == Fraction(1, 10)


def test_dividing_by_a_long_sum_of_roots_gives_an_interval():
    total = sum(map(sqrt, range(2, 60)))
    one = sqrt(2) / total * total / sqrt(2)
    assert one.lower < 1 < one.upper < 1 + Fraction(1, 10**30)
    assert (1 / Estimate.exactly(total)).evidence is Evidence.ENCLOSURE
