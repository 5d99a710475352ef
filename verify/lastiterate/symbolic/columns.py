"""The interpreter that evaluates expressions at many rational points at once, exactly.

A column of rationals is an array of whole numerators over one denominator. It carries a bound on
the numerators, and moves them from 64 bits to Python's own integers before any operation that could
overflow. Whatever a column cannot hold raises `NoColumnError`, and the caller then works point by
point.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gmpy2 import mpq

from lastiterate.arithmetic import Rational
from lastiterate.errors import NoColumnError
from lastiterate.symbolic.evaluation import EXACTLY
from lastiterate.symbolic.expression import Expression, Operation, interpret

_LARGEST_WORD = 2**62
_MAX_BITS = 512
"""The longest common denominator. Past it, the numbers are far shorter if each keeps its own."""


@dataclass(slots=True)
class Column:
    """Rationals with a common denominator. If `numerators` is one `int` instead of an array, every
    row holds the same number.

    >>> thirds = Column.listing([mpq(1, 3), mpq(-2, 3)])
    >>> (thirds * thirds + Column.of(mpq(1, 2))).number(1)
    mpq(17,18)
    """

    numerators: Any
    denominator: int
    bound: int
    """An upper bound on the absolute value of every numerator, and at least 1."""

    @staticmethod
    def of(number: Any) -> Column:
        """A rational as a constant column. A column is returned as it is."""
        if type(number) is Column:
            return number
        if type(number) not in (mpq, Rational):
            raise NoColumnError
        above, below = map(int, number.as_integer_ratio())
        return Column(above, below, abs(above) or 1)

    @staticmethod
    def listing(numbers: Sequence[Any]) -> Column:
        """A column with one row for each of the numbers."""
        whole, below, bound = _aligned(*map(Column.of, numbers))
        return Column(np.array(whole, _kind_for(bound)), below, bound)

    @staticmethod
    def joined(columns: Sequence[Column]) -> Column:
        """The rows of all the columns, one after another."""
        whole, below, bound = _aligned(*columns)
        return Column(np.concatenate(whole), below, bound)

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, rows: Any) -> Column:
        return Column(self.numerators[rows], self.denominator, self.bound)

    def number(self, row: int) -> Any:
        above = self.numerators if self.is_constant else int(self.numerators[row])
        return mpq(above, self.denominator)

    @property
    def is_constant(self) -> bool:
        return type(self.numerators) is int

    def spread(self, length: int) -> Column:
        """The same column with an array of `length` rows, even if it is constant."""
        if not self.is_constant:
            return self
        whole = np.full(length, self.numerators, _kind_for(self.bound))
        return Column(whole, self.denominator, self.bound)

    def __add__(self, other: Column) -> Column:
        (these, those), below, bound = _aligned(self, other, room=2)
        return Column(these + those, below, bound)

    def __mul__(self, other: Column) -> Column:
        bound, below = self.bound * other.bound, self.denominator * other.denominator
        return Column(self._up_to(bound) * other._up_to(bound), below, bound)

    def floor(self) -> Column:
        whole = self._up_to(max(self.bound, self.denominator)) // self.denominator
        return Column(whole, 1, self.bound // self.denominator + 1)

    def against(self, other: Column, operation: Callable[[Any, Any], Any]) -> Any:
        """Compare with another column, row by row, and return an array of bools."""
        return operation(*_aligned(self, other)[0])

    def limited(self, end: Column, choose: Callable[[Any, Any], Any]) -> Column:
        """The smaller or the larger of each row and `end`, where `choose` is `np.minimum` or
        `np.maximum`."""
        (these, limit), below, bound = _aligned(self, end)
        return Column(choose(these, limit), below, bound)

    def places_among(self, cuts: Sequence[Any]) -> Any:
        """Where each row lies among increasing `cuts`: 0 if left of the first, 1 if on it, 2 if
        between it and the next, and so on."""
        scaled, past = (mpq(cut) * self.denominator for cut in cuts), self.bound + 1
        firsts = (int(first) for t in scaled for first in (math.ceil(t), math.floor(t) + 1))
        inside = np.array([min(max(first, -past), past) for first in firsts], _kind_for(past))
        return np.searchsorted(inside, self._up_to(past), side="right")

    def reduced(self) -> Column:
        """The same numbers with the least common denominator, and the least bound."""
        divisor = math.gcd(int(np.gcd.reduce(self.numerators)), self.denominator)
        whole = self._up_to(max(self.bound, divisor)) // divisor
        bound = int(abs(whole).max()) or 1
        return Column(whole.astype(_kind_for(bound)), self.denominator // divisor, bound)

    def _up_to(self, bound: int) -> Any:
        """The numerators, in an integer type that can hold results as large as `bound`."""
        if bound < _LARGEST_WORD or self.is_constant:
            return self.numerators
        return self.numerators.astype(object)


def _kind_for(bound: int) -> Any:
    return np.int64 if bound < _LARGEST_WORD else object


def _aligned(*columns: Column, room: int = 1) -> tuple[list[Any], int, int]:
    """Bring columns to a common denominator. Returns their numerators, that denominator, and `room`
    times a bound on the numerators."""
    below = math.lcm(*[column.denominator for column in columns])
    if below.bit_length() > _MAX_BITS:
        raise NoColumnError
    pairs = [(column, below // column.denominator) for column in columns]
    bound = room * max([column.bound * factor for column, factor in pairs])
    whole = [c._up_to(bound) if factor == 1 else c._up_to(bound) * factor for c, factor in pairs]
    return whole, below, bound


def columns_of(expressions: Sequence[Expression], value_of: Callable[[Any], Any]) -> list[Any]:
    """Evaluate the expressions, where `value_of` gives a column or a number for each variable. A
    result that depends on a column is a column, or an array of bools if it is a comparison."""

    def meaning(node: Expression, *arguments: Any) -> Any:
        if not arguments:
            return value_of(node.content) if node.variables else node.content
        if Column not in map(type, arguments):
            return EXACTLY[node.operation](*arguments)
        first, *others = map(Column.of, arguments)
        match node.operation:
            case Operation.ADD | Operation.MULTIPLY:
                return EXACTLY[node.operation](first, *others)
            case Operation.LESS | Operation.EQUAL:
                return first.against(others[0], EXACTLY[node.operation])
            case Operation.FLOOR:
                return first.floor()
        raise NoColumnError

    return interpret(expressions, meaning)
