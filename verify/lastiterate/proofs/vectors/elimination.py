"""Finding the weights of a sum of inequalities, as formulas in the claim's constants."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import z3
from flint import fmpq

from lastiterate.proofs.branch import Formula
from lastiterate.proofs.vectors.polynomials import Polynomial
from lastiterate.proofs.vectors.weights import WeightedSum


class _Combination(NamedTuple):
    total: Polynomial
    weights: list[Polynomial]


def cancelling_weights(
    summed: WeightedSum, constants: Sequence[tuple[Formula, Formula]]
) -> list[Polynomial] | None:
    """Weights that cancel every unknown in the sum, or None. They come from Gaussian elimination,
    on pivots that are not 0 at these values of the `constants`."""
    values = [z3.simplify(z3.substitute(symbol, *constants)) for symbol in summed.symbols]
    sample = [fmpq(value.as_string() if z3.is_rational_value(value) else 0) for value in values]

    def at_sample(polynomial: Polynomial) -> fmpq:
        return polynomial(*sample, fmpq(0))  # type: ignore[no-any-return]

    count = len(summed.numerators)
    rows = [
        _Combination(numerator, [summed.ring.constant(int(i == j)) for j in range(count)])
        for i, numerator in enumerate(summed.numerators)
    ]
    for unknown in summed.unknowns:
        if pivots := [row for row in rows if at_sample(row.total.derivative(unknown))]:
            pivot = min(pivots, key=lambda row: len(row.total.derivative(unknown)))
            rows = [_without(unknown, row, pivot) for row in rows if row is not pivot]
    if not rows:
        return None
    total, weights = rows[0]
    signs = [
        at_sample(weight * denominator)
        for weight, denominator, inequality in zip(
            weights, summed.denominators, summed.inequalities, strict=True
        )
        if inequality.relation != "="
    ]
    is_turned = (sum(signs) or -at_sample(total)) < 0
    return [-weight for weight in weights] if is_turned else weights


def _without(unknown: int, row: _Combination, pivot: _Combination) -> _Combination:
    """The row, combined with the pivot so that this unknown cancels."""
    if not (own := row.total.derivative(unknown)):
        return row
    other = pivot.total.derivative(unknown)
    weights = [other * a - own * b for a, b in zip(row.weights, pivot.weights, strict=True)]
    common = reduce(lambda a, b: a.gcd(b), weights)
    total = other * row.total - own * pivot.total
    return _Combination(total / common, [weight / common for weight in weights])
