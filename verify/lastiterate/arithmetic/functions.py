"""The elementary functions on rationals, surds and intervals, and a maximum and minimum of
intervals that may overlap."""

from fractions import Fraction
from functools import reduce, singledispatch
from typing import Any

from gmpy2 import iroot

from lastiterate.arithmetic.attempt import Attempt
from lastiterate.arithmetic.elementary import exp, log, power, sqrt
from lastiterate.arithmetic.estimate import Estimate
from lastiterate.arithmetic.number import Number, Operators, is_infinite
from lastiterate.arithmetic.rationals import Rational, as_rational
from lastiterate.arithmetic.surd import Surd
from lastiterate.errors import InputError

_LONGEST_EXACT_ROOT = 2**10
"""For an exponent p/q with a larger q, a power is an interval even where it is rational."""


@sqrt.register(object)
def _root(x: Number) -> Number:
    estimate = rigorous(x)
    if estimate < 0:
        raise ValueError(f"sqrt({estimate}) is not real")
    if isinstance(estimate.exact, Fraction):
        return Surd.root(estimate.exact)
    return estimate.increasing("sqrt")


@log.register(object)
def _logarithm(x: Number) -> Number:
    estimate = rigorous(x)
    if estimate <= 0:
        raise ValueError(f"log({estimate}) is not real")
    return Rational(0) if estimate.exact == 1 else estimate.increasing("log")


@exp.register(object)
def _exponential(x: Number) -> Number:
    estimate = rigorous(x)
    return Rational(1) if estimate.exact == 0 else estimate.increasing("exp")


@power.register(object)
def _power(base: Any, exponent: Any) -> Any:
    base, exponent = _known(base), _known(exponent)
    if isinstance(base, Surd) and not base.has_exact_reciprocal and exponent < 0:
        base = Estimate.between(*base.bracket(Attempt.current().bits))
    if isinstance(exponent, Fraction) and exponent.denominator == 1:
        return base**exponent.numerator
    if base < 0:
        raise ValueError(f"a negative number to the power {exponent} is not real")
    if base == 0:
        return base if exponent > 0 else 1 / base
    if isinstance(exponent, Fraction):
        p, q = exponent.as_integer_ratio()
        if isinstance(base, Surd) and len(base.terms) == 1:
            return power(base * base, exponent / 2)
        if (root := _exact_root(base, q)) is not None:
            return root**p
        if q == 2:
            return sqrt(base**p)
    return exp(exponent * log(base))


def _known(number: Any) -> Any:
    """The number as a rational or a surd if its value is exact, and otherwise as an interval."""
    if isinstance(number, Estimate):
        return number if number.exact is None else number.exact
    return number if isinstance(number, Surd) else rigorous(number).exact


def _exact_root(base: Any, degree: int) -> Number | None:
    """The root of this degree, if it is rational or the square root of a rational."""
    if type(base) is not Rational or degree > _LONGEST_EXACT_ROOT:
        return None
    odd_or_half = degree if degree % 2 else degree // 2
    (above, is_whole), (below, is_too) = (iroot(n, odd_or_half) for n in base.as_integer_ratio())
    if not (is_whole and is_too):
        return None
    root = Rational(int(above), int(below))
    return root if degree % 2 else Surd.root(root)


def maximum(*numbers: Number) -> Number:
    """Like `max`, but intervals may overlap."""
    if any(isinstance(number, Estimate) for number in numbers):
        return reduce(Estimate.maximum, map(rigorous, numbers))
    for number in numbers:
        if hasattr(type(number), "largest_of"):  # Only a stand-in has this method.
            return number.largest_of(numbers)  # type: ignore[attr-defined,no-any-return]
    return max(map(unrounded, numbers))  # type: ignore[no-any-return]


def minimum(*numbers: Number) -> Number:
    """Like `min`, but intervals may overlap."""
    return -maximum(*(-number for number in numbers))


@singledispatch
def positive_part(x: Number) -> Number:
    """(x)₊ = max(x, 0)."""
    return maximum(x, x * 0)


def unrounded(value: Any) -> Any:
    """Any type of number as one of ours, or as ±inf. A rounded float raises an error."""
    if type(value) is Rational or isinstance(value, Operators) or is_infinite(value):
        return value
    if getattr(value, "shape", None) == () and isinstance(value.item(), Operators):
        return value.item()
    if (number := as_rational(value)) is None:
        raise InputError(f"{value!r} is a {type(value).__name__}, not a number")
    return number


def rigorous(value: object) -> Estimate:
    """Any finite number as an `Estimate`. A rounded float raises an error."""
    if (estimate := Estimate.of(value)) is None:
        raise TypeError(f"{value!r} is a {type(value).__name__}, not a finite number")
    return estimate
