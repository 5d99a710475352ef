"""Conversions to and from gmpy2's rationals, which are about ten times faster than `Fraction`s.
Engines use them internally, and users never see one."""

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
    """The largest rational of which all the numbers are whole multiples, or 1 if all are 0."""
    above = math.gcd(*(number.numerator for number in numbers))
    return mpq(above or 1, math.lcm(*(number.denominator for number in numbers)))


def over_one_denominator(numbers: Sequence[Any]) -> tuple[list[Any], int]:
    """The numerators of the numbers over their common denominator, and that denominator. If any
    number is irrational, the result is the numbers themselves and 1."""
    if any(type(number) is not Rational for number in numbers):
        return list(map(quick, numbers)), 1
    below = math.lcm(*{number.denominator for number in numbers})
    return [number.numerator * (below // number.denominator) for number in numbers], below


def size_in_bits(number: Any) -> int:
    """The approximate length of a number, or of a sequence of numbers. The cost of arithmetic grows
    with it."""
    if isinstance(number, mpq | AnyRational):
        return int(number.numerator.bit_length() + number.denominator.bit_length())  # type: ignore[union-attr]
    if isinstance(number, Surd):
        return size_in_bits([*number.terms, *number.terms.values()])
    if isinstance(number, Estimate):
        return size_in_bits([number.lower, number.upper])
    return 0 if number is None or isinstance(number, float) else sum(map(size_in_bits, number))
