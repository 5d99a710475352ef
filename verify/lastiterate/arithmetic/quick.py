"""Rationals in gmpy2, where they are some ten times quicker. Users never see them in that form."""

import numbers
from typing import Any

from gmpy2 import mpq

from lastiterate.arithmetic.estimate import Estimate
from lastiterate.arithmetic.rationals import Rational, fraction
from lastiterate.arithmetic.surd import Surd


def quick(number: Any) -> Any:
    """The same number, in gmpy2 if it is rational. Anything else is returned as it is."""
    if type(number) is Rational:
        return mpq(*number.as_integer_ratio())
    if type(number) is mpq or not isinstance(number, numbers.Rational):
        return number
    return mpq(int(number.numerator), int(number.denominator))


def plain(number: Any) -> Any:
    """The inverse of `quick`."""
    return fraction(number) if type(number) is mpq else number


def size_in_bits(number: Any) -> int:
    """About how long a number is, or a sequence of numbers. Work on it grows with this."""
    if isinstance(number, mpq | numbers.Rational):
        return int(number.numerator.bit_length() + number.denominator.bit_length())  # type: ignore[union-attr]
    if isinstance(number, Surd):
        return size_in_bits([*number.terms, *number.terms.values()])
    if isinstance(number, Estimate):
        return size_in_bits([number.lower, number.upper])
    return 0 if number is None or isinstance(number, float) else sum(map(size_in_bits, number))
