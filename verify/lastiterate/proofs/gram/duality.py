"""The rule that bounds a worst case in every dimension, by weak duality.

Give each inequality of a programme a weight ≥ 0 and each equation any weight, and subtract their
weighted sum from rhs − lhs. Suppose that no scalar unknown is left, that the constant term is ≥ 0,
and that the inner products that are left have a positive semidefinite matrix. Then rhs − lhs is a
sum of terms ≥ 0. All of this is checked in exact numbers, so it does not matter where the weights
came from.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from lastiterate.arithmetic import Estimate
from lastiterate.arithmetic.quick import quick
from lastiterate.proofs.gram.linear import Form, combination
from lastiterate.proofs.gram.programme import Programme
from lastiterate.proofs.gram.run import Inner, Scalar


def certifies(programme: Programme, weights: Sequence[Any]) -> bool:
    """Whether the weights prove lhs ≤ rhs. Those of the inequalities come first, and then those of
    the equations."""
    if any(weight < 0 for weight in weights[: len(programme.inequalities)]):
        return False
    left = remainder(programme, weights)
    if any(isinstance(name, Scalar) for name in left) or left.get(None, 0) < 0:
        return False
    return is_positive_semidefinite(matrix_of(left, programme))


def remainder(programme: Programme, weights: Sequence[Any]) -> Form:
    """rhs − lhs, less the weighted sum of the inequalities and the equations."""
    forms = [*programme.inequalities, *programme.equations]
    taken = ((-weight, form) for weight, form in zip(weights, forms, strict=True) if weight)
    return combination((1, programme.rhs), (-1, programme.lhs), *taken)


def matrix_of(form: Form, programme: Programme) -> list[list[Any]]:
    """The symmetric S for which the form's inner products come to Σ S[i][j]·⟨eᵢ, eⱼ⟩/2, over the
    vectors e of the basis."""
    size, vectors = programme.size, programme.vectors
    partners: dict[int, list[tuple[Any, Any]]] = {}
    for name, coefficient in form.items():
        if isinstance(name, Inner):
            partners.setdefault(name.left, []).append((coefficient, vectors[name.right]))
    half: list[list[Any]] = [[0] * size for _ in range(size)]
    for place, terms in partners.items():
        partner: dict[Any, Any] = combination(*terms)
        for i, a in vectors[place].items():
            for j, b in partner.items():
                half[i][j] += a * b
    return [[quick(half[i][j] + half[j][i]) for j in range(size)] for i in range(size)]


def is_positive_semidefinite(matrix: list[list[Any]]) -> bool:
    """Decide it exactly, by symmetric elimination. A pivot may be 0 only if its whole row is."""
    while matrix:
        (pivot, *row), *rest = matrix
        if any(isinstance(entry, Estimate) for entry in (pivot, *row)):
            return False
        if pivot < 0 or (pivot == 0 and any(row)):
            return False
        factors = [entry / pivot for entry in row] if pivot else row
        matrix = [
            [entry - first * factor for entry, factor in zip(entries, factors, strict=True)]
            for first, *entries in rest
        ]
    return True
