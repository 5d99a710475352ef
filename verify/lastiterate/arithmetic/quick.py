"""Rationals in gmpy2, where they are some ten times quicker. Users never see them in that form."""

import math
from collections.abc import Sequence
from numbers import Rational as AnyRational
from typing import Any

from gmpy2 import mpq

from lastiterate.arithmetic.estimate import Estimate
from lastiterate.arithmetic.rationals import Rational, fraction
from lastiterate.arithmetic.surd import Surd


def quick(number: Any) -> Any:
    """The same number, in gmpy2 if it is rational. Anything else is returned as it is."""
    if type(number) is Rational:
        return mpq(*number.as_integer_ratio())
    if type(number) is int:
        return mpq(number)
    if type(number) is mpq or not isinstance(number, AnyRational):
        return number
    return mpq(int(number.numerator), int(number.denominator))


def plain(number: Any) -> Any:
    """The inverse of `quick`."""
    return fraction(number) if type(number) is mpq else number


def common_divisor(numbers: Sequence[Any]) -> Any:
    """The largest rational that they are all whole multiples of; 1 if all are 0."""
    above = math.gcd(*(number.numerator for number in numbers))
    return mpq(above or 1, math.lcm(*(number.denominator for number in numbers)))


def over_one_denominator(numbers: Sequence[Any]) -> tuple[list[Any], int]:
    """Whole numerators and their denominator; if any is irrational, the numbers and 1."""
    if any(type(number) is not Rational for number in numbers):
        return list(map(quick, numbers)), 1
    below = math.lcm(*{number.denominator for number in numbers})
    return [number.numerator * (below // number.denominator) for number in numbers], below


def size_in_bits(number: Any) -> int:
    """About how long a number is, or a sequence of numbers. Work on it grows with this."""
    if isinstance(number, mpq | AnyRational):
        return int(number.numerator.bit_length() + number.denominator.bit_length())  # type: ignore[union-attr]
    if isinstance(number, Surd):
        return size_in_bits([*number.terms, *number.terms.values()])
    if isinstance(number, Estimate):
        return size_in_bits([number.lower, number.upper])
    return 0 if number is None or isinstance(number, float) else sum(map(size_in_bits, number))
