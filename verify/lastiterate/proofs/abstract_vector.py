"""The operators of a vector that has no coordinates, and so stands for one of any dimension.

Such a vector is a linear combination of a few named ones. There are two kinds, which differ in what
an inner product gives: an unknown for z3 in `vectors/`, and an entry of a Gram matrix in `gram/`.
Both accept exactly the spellings that are defined here.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping
from numbers import Number as AnyNumber
from typing import Any, NoReturn, Self

from lastiterate.arithmetic import Rational, sqrt
from lastiterate.model import Vector
from lastiterate.proofs.theorem import unprovable_here
from lastiterate.symbolic import StandIn


def is_constant(number: Any, value: int) -> bool:
    """Whether this is a concrete number with this value. Asking that of a stand-in would fork."""
    is_concrete = isinstance(number, AnyNumber) and not isinstance(number, StandIn)
    return is_concrete and bool(number == value)


class AbstractVector(Vector):
    """Σ `terms`[b]·b, over named vectors b. A point of dimension one may be a plain number, so this
    supports only what vectors and numbers can both do."""

    terms: Mapping[Any, Any]

    @abstractmethod
    def with_terms(self, terms: Mapping[Any, Any]) -> Self:
        """Another combination of the same named vectors."""

    @abstractmethod
    def _is_of_this_run(self, other: AbstractVector) -> bool:
        """Whether the other vector was made in the same, present call of the claim."""

    @abstractmethod
    def _plus(self, other: Self) -> Self: ...
    @abstractmethod
    def _scaled(self, factor: Any) -> Self: ...
    @abstractmethod
    def _inner(self, other: Self) -> Any: ...

    def _norm(self) -> Any:
        return sqrt(self @ self)

    def coerce(self, other: Any) -> Self:
        """`other` as a vector of this kind. 0 is the one number that is a vector in every
        dimension."""
        if is_constant(other, 0):
            return self.with_terms({})
        if not isinstance(other, type(self)):
            raise unprovable_here("a vector of any dimension meets a point of one dimension")
        if not self._is_of_this_run(other):
            raise unprovable_here("the claim keeps a vector from one call for the next")
        return other

    def __add__(self, other: Any) -> Self:
        return self._plus(self.coerce(other))

    __radd__ = __add__

    def __sub__(self, other: Any) -> Self:
        return self._plus(-self.coerce(other))

    def __rsub__(self, other: Any) -> Self:
        return self.coerce(other) - self

    def __neg__(self) -> Self:
        return self._scaled(-1)

    def __mul__(self, factor: Any) -> Self:
        if isinstance(factor, Vector):
            self._refuse()
        return self._scaled(factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Any) -> Self:
        return self._scaled(Rational(1) / divisor)

    def __matmul__(self, other: Any) -> Any:
        return self.coerce(self)._inner(self.coerce(other))

    __rmatmul__ = __matmul__

    def __array_function__(self, function: Any, kinds: Any, given: Any, options: Any) -> Any:
        """NumPy calls this for `np.dot`, `np.linalg.norm` and its other functions."""
        if function.__name__ in ("dot", "inner", "vdot") and len(given) == 2 and not options:
            return self.coerce(given[0]) @ given[1]
        is_euclidean = options.keys() <= {"ord"} and all(
            is_constant(order, 2) for order in (*given[1:], *options.values())
        )
        if function.__name__ != "norm" or len(given) > 2 or not is_euclidean:
            self._refuse()
        return self._norm()

    def __eq__(self, other: object) -> bool:
        difference = self - other
        return bool(difference @ difference == 0)

    def _refuse(self, *_: object) -> NoReturn:
        raise unprovable_here(
            "the claim needs the coordinates of a vector",
            "in every dimension it may use sums, multiples, inner, squared_norm, @, np.dot and "
            "np.linalg.norm, on the inputs themselves",
        )

    coordinates = property(_refuse)
    arguments: Callable[..., Any] = _refuse
    __abs__ = __pow__ = _refuse
    __hash__: Callable[..., Any] = _refuse
    __lt__ = __le__ = __gt__ = __ge__ = _refuse  # type: ignore[assignment]

    def __repr__(self) -> str:
        return "any vector"
