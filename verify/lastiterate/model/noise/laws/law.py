"""Laws with finitely many values and exact probabilities."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import Any

from gmpy2 import mpq

from lastiterate.arithmetic import Number, NumberLike, Rational, Whole, brief, exact
from lastiterate.arithmetic.quick import plain, quick
from lastiterate.errors import InputError
from lastiterate.model.space.vector import Point, Vector, coordinates_of, point, squared_norm
from lastiterate.model.value import Value, literal
from lastiterate.symbolic import release_keys

_PLAIN = frozenset({int, Fraction, Rational, Whole})


class Law(Value):
    """Values and their probabilities, as a mapping or as pairs. Atoms of probability 0 are
    dropped, and a value that is paired twice gets the sum.

    >>> Law({-2: "1/3", 1: "2/3"}).second_moment
    Fraction(2, 1)
    """

    atoms: tuple[tuple[Point, Number], ...]

    def __init__(self, atoms: Mapping[Any, NumberLike] | Iterable[tuple[Any, NumberLike]]) -> None:
        if type(atoms) is dict or isinstance(atoms, Mapping):
            # The prover's stand-in for a vector has no coordinates to release.
            for key in [key for key in atoms if type(key) not in _PLAIN]:
                if type(key) is Vector or not isinstance(key, Vector):
                    release_keys(coordinates_of(key))
            atoms = atoms.items()
        pairs = [(point(value, "values"), exact(mass, "probabilities")) for value, mass in atoms]
        if self._store_if_plain(pairs):
            return
        if len({len(value) if type(value) is Vector else 0 for value, _ in pairs}) > 1:
            raise InputError(f"values: {literal([w for w, _ in pairs])} differ in dimension")
        # Equal values are found by sorting, because a trace can follow comparisons but not hashes.
        merged: list[tuple[Point, Number]] = []
        for value, mass in sorted(pairs, key=itemgetter(0)):
            if mass < 0:
                raise InputError(f"probabilities: {brief(mass)} is negative")
            is_repeated = merged and merged[-1][0] == value
            merged.append((value, merged.pop()[1] + mass if is_repeated else mass))
        self._store(atoms=tuple(atom for atom in merged if atom[1]))
        masses = [mass for _, mass in merged]
        is_rational = all(type(mass) is Rational for mass in masses)
        if (total := plain(sum(map(quick, masses))) if is_rational else sum(masses)) != 1:
            raise InputError(
                f"probabilities: they sum to {brief(total)}, not 1{self.rounding_hint()}"
            )

    def _store_if_plain(self, pairs: list[tuple[Any, Any]]) -> bool:
        """The fast path for valid atoms that are all rational and distinct: sort them, store them
        and return True. An oracle may build a law at every call, and gmpy2 checks this case several
        times faster."""
        by_value, total = {}, 0
        for value, mass in pairs:
            if not type(value) is type(mass) is Rational:
                return False
            ratio, share = value.as_integer_ratio(), mass.as_integer_ratio()
            if share[0] <= 0 or ratio in by_value:
                return False
            by_value[ratio] = mpq(*ratio), (value, mass), (ratio, share)
            total += mpq(*share)
        if total != 1:
            return False
        _, atoms, ratios = zip(*sorted(by_value.values()), strict=True)
        self._store(atoms=atoms, ratios=tuple(chain.from_iterable(ratios)))
        return True

    @classmethod
    def unchecked(cls, atoms: Iterable[tuple[Point, Number]]) -> Law:
        """A law from atoms that are known to be valid: increasing values, and positive
        probabilities that sum to 1."""
        law = object.__new__(cls)
        law._store(atoms=tuple(atoms))
        return law

    @classmethod
    def uniform(cls, values: Iterable[Any]) -> Law:
        """Each of `values` with the same probability; repeats add up."""
        listed = list(values)
        return cls((value, Rational(1, len(listed))) for value in listed)

    @property
    def values(self) -> tuple[Point, ...]:
        return tuple(value for value, _ in self.atoms)

    @cached_property
    def ratios(self) -> tuple[tuple[int, int], ...]:
        """Each value and its probability in turn, as pairs of a numerator and a denominator. Empty
        unless all are rational."""
        numbers: list[Any] = [number for atom in self.atoms for number in atom]
        is_rational = {*map(type, numbers)} == {Rational}
        return tuple(map(Rational.as_integer_ratio, numbers)) if is_rational else ()

    def expect(self, function: Callable[[Point], Point]) -> Point:
        """E[function(W)]."""
        return sum(mass * function(value) for value, mass in self.atoms)

    def probability(self, value: Point) -> Number:
        """P(W = value)."""
        return next((mass for atom, mass in self.atoms if atom == value), Rational(0))

    def map(self, function: Callable[[Point], Point]) -> Law:
        """The law of function(W)."""
        return Law((function(value), mass) for value, mass in self.atoms)

    @cached_property
    def mean(self) -> Point:
        return self._moment(1) if self._is_rational else self.expect(lambda value: value)

    @cached_property
    def second_moment(self) -> Number:
        """E‖W‖², which the paper bounds by σ²."""
        moment: Number = self._moment(2) if self._is_rational else self.expect(squared_norm)
        return moment

    @property
    def _is_rational(self) -> bool:
        return type(self) is Law and all(type(n) is Rational for atom in self.atoms for n in atom)

    def _moment(self, order: int) -> Any:
        return plain(sum(quick(mass) * quick(value) ** order for value, mass in self.atoms))

    @property
    def variance(self) -> Number:
        return self.second_moment - squared_norm(self.mean)

    def rounding_hint(self) -> str:
        """A clause for an error message, if the total mass misses 1, or the mean misses 0, only
        because of rounded decimals. It gives the exact spelling. Otherwise it is empty. It never
        changes a verdict."""
        meant = {_unrounded(value): _unrounded(mass) for value, mass in self.atoms}
        if meant == dict(self.atoms) or sum(meant.values()) != 1:
            return ""
        if sum(mass for _, mass in self.atoms) == 1 and squared_norm(Law(meant).mean):
            return ""
        return f"; this looks like rounding in a decimal, and the exact spelling is {Law(meant)!r}"

    def __repr__(self) -> str:
        return f"Law({literal(dict(self.atoms))})"


def _unrounded(number: Point) -> Point:
    """The simplest fraction that agrees with a decimal to the digits that it has."""
    if not isinstance(number, Fraction):
        return number
    places = next((k for k in range(40) if 10**k % number.denominator == 0), 0)
    # No float prints more than 17 digits.
    if places < 3 or abs(number) * 10**places >= 10**18:
        return number
    error = max(Rational(1, 10**places), abs(number) / 10**15)
    simple = (number.limit_denominator(10**k) for k in range(1, places))
    return next((near for near in simple if abs(near - number) < error), number)
