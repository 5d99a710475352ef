"""Exact sums of square roots, such as the states of a run with η = c/√n."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

from gmpy2 import gcd, is_square, isqrt, mpq, mpz

from lastiterate.arithmetic.elementary import power
from lastiterate.arithmetic.number import Number, Operators, Relation
from lastiterate.arithmetic.rationals import Rational, as_rational, fraction, handed
from lastiterate.arithmetic.watch import noted_float
from lastiterate.arithmetic.work import spend

_SMALL_PRIMES = [p for p in range(2, 200) if all(p % q for q in range(2, p))]

_MAX_TERMS_INVERTED = 4
"""The reciprocal of a sum of t terms may have 2^t terms, so that of a longer sum is computed as an
interval."""


class Surd(Operators):
    """Σ c·√d, stored as `terms`[d] = c, with rational c ≠ 0 and whole d ≥ 1. An operation whose
    result is rational returns a `Rational`.

    No two radicands have a product that is a square. Such roots are linearly independent over the
    rationals. So a sum is zero only if it has no terms, and enough precision reveals the sign of
    any other.
    """

    __slots__ = ("terms",)

    def __init__(self, terms: dict[Any, Any]) -> None:
        self.terms = terms

    @staticmethod
    def root(square: Any) -> Exact:
        """√square, for a rational square ≥ 0."""
        outside, inside = _extract_squares(mpz(square.numerator) * square.denominator)
        return _collect({}, [(inside, mpq(outside, square.denominator))])

    @classmethod
    def of(cls, value: Any) -> Surd | None:
        kind = type(value)
        if kind is Surd:
            return value  # type: ignore[no-any-return]
        if kind not in (int, mpq, Rational) and (value := as_rational(value)) is None:
            return None
        ratio = mpq(*value.as_integer_ratio()) if type(value) is Rational else mpq(value)
        return cls({1: ratio} if ratio else {})

    def _plus(self, other: Surd) -> Exact:
        return _collect(dict(self.terms), other.terms.items())

    def __neg__(self) -> Surd:
        return Surd({d: -c for d, c in self.terms.items()})

    def _times(self, other: Surd) -> Exact:
        if other.terms.keys() == {1} and self.terms.keys() - {1}:
            return Surd({d: a * other.terms[1] for d, a in self.terms.items()})
        return _collect(
            {},
            (
                (d * e // (common := gcd(d, e)) ** 2, a * b * common)
                for d, a in self.terms.items()
                for e, b in other.terms.items()
            ),
        )

    def _reciprocal(self) -> Number:
        if not self.terms:
            raise ZeroDivisionError("division by zero")
        return _inverse(self) if self.has_exact_reciprocal else power(self, -1)

    @property
    def has_exact_reciprocal(self) -> bool:
        return len(self.terms) <= _MAX_TERMS_INVERTED

    def bracket(self, bits: int) -> tuple[Any, Any]:
        """A rational below the number and one above it, which agree to `bits` bits and so have its
        sign."""
        shift = bits + 8
        while True:
            spend(len(self.terms) * (3000 + 10 * shift))
            low = high = mpq(0)
            for radicand, coefficient in self.terms.items():
                below = isqrt(radicand << 2 * shift)
                ends = (coefficient * below, coefficient * (below + (radicand != 1)))
                low, high = low + min(ends), high + max(ends)
            if (high - low) * 2**bits <= min(abs(low), abs(high)):
                return low / 2**shift, high / 2**shift
            shift *= 2

    def _compare(self, other: Surd, relation: Relation) -> bool:
        return bool(relation(_sign(_merged(dict(self.terms), (-other).terms.items())), 0))

    def __float__(self) -> float:
        return noted_float(float(self.bracket(64)[0]))

    def __floor__(self) -> int:
        low, high = self.bracket(8 + int(abs(self.bracket(1)[0])).bit_length())
        guess = int(high.numerator // high.denominator)
        return handed(guess if guess <= low or self >= guess else guess - 1)

    def __hash__(self) -> int:
        # Signed squares do not depend on which squares were taken out of the radicands.
        return hash(frozenset(c * abs(c) * d for d, c in self.terms.items()))

    def __str__(self) -> str:
        terms = (
            str(c) if d == 1 else f"{c}*sqrt({d})" if abs(c) != 1 else f"{'-' * (c < 0)}sqrt({d})"
            for d, c in sorted(self.terms.items())
        )
        return " + ".join(terms).replace("+ -", "- ")

    def __repr__(self) -> str:
        return f"exact({str(self)!r})"


Exact: TypeAlias = Fraction | Surd


def bracket(number: Any, bits: int) -> tuple[Any, Any]:
    """Rationals on either side of an exact number: the number itself, if it is rational."""
    return number.bracket(bits) if type(number) is Surd else (mpq(number),) * 2


def _sign(terms: dict[Any, Any]) -> Any:
    """A rational with the sign of Σ c·√d. Of two terms, the one with the larger square decides
    it."""
    if len(terms) <= 2:
        return sum(c * abs(c) * d for d, c in terms.items())
    return Surd(terms).bracket(1)[0]


def _collect(terms: dict[Any, Any], more: Iterable[tuple[Any, Any]]) -> Exact:
    """The sum of the `terms` and `more` pairs (d, c), as a surd or a rational."""
    terms = _merged(terms, more)
    return Surd(terms) if len(terms) > (1 in terms) else fraction(terms.get(1, 0))


def _merged(terms: dict[Any, Any], more: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    """Add the pairs (d, c) to `terms`, in place. A root that is a rational multiple of one already
    there is merged with it."""
    for radicand, coefficient in more:
        spend(4000 + 20 * (coefficient.denominator.bit_length() + radicand.bit_length() // 4))
        if radicand not in terms:
            spend(len(terms) * (150 + radicand.bit_length() // 2))
            for known in (1, *terms):
                if is_square(known * radicand):
                    radicand, coefficient = known, coefficient * isqrt(known * radicand) / known
                    break
        if total := terms.get(radicand, 0) + coefficient:
            terms[radicand] = total
        else:
            terms.pop(radicand, None)
    return terms


def _inverse(number: Number) -> Number:
    if not isinstance(number, Surd):
        return 1 / number
    if len(number.terms) == 1:
        return _collect({}, ((d, 1 / (c * d)) for d, c in number.terms.items()))
    # Negating the terms that hold an indivisible factor p gives a conjugate, and the product with
    # it has no √p.
    factor = _indivisible_factor(number.terms)
    conjugate = Surd({d: -c if _has_odd_power(d, factor) else c for d, c in number.terms.items()})
    return conjugate * _inverse(number * conjugate)


@lru_cache(maxsize=4096)
def _extract_squares(radicand: Any) -> tuple[Any, Any]:
    """(a, b) with a²b = radicand. Only small squares are found, since this serves only to make
    numbers easier to read."""
    outside = mpz(1)
    for prime in _SMALL_PRIMES:
        while radicand and radicand % (prime * prime) == 0:
            outside, radicand = outside * prime, radicand // (prime * prime)
    return outside, radicand


def _indivisible_factor(radicands: Iterable[Any]) -> Any:
    """A non-square p such that every radicand is a power of p times a number coprime to p."""
    basis: list[Any] = []
    pending = list(radicands)
    while pending:
        if (number := pending.pop()) == 1:
            continue
        if (shared := next((b for b in basis if gcd(b, number) > 1), None)) is None:
            basis.append(number)
        else:
            basis.remove(shared)
            common = gcd(shared, number)
            pending += [common, shared // common, number // common]
    return next(
        p for p in basis if not is_square(p) and any(_has_odd_power(d, p) for d in radicands)
    )


def _has_odd_power(number: Any, factor: Any) -> bool:
    return number % factor == 0 and not _has_odd_power(number // factor, factor)
