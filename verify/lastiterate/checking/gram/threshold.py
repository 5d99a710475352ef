"""Finds the value of a constant at which a claim begins to fail, with its other numbers held
fixed."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import Any

from lastiterate.arithmetic import Rational
from lastiterate.checking.case import Case
from lastiterate.checking.gram.counterexample import MAX_BRANCHES, failure, programmes_to_refute
from lastiterate.checking.gram.numerics import Numerics
from lastiterate.checking.gram.tracing import FreedCase
from lastiterate.proofs.gram.constants import Preferences
from lastiterate.proofs.gram.linear import combination
from lastiterate.proofs.gram.programme import Programme
from lastiterate.proofs.theorem import Unprovable

_DIGITS = (7, 6, 5, 4)
"""The numbers of significant digits at which each end of the bracket is tried, until one can be
shown."""

_ROUNDS = 12


class Threshold:
    """The search for the value of one `constant` at which the claim is tight. Each method raises
    `Unprovable`, with the reason, if it finds nothing."""

    def __init__(
        self, setting: FreedCase, constant: str, seed: int, preferences: Preferences
    ) -> None:
        self.setting, self.constant, self.seed = setting, constant, seed
        self.preferences = preferences
        self._ratios: list[tuple[Programme, float | None]] = []

    def _setting_at(self, value: Fraction) -> FreedCase:
        claim = self.setting.claim
        changes: dict[str, Any] = {self.constant: value}
        return replace(self.setting, claim=claim.variant(claim.id, claim.text, **changes))

    def _programmes_at(self, value: Fraction) -> Iterator[Programme]:
        for branch in islice(self._setting_at(value).branches(), MAX_BRANCHES):
            yield from programmes_to_refute(branch, self.preferences)

    def estimate(self, start: Fraction) -> tuple[float, int]:
        """The value at which the worst lhs/rhs is 1, in floats; and 1 if the claim holds above that
        value, or −1 if below. The secant method runs on logarithms, so that it is exact for a
        constant that is a factor."""
        start = start if start > 0 else Rational(1)
        value, ratio = float(start), self._worst_ratio(start)
        guess = value * (ratio if abs(ratio - 1) > 1e-2 else 1.01)
        for _ in range(_ROUNDS):
            its_ratio = self._worst_ratio(_decimal(guess, 12))
            slope = math.log(its_ratio / ratio) / math.log(guess / value)
            if abs(slope) < 1e-4:
                break
            step = max(-3.0, min(3.0, -math.log(its_ratio) / slope))
            value, ratio, guess = guess, its_ratio, guess * math.exp(step)
            if abs(step) < 1e-6:
                return float(guess), 1 if slope < 0 else -1
        raise Unprovable(f"no value of {self.constant} was found at which the claim is tight")

    def _worst_ratio(self, value: Fraction) -> float:
        """The largest lhs/rhs over all the programmes, at this value of the constant."""
        ratios = []
        for programme in self._programmes_at(value):
            # A constant that only scales the right side needs no new solution.
            scale = abs(next(iter(programme.rhs.values()), 1))
            plain = replace(programme, rhs=combination((1 / scale, programme.rhs)))
            if all(plain != other for other, _ in self._ratios):
                self._ratios.append((plain, _worst_ratio_of(plain)))
            if (ratio := next(r for other, r in self._ratios if other == plain)) is None:
                raise Unprovable("the ratio of the claim's sides has no bound")
            ratios.append(ratio / float(scale))
        if max(ratios, default=0) <= 0:
            raise Unprovable("the left side is never positive")
        return max(ratios)

    def nearest_failure(self, best: float, side: int) -> tuple[Fraction, Case]:
        """A value near `best`, on this `side`, and a real case on which the claim fails there."""
        for value in near(best, side):
            setting = self._setting_at(value)
            for branch in islice(setting.branches(), MAX_BRANCHES):
                for programme in programmes_to_refute(branch, self.preferences):
                    case = failure(setting, branch, programme, self.seed, is_narrow=True)
                    if case is not None:
                        return value, case
        raise Unprovable("the strategies admit no case near the worst one in any dimension")


def _worst_ratio_of(programme: Programme) -> float | None:
    try:
        return Numerics(programme).worst_ratio() if programme.lhs else 0
    except (ArithmeticError, ValueError) as error:
        raise Unprovable("the claim's numbers are beyond the solver's floats") from error


def near(best: float, side: int) -> Iterator[Fraction]:
    """Short decimals on one side of `best`, from the nearest to the farthest."""
    for digits in _DIGITS:
        yield _decimal(best, digits) + side * _last_place(best, digits)


def _decimal(value: float, digits: int) -> Fraction:
    unit = _last_place(value, digits)
    return round(Fraction(value) / unit) * unit


def _last_place(value: float, digits: int) -> Fraction:
    return Rational(10) ** (math.floor(math.log10(value) + 1e-6) - digits + 1)
