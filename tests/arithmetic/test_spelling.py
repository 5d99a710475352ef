import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lastiterate import InputError, exact, sqrt
from lastiterate.arithmetic import brief, extended, rational, spell, whole
from lastiterate.errors import TooLargeError


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        (0.1, Fraction(1, 10)),
        (np.float64(0.1), Fraction(1, 10)),
        (np.float32(0.1), Fraction(1, 10)),
        (np.int64(3), 3),
        (Decimal("1E-3"), Fraction(1, 1000)),
        (" 1 / 3 ", Fraction(1, 3)),
        ("−1/2", Fraction(-1, 2)),
        ("1⁄4", Fraction(1, 4)),
        ("2.5E+3", 2500),
        (".5", Fraction(1, 2)),
        ("-.5", Fraction(-1, 2)),
        ("5.", 5),
        ("+1_000", 1000),
        ("010", 10),
        ("1e-30", Fraction(1, 10**30)),
    ],
)
def test_a_number_means_what_was_typed(typed, value):
    assert rational(typed) == value
    assert type(rational(typed).numerator) is int


@pytest.mark.parametrize(
    "typed",
    ["", "nan", math.nan, math.inf, "1/0", "1,5", "1 1/2", "1½", "10²", "1/2/3", True, None],
)
def test_what_is_no_number_is_refused_by_name(typed):
    with pytest.raises(InputError, match=r"^start: "):
        rational(typed, "start")


@pytest.mark.parametrize("typed", ["1e-999999999", "1e" + "9" * 5000, "9" * 50_000])
def test_huge_numbers_are_refused(typed):
    with pytest.raises(TooLargeError, match="digits"):
        rational(typed)


def test_roots():
    assert exact("0.3/sqrt(n)", horizon=100) == Fraction(3, 100)
    assert exact("1/2/SQRT(n)", horizon=2) == exact("√2/4") == sqrt(2) / 4
    assert exact("1e-1 - 2*sqrt(3)") == Fraction(1, 10) - sqrt(12)
    assert extended("−Inf") == -math.inf
    assert whole("1e6", "horizon") == 10**6


@given(st.fractions(), st.fractions(), st.integers(0, 10**12))
def test_spelling_reads_back(a, b, radicand):
    number = a + b * sqrt(radicand)
    assert exact(spell(number)) == number


def test_long_numbers_are_spelt_whole_and_marked_when_cut():
    assert len(spell(Fraction(1, 10**6000))) == 6003
    assert brief(Fraction(1, 3**200)).startswith("≈3.7648")


@settings(max_examples=300)
@given(st.text() | st.lists(st.sampled_from([*"0123456789+-−/.e_ *()n√", "sqrt("])).map("".join))
def test_any_text_gives_a_value_or_a_clear_error(text):
    try:
        number = exact(text, "key", horizon=7)
    except InputError as error:
        message = str(error)
    else:
        message = f"key: {exact(spell(number)) - number}"
        assert message == "key: 0"
    assert message.startswith("key: ")
