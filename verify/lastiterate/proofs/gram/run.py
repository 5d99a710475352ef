"""One run of a claim on vectors of no particular dimension, recorded without any solver."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from gmpy2 import mpq

from lastiterate.arithmetic import Rational
from lastiterate.arithmetic.quick import plain, quick
from lastiterate.model import inner
from lastiterate.proofs.abstract_vector import AbstractVector
from lastiterate.proofs.forks import Forks
from lastiterate.proofs.recorder import BranchRecorder
from lastiterate.proofs.theorem import unprovable_here
from lastiterate.symbolic import (
    Expression,
    Guard,
    Operation,
    StandIn,
    constant,
    variable,
)
from lastiterate.symbolic.evaluation import EXACTLY

if TYPE_CHECKING:
    from lastiterate.proofs.confirmation import Meaning, Valuation
    from lastiterate.proofs.gram.objective import ClassMember

MAX_VECTORS = 40
"""The most vectors in the basis. The time to solve a programme grows like the fourth power of their
number."""

Coefficient: TypeAlias = Any
"""An exact number, or an `Expression` if it depends on something unknown, such as L."""

Combination: TypeAlias = Mapping[int, Coefficient]
"""The coefficient of each vector of the basis."""


class Inner(NamedTuple):
    """The name of the unknown ⟨u, v⟩: the positions of u and v in `GramRun.vectors`."""

    left: int
    right: int

    @staticmethod
    def of(left: int, right: int) -> Inner:
        return Inner(left, right) if left <= right else Inner(right, left)


class Scalar(NamedTuple):
    """The name of an unknown that is not an inner product. For a gap f(x) − f⋆, `kind` is the name
    of f and `place` is the position of x in `GramRun.vectors`."""

    kind: str
    place: int


def is_about_vectors(number: Expression) -> bool:
    """Whether the number depends on an inner product or a gap, and not only on the constants of
    objectives."""
    return any(isinstance(name, Inner | Scalar) for name in number.variables)


class GramRun(BranchRecorder):
    """The record of one branch of a claim. `guards` holds each condition that forked, with its
    answer.

    The constants of an objective are taken to be positive, so no run covers the cases in which one
    is 0.
    """

    def __init__(self, forks: Forks) -> None:
        self._forks = forks
        self.guards = forks.guards
        self.conditions: list[Guard] = []
        """The guards, together with the comparisons that were decided by signs alone."""
        self.meanings = {}
        """A vector of the basis has a meaning too, under its index."""
        self.is_gradient: list[bool] = []
        """For each vector of the basis, whether it is a gradient and not a point."""
        self.vectors: list[Combination] = []
        """The vectors that enter an inner product, or at which an objective is evaluated."""
        self.objectives: list[ClassMember] = []
        self.maxima: dict[Scalar, list[Expression]] = {}
        """The parts of each unknown that stands for a maximum."""
        self.non_negative: set[Expression] = set()
        """Numbers that cannot be negative."""
        self.has_a_zero = False
        """Whether a number that cannot be negative is 0 on this branch."""
        self._positive: set[Expression] = set()
        self._places: dict[Hashable, int] = {}

    def basis_vector(self, meaning: Meaning, is_gradient: bool = False) -> FreeVector:
        if (index := len(self.is_gradient)) == MAX_VECTORS:
            raise unprovable_here(f"the claim needs more than {MAX_VECTORS} independent vectors")
        self.is_gradient.append(is_gradient)
        self.meanings[index] = meaning
        return FreeVector(self, {index: mpq(1)})

    def place_of(self, vector: FreeVector) -> int:
        """The position of the vector in `vectors`, to which it is added if it is new."""
        place = self._places.setdefault(frozenset(vector.terms.items()), len(self.vectors))
        if place == len(self.vectors):
            self.vectors.append(vector.terms)
        return place

    def number(self, name: Hashable, meaning: Meaning, is_non_negative: bool = False) -> Any:
        self.meanings.setdefault(name, meaning)
        self.non_negative |= {variable(name)} if is_non_negative else set()
        return StandIn.new(self, variable(name))

    def whether(self, name: str, meaning: Meaning) -> bool:
        """Whether an input has the property `name`. Another run follows the other answer."""
        self.meanings[name] = meaning
        return self._decide(variable(name))

    def apply(self, operation: Operation, *operands: StandIn) -> Any:
        arguments = list(map(self.expression, operands))
        result = operation(*arguments)
        if operation in _KEEPING_SIGNS and all(map(self.is_non_negative, arguments)):
            self.non_negative.add(result)
        return StandIn.new(self, result)

    def maximum(self, numbers: Iterable[Any]) -> Any:
        name = Scalar("the maximum", len(self.maxima))
        parts = list(dict.fromkeys(map(self.expression, numbers)))
        if not any(map(is_about_vectors, parts)):
            return super().maximum(numbers)
        self.maxima[name] = parts
        return self.number(name, lambda case: max(map(case, parts)))

    def is_non_negative(self, number: Expression) -> bool:
        if number.operation is Operation.CONSTANT:
            return bool(number.content > 0)  # 0 itself is told apart by `compare`.
        return number in self.non_negative

    def compare(self, operation: Operation, left: StandIn, right: StandIn) -> bool:
        """Decide a comparison. If it is between 0 and a number that cannot be negative, the answer
        for a positive number comes first, and there is a fork only if the number may be 0."""
        sides = self.expression(left), self.expression(right)
        signs = [0 if _is_zero(s) else 1 if self.is_non_negative(s) else None for s in sides]
        condition = operation(*sides)
        if signs not in ([0, 1], [1, 0]):
            return self._decide(condition)
        usual = bool(EXACTLY[operation](*signs))
        can_differ = operation is Operation.EQUAL or usual
        if can_differ and not self._is_known_positive(number := sides[signs.index(1)]):
            answer = self._decide(condition, first=usual)
            self.has_a_zero |= answer != usual
            self._positive |= {number} if answer == usual else set()
            return answer
        self.conditions.append(Guard(condition, usual))
        return usual

    def _is_known_positive(self, number: Expression) -> bool:
        """Whether a number that cannot be negative is known not to be 0."""
        if number in self._positive or not is_about_vectors(number):
            return True
        return bool(number.arguments) and all(map(self._is_known_positive, number.arguments))

    def pin(self, number: StandIn, use: str) -> Any:
        if use == "printing" and self.has_a_zero:
            return "0"  # The message of an error, such as that a step is not positive.
        raise unprovable_here(f"{use} needs the value of a number that depends on the vectors")

    def _decide(self, condition: Expression, first: bool = True) -> bool:
        if condition not in self._forks.decided:
            self.conditions.append(
                Guard(condition, self._forks.decide(condition, lambda: (first, not first)))
            )
        return self._forks.decided[condition]


_KEEPING_SIGNS = {Operation.ADD, Operation.MULTIPLY, Operation.RECIPROCAL, Operation.SQRT}


def _is_zero(number: Expression) -> bool:
    return number.operation is Operation.CONSTANT and bool(number.content == 0)


def _combined(operation: Operation, a: Coefficient, b: Coefficient) -> Coefficient:
    """The sum or product of two coefficients. Known numbers are combined at once, so that x − x has
    no terms."""
    if not (isinstance(a, Expression) or isinstance(b, Expression)):
        return quick(EXACTLY[operation](a, b))
    return operation(*(c if isinstance(c, Expression) else constant(c) for c in (a, b)))


class FreeVector(AbstractVector):
    """A linear combination of the basis of a `GramRun`. Each inner product of two such vectors is
    one unknown."""

    run: GramRun

    def __init__(self, run: GramRun, terms: Combination) -> None:
        kept = {i: c for i, c in terms.items() if type(c) is not mpq or c}
        self._store(run=run, terms=kept)

    def value_in(self, case: Valuation) -> Any:
        """The vector, or in one dimension the number, that it is in a concrete case."""
        return sum(
            case(variable(i)) * (case(c) if isinstance(c, Expression) else plain(c))
            for i, c in (self.terms or {0: mpq(0)}).items()
        )

    def with_terms(self, terms: Combination) -> FreeVector:
        return FreeVector(self.run, terms)

    def _is_of_this_run(self, other: Any) -> bool:
        return other.run is self.run

    def _plus(self, other: FreeVector) -> FreeVector:
        terms = dict(self.terms)
        for i, c in other.terms.items():
            terms[i] = _combined(Operation.ADD, terms[i], c) if i in terms else c
        return self.with_terms(terms)

    def __sub__(self, other: Any) -> FreeVector:
        other = self.coerce(other)
        # An unknown coefficient cancels only where it is seen to be the same on both sides.
        same = {i for i, c in other.terms.items() if self.terms.get(i) is c}
        ours, theirs = ({i: c for i, c in v.terms.items() if i not in same} for v in (self, other))
        return FreeVector(self.run, ours) + -FreeVector(self.run, theirs)

    def _scaled(self, factor: Any) -> FreeVector:
        read = self.run.expression(factor)
        by = read.content if read.operation is Operation.CONSTANT else read
        if type(by) is mpq and by in (0, 1):
            return self if by else FreeVector(self.run, {})
        scaled = {i: _combined(Operation.MULTIPLY, c, by) for i, c in self.terms.items()}
        return FreeVector(self.run, scaled)

    def _inner(self, other: FreeVector) -> Any:
        run = self.run
        if not (self.terms and other.terms):
            return Rational(0)

        def meaning(case: Valuation) -> Any:
            return inner(self.value_in(case), other.value_in(case))

        name = Inner.of(run.place_of(self), run.place_of(other))
        return run.number(name, meaning, is_non_negative=name.left == name.right)

    def __hash__(self) -> int:
        # The zero vector is the key in the law of no noise.
        return self._refuse() if self.terms else 0
