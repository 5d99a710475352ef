"""Completing the square, with symbolic coefficients."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

from lastiterate.proofs.branch import Formula
from lastiterate.proofs.vectors import rules
from lastiterate.proofs.vectors.polynomials import Ratios, Reciprocals
from lastiterate.symbolic.smt import summed

_MAX_VECTORS = 6


def squares_of(
    form: Formula, products: rules.Products, reciprocals: Reciprocals
) -> Iterator[Formula]:
    """Facts ‖v‖² ≥ 0, for the vectors v that diagonalise a form that is linear in the inner
    `products`. If the form is never negative, it is a weighted sum of these squares. The vectors
    come from symmetric elimination without fractions."""
    ratios = Ratios([form], reciprocals)
    numerator, zero = ratios.ratio(form)[0], ratios.ring.constant(0)
    places = {symbol.get_id(): i for i, symbol in enumerate(ratios.symbols)}
    entries = {
        pair: numerator.derivative(places[unknown.get_id()]) * (1 + (pair[0] == pair[1]))
        for pair, unknown in products.items()
        if unknown.get_id() in places
    }
    names = sorted({name for pair in entries for name in pair})
    rows = [[entries.get((min(a, b), max(a, b)), zero) for b in names] for a in names]
    for i in range(len(names) if len(names) <= _MAX_VECTORS else 0):
        if not (pivot := rows[i])[i]:
            continue
        common = reduce(lambda a, b: a.gcd(b), pivot)
        v = {name: ratios.term(c / common) for name, c in zip(names, pivot, strict=True) if c}
        pairs = [(v[a] * v[b], (min(a, b), max(a, b))) for a in v for b in v]
        if all(pair in products for _, pair in pairs):
            yield rules.square(summed([scale * products[pair] for scale, pair in pairs]))
        rows = [
            [pivot[i] * c - row[i] * p for c, p in zip(row, pivot, strict=True)] for row in rows
        ]
        if shared := reduce(lambda a, b: a.gcd(b), (c for row in rows for c in row)):
            rows = [[c / shared for c in row] for row in rows]
