"""Which inputs of a claim stand for every dimension."""

from collections.abc import Iterable, Sequence
from numbers import Number as AnyNumber
from typing import Any

from lastiterate.model import Vector
from lastiterate.proofs.confirmation import Meaning
from lastiterate.proofs.theorem import Quantifier
from lastiterate.proofs.vectors.space import any_vector


def in_every_dimension(name: str, real: Meaning, values: Sequence[Any]) -> Quantifier | None:
    """For an input with these drawn `values`, if they call for a stand-in of this folder."""
    if any(isinstance(x, Vector) for x in values) and all(map(_is_point, values)):
        covers = _is_point if any(isinstance(x, AnyNumber) for x in values) else _is_vector
        return Quantifier(
            lambda _: any_vector(name, real), covers, f"every vector {name}", has_any_dimension=True
        )
    return None


def _is_vector(x: Any) -> bool:
    return isinstance(x, Vector)


def _is_point(x: Any) -> bool:
    return isinstance(x, Vector | AnyNumber)


def dimensions_of(quantifiers: Iterable[Quantifier]) -> str:
    """The end of a sentence that gives the scope of a proof."""
    listed = list(quantifiers)
    if not any(quantifier.has_any_dimension for quantifier in listed):
        return "in dimension one"
    return "in every dimension"
