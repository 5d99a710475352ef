"""Roots, powers, logarithms and exponentials: exact where possible, and otherwise rigorous
intervals.

They are only declared here, so that each kind of number can both call them and register its own
version. `functions.py` has the versions for rationals, surds and intervals.
"""

from __future__ import annotations

from functools import singledispatch
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lastiterate.arithmetic.number import Number


@singledispatch
def sqrt(x: Any) -> Number:
    """√x, exactly for a rational x.

    >>> sqrt(8) * sqrt(2)
    Fraction(4, 1)
    """
    raise NotImplementedError


@singledispatch
def log(x: Any) -> Number:
    """The natural logarithm.

    >>> 0.69 < log(2) < 0.70
    True
    """
    raise NotImplementedError


@singledispatch
def exp(x: Any) -> Number:
    """The exponential."""
    raise NotImplementedError


@singledispatch
def power(base: Any, exponent: Any) -> Number:
    """base ** exponent, for an exponent that need not be a plain int."""
    raise NotImplementedError
