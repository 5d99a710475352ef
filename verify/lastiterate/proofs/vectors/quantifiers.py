"""Decides which inputs of a claim get a stand-in for every dimension."""

from collections.abc import Iterable, Sequence
from numbers import Number as AnyNumber
from typing import Any

from lastiterate.arithmetic.number import is_infinite
from lastiterate.model import Box, Interval, Law, Objective, PiecewiseLinear, Vector
from lastiterate.proofs.confirmation import Meaning
from lastiterate.proofs.theorem import Quantifier
from lastiterate.proofs.vectors.domain import AnyDomain
from lastiterate.proofs.vectors.noise import AnyVectorLaw
from lastiterate.proofs.vectors.objective import AnyVectorObjective
from lastiterate.proofs.vectors.space import any_vector
from lastiterate.proofs.vectors.vector import AnyVector


def in_every_dimension(name: str, real: Meaning, values: Sequence[Any]) -> Quantifier | None:
    """The quantifier for an input with these drawn `values`. None if they are all of dimension one,
    or of no kind that has a stand-in here."""

    def every(stand_in: Any, scope: str, kinds: Any) -> Quantifier:
        return Quantifier(
            lambda _: stand_in(name, real),
            lambda value: (
                isinstance(value, kinds) and not (is_infinite(value) or _is_random(value))
            ),
            f"every {scope}",
            has_any_dimension=True,
        )

    def are_all(kinds: Any) -> bool:
        return all(isinstance(value, kinds) for value in values)

    if are_all(Vector):
        return every(any_vector, f"vector {name}", Vector)
    if are_all(Vector | AnyNumber) and not are_all(AnyNumber):
        return every(any_vector, f"vector {name}", Vector | AnyNumber)
    if are_all(Box | Interval) and not are_all(Interval):
        return every(AnyDomain, f"closed convex set {name}", Box | Interval | AnyDomain)
    if are_all(Objective) and not are_all(PiecewiseLinear):
        return every(AnyVectorObjective, f"objective {name} that meets the hypotheses", Objective)
    if are_all(Law) and any(isinstance(law.values[0], Vector) for law in values):
        return every(AnyVectorLaw, f"law {name} with a finite variance", Law)
    return None


def _is_random(value: Any) -> bool:
    """Whether the value is a vector that depends on the noise. A lemma may not be used at one,
    since its proof took its vectors to be independent of the noise."""
    return isinstance(value, AnyVector) and value.is_random


def dimensions_of(quantifiers: Iterable[Quantifier]) -> str:
    """The end of a sentence that gives the scope of a proof."""
    listed = list(quantifiers)
    if not any(quantifier.has_any_dimension for quantifier in listed):
        return "in dimension one"
    return "in every dimension"
