"""The stand-in for every vector of every dimension, in a proof by z3."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from lastiterate.arithmetic import Rational
from lastiterate.model import Point
from lastiterate.proofs.abstract_vector import AbstractVector, is_constant
from lastiterate.proofs.branch import Branch
from lastiterate.proofs.confirmation import Valuation
from lastiterate.proofs.theorem import unprovable_here
from lastiterate.proofs.vectors import rules
from lastiterate.symbolic import StandIn, variable

if TYPE_CHECKING:
    from lastiterate.proofs.vectors.space import Space


def times(s: Any, t: Any) -> Any:
    """s·t, without a factor of 1 that would only lengthen the formula."""
    return t if is_constant(s, 1) else s if is_constant(t, 1) else s * t


class AnyVector(AbstractVector):
    """A linear combination of the basis of a `Space`. The coefficients may be stand-ins."""

    space: Space

    def __init__(self, space: Space, terms: Mapping[str, Any]) -> None:
        self._store(space=space, terms={b: s for b, s in terms.items() if not is_constant(s, 0)})

    def with_terms(self, terms: Mapping[str, Any]) -> AnyVector:
        return AnyVector(self.space, terms)

    @cached_property
    def key(self) -> frozenset[tuple[str, int]]:
        """A hashable value that only equal vectors share."""
        keys = ((b, self.space.coefficient_key(s)) for b, s in self.terms.items())
        return frozenset((b, key) for b, key in keys if key is not None)

    @property
    def label(self) -> str:
        return self.space.label(self)

    @property
    def is_random(self) -> bool:
        """Whether it depends on a random vector."""
        return not self.space.random.isdisjoint(self.terms)

    def value_in(self, case: Valuation) -> Point:
        """The vector, or in dimension one the number, that it is in a concrete case."""
        expression = self.space.branch.expression
        terms = (self.terms or {self.space.basis[0]: 0}).items()
        return sum(case(variable(b)) * case(expression(s)) for b, s in terms)

    def coerce(self, other: Any) -> AnyVector:
        # A momentum that starts as the number 0 is first multiplied by a stand-in.
        is_zero = isinstance(other, StandIn) and self.space.coefficient_key(other) is None
        return super().coerce(0 if is_zero else other)

    def _is_of_this_run(self, other: Any) -> bool:
        return other.space is self.space and self.space.branch is Branch.current()

    def _plus(self, other: AnyVector) -> AnyVector:
        terms = dict(self.terms)
        for b, s in other.terms.items():
            terms[b] = terms[b] + s if b in terms else s
        return self.with_terms(terms)

    def _scaled(self, factor: Any) -> AnyVector:
        if not self.space.random.isdisjoint(self.space.branch.expression(factor).variables):
            raise unprovable_here("a vector is scaled by a number that depends on a random vector")
        factor = factor if isinstance(factor, StandIn) else Rational(1) * factor
        return self.with_terms({b: times(s, factor) for b, s in self.terms.items()})

    def _inner(self, other: AnyVector) -> Any:
        self.space.factors += [self, other]
        if self.key == other.key:
            # z3 is told at once that ‖x‖² ≥ 0, so that taking its root does not fork.
            self.space.branch.know(rules.square(self.space.term(self)))
        return self.space.inner(self, other)

    def _norm(self) -> Any:
        branch, square = self.space.branch, self @ self
        if branch.depends_on_noise(branch.expression(square)):
            return _NormOfNoise(square)
        return super()._norm()


class _NormOfNoise:
    """The norm of a vector that depends on the noise, inside an expectation. A root cannot be
    followed there, but `np.linalg.norm(w) ** 2` needs none."""

    def __init__(self, square: Any) -> None:
        self._square = square

    def __pow__(self, exponent: Any) -> Any:
        return self._square if is_constant(exponent, 2) else self._refuse()

    def _refuse(self, *_: object) -> NoReturn:
        raise unprovable_here("inside an expectation, a norm of the noise can only be squared")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = _refuse
    __rtruediv__ = __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __repr__ = _refuse
