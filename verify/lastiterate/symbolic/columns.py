"""The interpreter for many rationals at once, as an array of whole numbers over one denominator.

Nothing is rounded. Each column carries a bound on its numerators, and they become Python's own
integers before any operation that could overflow 64 bits.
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
"""Numbers with unrelated denominators are much shorter apart than over a common one."""


@dataclass(slots=True)
class Column:
    """A single `int` in place of the array stands for one number in every row.

    >>> thirds = Column.listing([mpq(1, 3), mpq(-2, 3)])
    >>> (thirds * thirds + Column.of(mpq(1, 2))).number(1)
    mpq(17,18)
    """

    numerators: Any
    denominator: int
    bound: int
    """At least 1, and at least the size of every numerator."""

    @staticmethod
    def of(number: Any) -> Column:
        if type(number) is Column:
            return number
        if type(number) not in (mpq, Rational):
            raise NoColumnError
        above, below = map(int, number.as_integer_ratio())
        return Column(above, below, abs(above) or 1)

    @staticmethod
    def listing(numbers: Sequence[Any]) -> Column:
        whole, below, bound = _aligned(*map(Column.of, numbers))
        return Column(np.array(whole, _kind_for(bound)), below, bound)

    @staticmethod
    def joined(columns: Sequence[Column]) -> Column:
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
        """With an array, even if it is constant."""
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
        """The array that a comparison gives."""
        return operation(*_aligned(self, other)[0])

    def limited(self, end: Column, choose: Callable[[Any, Any], Any]) -> Column:
        """`choose` is `np.minimum` or `np.maximum`."""
        (these, limit), below, bound = _aligned(self, end)
        return Column(choose(these, limit), below, bound)

    def places_among(self, cuts: Sequence[Any]) -> Any:
        """For each row: 0 left of the first cut, 1 on it, 2 between it and the next, and so on."""
        scaled, past = (mpq(cut) * self.denominator for cut in cuts), self.bound + 1
        firsts = (int(first) for t in scaled for first in (math.ceil(t), math.floor(t) + 1))
        inside = np.array([min(max(first, -past), past) for first in firsts], _kind_for(past))
        return np.searchsorted(inside, self._up_to(past), side="right")

    def reduced(self) -> Column:
        """In lowest terms, and with the least bound."""
        divisor = math.gcd(int(np.gcd.reduce(self.numerators)), self.denominator)
        whole = self._up_to(max(self.bound, divisor)) // divisor
        bound = int(abs(whole).max()) or 1
        return Column(whole.astype(_kind_for(bound)), self.denominator // divisor, bound)

    def _up_to(self, bound: int) -> Any:
        """The numerators, in a type that holds results of this size."""
        if bound < _LARGEST_WORD or self.is_constant:
            return self.numerators
        return self.numerators.astype(object)


def _kind_for(bound: int) -> Any:
    return np.int64 if bound < _LARGEST_WORD else object


def _aligned(*columns: Column, room: int = 1) -> tuple[list[Any], int, int]:
    """Their numerators over one denominator, that denominator, and `room` times their bound."""
    below = math.lcm(*[column.denominator for column in columns])
    if below.bit_length() > _MAX_BITS:
        raise NoColumnError
    pairs = [(column, below // column.denominator) for column in columns]
    bound = room * max([column.bound * factor for column, factor in pairs])
    whole = [c._up_to(bound) if factor == 1 else c._up_to(bound) * factor for c, factor in pairs]
    return whole, below, bound


def columns_of(expressions: Sequence[Expression], value_of: Callable[[Any], Any]) -> list[Any]:
    """`value_of` gives a column or a number for each variable. What depends on a column comes out
    as a column, or as an array of bools. Raises `NoColumnError` where it would be neither."""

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
