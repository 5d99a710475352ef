"""The exact projection onto a polyhedron.

The method is from Lawson and Hanson, Solving Least Squares Problems: a least-distance problem is
reduced to non-negative least squares.
"""

from collections.abc import Sequence
from operator import mul
from typing import Any, TypeAlias

from gmpy2 import mpq

from lastiterate.arithmetic.work import spend

Row: TypeAlias = Sequence[Any]
HalfSpace: TypeAlias = tuple[Row, Any]
"""(a, b) stands for ⟨a, x⟩ ≤ b."""


def nearest_point(x: Row, half_spaces: Sequence[HalfSpace]) -> list[Any] | None:
    """The point nearest to x that lies in all the half-spaces, or None if no point does."""
    columns = [[*(-c for c in normal), dot(normal, x) - level] for normal, level in half_spaces]
    *move, scale = _residual(columns, [mpq(0)] * len(x) + [mpq(1)])
    return [c - m / scale for c, m in zip(x, move, strict=True)] if scale else None


def dot(a: Row, b: Row) -> Any:
    spend(1500 + 700 * len(a))
    return sum(map(mul, a, b))


def _residual(columns: list[list[Any]], target: Row) -> Row:
    """The residual of the non-negative least-squares fit of `target` by the `columns`.

    The columns in use stay independent, and each round shortens the residual, so the loop ends.
    """
    weights: dict[int, Any] = {}
    residual = target
    while True:
        gain, best = max((dot(column, residual), j) for j, column in enumerate(columns))
        if gain <= 0:
            return residual
        weights[best] = 0
        while True:
            wanted = least_squares([columns[j] for j in weights], target)
            pairs = list(zip(weights.items(), wanted, strict=True))
            share = min((old / (old - new) for (_, old), new in pairs if new < 0), default=1)
            weights = {j: w for (j, old), new in pairs if (w := old + share * (new - old))}
            if share == 1:
                break
        residual = [
            t - sum(w * columns[j][i] for j, w in weights.items()) for i, t in enumerate(target)
        ]


def least_squares(columns: list[list[Any]], target: Row) -> list[Any]:
    """The coefficients of the best fit of `target` by independent `columns`.

    Their normal equations are positive definite, so elimination needs no pivoting.
    """
    rows = [[dot(column, other) for other in (*columns, target)] for column in columns]
    for i in range(len(rows)):
        pivot = [entry / rows[i][i] for entry in rows[i]]
        rows = [[a - row[i] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    return [row[-1] for row in rows]
