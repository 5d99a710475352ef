"""Square roots, logarithms, exponentials and maxima that are exact where they can be, and
rigorous intervals elsewhere. Other kinds of number register their own."""

from fractions import Fraction
from functools import reduce, singledispatch

from lastiterate.arithmetic.estimate import Estimate
from lastiterate.arithmetic.number import Number
from lastiterate.arithmetic.surd import Surd


@singledispatch
def sqrt(x: Number) -> Number:
    """√x, exactly for a rational x.

    >>> sqrt(8) * sqrt(2)
    Fraction(4, 1)
    """
    estimate = rigorous(x)
    if estimate < 0:
        raise ValueError(f"sqrt({estimate}) is not real")
    if isinstance(estimate.exact, Fraction):
        return Surd.root(estimate.exact)
    return estimate.increasing("sqrt")


@singledispatch
def log(x: Number) -> Number:
    """The natural logarithm.

    >>> Fraction(69, 100) < log(2) < Fraction(70, 100)
    True
    """
    estimate = rigorous(x)
    if estimate <= 0:
        raise ValueError(f"log({estimate}) is not real")
    return Fraction(0) if estimate.exact == 1 else estimate.increasing("log")


@singledispatch
def exp(x: Number) -> Number:
    """The exponential."""
    estimate = rigorous(x)
    return Fraction(1) if estimate.exact == 0 else estimate.increasing("exp")


def maximum(*numbers: Number) -> Number:
    """Like `max`, but intervals may overlap."""
    if any(isinstance(number, Estimate) for number in numbers):
        return reduce(Estimate.maximum, map(rigorous, numbers))
    return max(numbers)


def minimum(*numbers: Number) -> Number:
    """Like `min`, but intervals may overlap."""
    return -maximum(*(-number for number in numbers))


def positive_part(x: Number) -> Number:
    """(x)₊ = max(x, 0)."""
    return maximum(x, x * 0)


def rigorous(value: object) -> Estimate:
    """Any number that has not been rounded, as an interval."""
    if (estimate := Estimate.of(value)) is None:
        raise TypeError(
            f"{value!r} is a {type(value).__name__}, which cannot decide an exact claim; "
            "use Fraction, and lastiterate's sqrt, log and exp"
        )
    return estimate
