"""Turns the solver's dual weights into exact ones, which `proofs/gram/duality.py` accepts or
refuses."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from gmpy2 import mpq

from lastiterate.checking.gram.numerics import Numerics, Recession
from lastiterate.proofs.gram.duality import certifies, remainder
from lastiterate.proofs.gram.linear import Form, combination
from lastiterate.proofs.gram.programme import Programme
from lastiterate.proofs.gram.run import Inner, Scalar

_REDUCTIONS = 3


def is_certified(programme: Programme) -> bool:
    """Whether some proposed weights are an exact certificate for the programme."""
    with suppress(ArithmeticError, ValueError):
        return any(certifies(programme, weights) for weights in _proposals(programme))
    return False


def _proposals(programme: Programme) -> Iterator[list[Any]]:
    """Lists of exact weights to try: all 0, and then the solver's after each round of facial
    reduction."""
    yield [mpq(0)] * (len(programme.inequalities) + len(programme.equations))
    for _ in range(_REDUCTIONS + 1):
        numerics = Numerics(programme)
        yield from (_cancelling_scalars(programme, weights) for weights in numerics.weights())
        if (recession := numerics.recession()) is None:
            return
        programme = _reduced(programme, recession)


def _reduced(programme: Programme, recession: Recession) -> Programme:
    """The programme after one step of facial reduction, with its weights in the same positions.

    If solutions can grow without bound, a certificate must give no weight to the inequalities that
    become slack, and its matrix must send each direction of growth to exactly 0. Rounding would
    spoil that. So each entry of that image becomes one more scalar, to be cancelled like the
    others, and one vector of the basis is dropped for each direction.
    """
    directions, slack = recession
    vectors = programme.vectors
    shares = {
        pivot: [sum(c * direction.get(i, 0) for i, c in vector.items()) for vector in vectors]
        for pivot, direction in directions.items()
    }

    def with_images(form: Form) -> Form:
        images = (
            (
                c * share[u],
                {Scalar(f"direction {pivot}", i): entry for i, entry in vectors[v].items()},
            )
            for name, c in form.items()
            if isinstance(name, Inner)
            for pivot, share in shares.items()
            for u, v in (name, name[::-1])
            if share[u]
        )
        return combination((1, form), *images)

    return replace(
        programme,
        vectors=[{i: c for i, c in vector.items() if i not in directions} for vector in vectors],
        inequalities=[
            {} if i in slack else with_images(form) for i, form in enumerate(programme.inequalities)
        ],
        equations=list(map(with_images, programme.equations)),
        lhs=with_images(programme.lhs),
        rhs=with_images(programme.rhs),
    )


def _cancelling_scalars(programme: Programme, weights: list[Any]) -> list[Any]:
    """The weights, adjusted so that every scalar cancels exactly. Rounding leaves a little of each
    scalar, and the largest weights are moved to remove it."""

    def scalars_of(form: Form) -> Form:
        return {name: c for name, c in form.items() if isinstance(name, Scalar)}

    forms = [*programme.inequalities, *programme.equations]
    pivots: list[tuple[Scalar, Form]] = []

    def reduced(row: Any) -> Any:
        for name, pivot in pivots:
            row = combination((1, row), (-row[name] / pivot[name], pivot)) if name in row else row
        return row

    # A row holds scalars, and under the index of each form how much of that it is made of.
    left = scalars_of(remainder(programme, weights))
    for index in sorted(range(len(forms)), key=lambda i: -abs(weights[i])):
        if not scalars_of(left):
            break
        if scalars := scalars_of(row := reduced({**scalars_of(forms[index]), index: mpq(1)})):
            pivots.append((next(iter(scalars)), row))  # type: ignore[arg-type]
            left = reduced(left)
    return [weight - left.get(index, 0) for index, weight in enumerate(weights)]  # type: ignore[call-overload]
