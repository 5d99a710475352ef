"""The interpreter for grids: which values can an expression take at all?

Floats cannot tell a number that is exactly on a threshold from one that is very near it. But if the
difference is known to lie on a grid, then it is 0 wherever it is smaller than every other point of
that grid. This is how generated code knows exactly whether a state is on a kink.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from gmpy2 import gcd, mpq

from lastiterate.arithmetic import Estimate, Surd
from lastiterate.arithmetic.quick import quick
from lastiterate.symbolic.evaluation import EXACTLY
from lastiterate.symbolic.expression import UNEXPLORED, Expression, Operation

_MOST_POINTS, _MOST_OFFSETS = 32, 16


class ValueGrid(NamedTuple):
    """A set of numbers: each of the `offsets`, plus any whole multiple of `spacing`. If the spacing
    is 0, the set is finite. In this module, None in place of a grid means that nothing is known of
    the values."""

    offsets: tuple[Any, ...]
    spacing: Any = 0

    @staticmethod
    def spanning(offsets: Iterable[Any], spacings: Iterable[Any] = ()) -> ValueGrid | None:
        """A grid that holds each offset, plus any whole multiples of the spacings.

        >>> ValueGrid.spanning([mpq(1, 10), mpq(1, 2)], [mpq(1)])
        ValueGrid(offsets=(mpq(1,10),), spacing=mpq(1,5))
        """
        spacing = mpq(0)
        for other in spacings:
            if (spacing := _common_divisor(spacing, other)) is None:
                return None
        kept: list[Any] = []
        for offset in offsets:
            divisors = (_common_divisor(spacing, quick(offset - known)) for known in kept)
            if (finer := next((d for d in divisors if d is not None), None)) is not None:
                spacing = finer
            elif len(kept) == _MOST_OFFSETS:
                return None
            else:
                kept.append(offset)
        return ValueGrid(tuple(kept), spacing)

    @property
    def separation(self) -> float:
        """A lower bound on the distance from 0 to the nearest nonzero point."""
        distances = list(map(abs, self.offsets))
        if self.spacing:
            distances = [quick(distance % self.spacing) for distance in distances]
            distances += [self.spacing - distance for distance in distances]
        return 0.99 * float(min([mpq(2**64), *filter(None, distances)]))


WHOLE_NUMBERS = ValueGrid((mpq(0),), mpq(1))


def union(*grids: ValueGrid | None) -> ValueGrid | None:
    """A grid that contains all of these."""
    if not all(grids):
        return None
    offsets = [offset for grid in grids if grid for offset in grid.offsets]
    return ValueGrid.spanning(offsets, [grid.spacing for grid in grids if grid])


def find_grids(
    nodes: Sequence[Expression],
    variables: Mapping[Hashable, ValueGrid | None],
    grids: dict[Expression, ValueGrid | None],
) -> None:
    """Add to `grids` a grid that holds every value of each node, given those of the variables. The
    nodes must come after their arguments. A comparison gets the grid of the difference between its
    sides."""
    for node in nodes:
        if node.operation is Operation.VARIABLE:
            grids[node] = ValueGrid(()) if node is UNEXPLORED else variables.get(node.content)
        elif node.operation is Operation.CONSTANT:
            grids[node] = None if isinstance(node.content, Estimate) else ValueGrid((node.content,))
        elif node.operation is Operation.FLOOR:
            grids[node] = WHOLE_NUMBERS
        else:
            arguments = node.arguments[node.operation is Operation.CHOOSE :]
            known: list[Any] = [grids[argument] for argument in arguments]
            grids[node] = _applied(node.operation, *known) if all(known) else None


def separation_at(node: Expression, grids: Mapping[Expression, ValueGrid | None]) -> float:
    """For a comparison or a floor, the least nonzero distance that its argument can have from a
    tie. It is 0 where that is unknown."""
    grid = grids[node]
    if node.operation is Operation.FLOOR:
        inside = grids[node.arguments[0]]
        grid = inside and _applied(Operation.ADD, inside, WHOLE_NUMBERS)
    return grid.separation if grid else 0.0


def _applied(operation: Operation, *grids: ValueGrid) -> ValueGrid | None:
    """A grid that holds every result of the operation on points of these grids."""
    if operation in (Operation.LESS, Operation.EQUAL):
        negated = ValueGrid(tuple(-offset for offset in grids[1].offsets), grids[1].spacing)
        return _applied(Operation.ADD, grids[0], negated)
    size = math.prod(len(grid.offsets) for grid in grids)
    if size <= _MOST_POINTS and not any(grid.spacing for grid in grids):
        return _pointwise(operation, grids)
    if operation is Operation.CHOOSE:
        return union(*grids)
    if len(grids) != 2:
        return None
    a, b = (grid if grid.spacing or len(grid.offsets) < 2 else union(grid) for grid in grids)
    if a is None or b is None:
        return None
    offsets = [quick(EXACTLY[operation](*pair)) for pair in product(a.offsets, b.offsets)]
    if operation is Operation.ADD:
        return ValueGrid.spanning(offsets, [a.spacing, b.spacing])
    moves = [*product([a.spacing], [b.spacing, *b.offsets]), *product([b.spacing], a.offsets)]
    return ValueGrid.spanning(offsets, [quick(p * q) for p, q in moves])


def _pointwise(operation: Operation, grids: Sequence[ValueGrid]) -> ValueGrid | None:
    """`_applied` for small finite sets, by trying every combination."""
    if operation is Operation.CHOOSE:
        return ValueGrid(tuple(dict.fromkeys(grids[0].offsets + grids[1].offsets)))
    points = []
    for arguments in product(*(grid.offsets for grid in grids)):
        with suppress(ZeroDivisionError, ValueError):  # A guard keeps the function from this point.
            points.append(quick(EXACTLY[operation](*arguments)))
    if any(isinstance(point, Estimate) for point in points):
        return None
    return ValueGrid(tuple(dict.fromkeys(points)))


def _common_divisor(a: Any, b: Any) -> Any:
    """The largest number that both are whole multiples of; None if their ratio is irrational."""
    if any(isinstance(number, Surd) and not number.has_exact_reciprocal for number in (a, b)):
        return None
    if not (a and b):
        return abs(a or b)
    if type(a) is type(b) is mpq:
        above = gcd(a.numerator * b.denominator, b.numerator * a.denominator)
        return mpq(above, a.denominator * b.denominator)
    return None if isinstance(ratio := b / a, Surd) else quick(abs(a) / ratio.denominator)
