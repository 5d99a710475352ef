"""Checking the user's iterates step by step, and naming the likely bug behind a wrong one."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from gmpy2 import mpq

from lastiterate.arithmetic import Number, Rational, fraction
from lastiterate.arithmetic.floats import is_single_precision
from lastiterate.checking.comparison import Comparison, at_most, equal
from lastiterate.errors import UserCodeError
from lastiterate.fuzzing.step.rounded import UnboundedError
from lastiterate.fuzzing.step.rules import Allowed, ExactUpdate, Given, Rule
from lastiterate.fuzzing.step.run import Floats, Path, Setting

DIVERGED = 1e12
"""A run is not judged past an iterate of this size, whose square would soon overflow a float32."""

_SINGLE = 2.0**-20
_NEGLIGIBLE = 2.0**-60
_SMALLEST_REACH = 2.0**-1000
_AS_FLOAT32 = "it may be rounding in float32: state rounding=2**-20"


class Judge:
    """Compares one path of the user's code with a rule.

    `furthest` is the latest step checked at which rounding could not have hidden a wrong update.
    """

    def __init__(self, setting: Setting, path: Path, rule: Rule, rounding: Number) -> None:
        self.setting, self.path, self.rule, self.rounding = setting, path, rule, rounding
        self.furthest = 0
        self._share = float(rounding)
        self._smoothness = float(setting.problem.objective.smoothness)

    def comparison(self) -> Comparison | None:
        """The first comparison that fails, or else the one that is nearest to failing.

        It is None if no step could have failed.
        """
        if len(self.path) != (horizon := self.setting.problem.horizon):
            label = f"there are {len(self.path)} iterates, and not {horizon}, from X_1 = start to "
            return equal(len(self.path), horizon, label + "X_n, which comes after n − 1 updates")
        state, nearest = self.rule.initial, (mpq(0), mpq(1))
        for k, reached in enumerate(self.path):
            if k == 0:
                x = reached
                if (wrong := self._wrong_start(x)) is not None:
                    return wrong
                continue
            given = self._given(k, x)
            try:
                allowed, later = self.rule.step(given, state)
            except UnboundedError:
                break
            if max(abs(each.low) for each in allowed) > DIVERGED:
                break
            if not all(map(math.isfinite, reached)):
                return equal(1, 0, f"step {k}: X_{k + 1} is {_shown(reached)}, which is not finite")
            for axis, miss in enumerate(self._misses(reached, allowed)):
                if miss > (allowance := allowed[axis].allowance):
                    label = self._explained(given, state, reached, allowed, axis)
                    return at_most(fraction(miss), fraction(mpq(allowance)), label)
                if miss * nearest[1] > nearest[0] * allowance:
                    nearest = miss, allowance
                if _is_sharp(allowed[axis], x[axis]):
                    self.furthest = k
            x, state = reached, later
        miss, allowance = map(fraction, nearest)
        return at_most(miss, allowance, "every step") if self.furthest else None

    def _wrong_start(self, x: Floats) -> Comparison | None:
        label = f"X_1 is {_shown(x)}, and not the start {_shown(self.setting.start)}"
        if not all(map(math.isfinite, x)):
            return equal(1, 0, label)
        for given, start in zip(map(Rational, x), map(Rational, self.setting.start), strict=True):
            if abs(given - start) > (allowance := self.rounding * abs(start)):
                is_rounded = abs(given - start) <= _SINGLE * abs(start)
                label += f"; {_AS_FLOAT32}" if is_rounded else ": is there one update too many?"
                return at_most(abs(given - start), allowance, label)
        return None

    def _given(self, k: int, x: Floats) -> Given:
        """The inputs of step k from the iterate x, with the range of subgradients that it may use.

        Code that called `run.subgradient` at x must use the value that it got. The exception is
        recursion (1) on a piecewise-linear objective, where any valid subgradient is accepted,
        since no hidden state depends on the choice.
        """
        setting = self.setting
        g, noise, stepsize = setting.subgradient(x), setting.noise(k), setting.stepsize(k)
        steepest = max(map(abs, setting.slopes or g))
        if x in self.path.asked and not (setting.slopes and isinstance(self.rule, ExactUpdate)):
            return Given(k, x, g, g, steepest, noise, stepsize)
        # Code in floats may fairly treat a state within rounding of a corner as being on it.
        scale = max(map(abs, x)) + stepsize * (steepest + max(map(abs, noise)))
        least, most = self._subgradients(x, max(self._share * scale, _SMALLEST_REACH), steepest)
        return Given(k, x, least, most, max(steepest, *map(abs, least + most)), noise, stepsize)

    def _subgradients(self, x: Floats, reach: float, steepest: float) -> tuple[Floats, Floats]:
        """The least and the greatest value of each coordinate of a subgradient within `reach` of
        x."""
        setting = self.setting
        if slopes := setting.slopes:
            below, above = x[0] - reach, x[0] + reach
            left, right = bisect_left(setting.kinks, below), bisect_right(setting.kinks, above)
            least = -steepest if below <= setting.lower[0] else slopes[left]
            return (least,), (steepest if above >= setting.upper[0] else slopes[right],)
        if self._smoothness < math.inf:
            spread, g = self._smoothness * reach, setting.subgradient(x)
            return tuple(c - spread for c in g), tuple(c + spread for c in g)
        near = [
            setting.subgradient_near([Rational(c) + shift * (i == axis) for i, c in enumerate(x)])
            for axis in range(len(x))
            for shift in (Rational(-reach), Rational(reach))
        ]
        return tuple(map(min, *near)), tuple(map(max, *near))

    def _projected(self, allowed: Allowed, axis: int) -> list[Any]:
        lower, upper = self.setting.lower[axis], self.setting.upper[axis]
        return [mpq(max(lower, min(end, upper))) for end in allowed[:2]]

    def _misses(
        self, reached: Floats, allowed: Sequence[Allowed], projects: bool = True
    ) -> Iterator[Any]:
        """For each coordinate, how far the iterate `reached` lies outside the allowed interval."""
        for axis, coordinate in enumerate(map(mpq, reached)):
            low, high = self._projected(allowed[axis], axis) if projects else allowed[axis][:2]
            yield max(low - coordinate, coordinate - high, mpq(0))

    def _fits(self, given: Given, state: Any, reached: Floats, projects: bool = True) -> bool:
        """Whether a step from these inputs could give the iterate `reached`."""
        # A method need not be defined at a miscounted k.
        with suppress(UnboundedError, UserCodeError):
            allowed, _ = self.rule.step(given, state)
            misses = self._misses(reached, allowed, projects)
            return all(miss <= each.allowance for miss, each in zip(misses, allowed, strict=True))
        return False

    def _explained(
        self, given: Given, state: Any, reached: Floats, allowed: Sequence[Allowed], axis: int
    ) -> str:
        """The message for a wrong step: the numbers, and the likely cause."""
        k, miss = given.k, list(self._misses(reached, allowed))[axis]
        ends = dict.fromkeys(repr(float(end)) for end in self._projected(allowed[axis], axis))
        index = f"[{axis}]" if len(reached) > 1 else ""
        slips = self._as_rounding(miss, allowed[axis], reached)
        slips = slips or " or ".join(self._slips(given, state, reached)) or "no usual slip fits"
        return (
            f"step {k}: from X_{k}{index} = {given.x[axis]!r}, X_{k + 1}{index} is "
            f"{reached[axis]!r}, and {self.rule.name} gives {' to '.join(ends)}; that is off by "
            f"{float(miss):.3g}, where {float(allowed[axis].allowance):.3g} is allowed; {slips}"
        )

    def _as_rounding(self, miss: Any, allowed: Allowed, reached: Floats) -> str:
        """Advice to allow more rounding, or "" if the difference is too large to be rounding."""
        if miss <= min(16 * allowed.allowance, 2.0**-40 * allowed.scale):
            return "it may be rounding: state a larger allowance"
        # A method's allowance for float32 can be wide enough to cover a wrong step, so the miss
        # must be small beside the operands too.
        in_single = allowed.allowance * _SINGLE / max(self._share, 2.0**-53)
        is_single = self._share < _SINGLE and all(map(is_single_precision, reached))
        return _AS_FLOAT32 if is_single and miss <= min(in_single, 2.0**-15 * allowed.scale) else ""

    def _slips(self, given: Given, state: Any, reached: Floats) -> Iterator[str]:
        """Each common bug that would give exactly this iterate."""
        k, setting = given.k, self.setting
        if self._fits(given, state, reached, projects=False):
            yield "the projection is missing"
            return
        for other in (k - 1, k + 1):
            if self._fits(given._replace(stepsize=setting.stepsize(other)), state, reached):
                yield f"the schedule is off by one, as the stepsize of step {other} fits"
            if self._fits(given._replace(noise=setting.noise(other)), state, reached):
                yield f"the noise is off by one, as that of step {other} fits"
            if self._fits(given._replace(k=other), state, reached):
                yield f"the method's count of steps is off by one, as k = {other} fits"
        later = given._replace(stepsize=setting.stepsize(k + 1), noise=setting.noise(k + 1))
        if self.path.is_last_alone and self._fits(later, state, reached):
            yield "there is one update too many"
        is_on_corner = setting.slopes and (given.least != given.most or given.x[0] in setting.kinks)
        if is_on_corner and given.stepsize and isinstance(self.rule, ExactUpdate):
            used = (given.x[0] - reached[0]) / given.stepsize - given.noise[0]
            # A projection hides how much further the step went.
            beyond = {setting.lower: " or more", setting.upper: " or less"}.get(reached, "")
            yield (
                f"the subgradient {used:.12g}{beyond} is outside "
                f"[{given.least[0]:.12g}, {given.most[0]:.12g}] at this corner"
            )
        if reached == given.x:
            yield "an update is missing, so the horizon may be off by one"


def _is_sharp(allowed: Allowed, x: float) -> bool:
    """Whether the allowance is small enough to show a wrong step, beside the move or its
    operands."""
    sizes = abs(allowed.low - mpq(x)) / 2, allowed.scale / 2**10, _NEGLIGIBLE
    return bool(allowed.allowance <= max(sizes))


def _shown(x: Floats) -> str:
    return repr(x[0] if len(x) == 1 else list(x))
