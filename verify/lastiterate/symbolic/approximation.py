"""The interpreter that generates floating-point code with a proven error bound.

For each expression, the code computes a float, a bound on its distance from the true value, and a
flag of doubt. The flag is set where a comparison or a floor on the way was too close to call, and
the sampler then redoes that path more precisely.

The error of an input is carried forward with its sign, as in affine arithmetic. So the bound of x −
ηx shrinks, where interval arithmetic would let it grow at every step of a long run.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gmpy2 import mpq

from lastiterate.arithmetic import Estimate
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.quick import plain, quick
from lastiterate.symbolic.code import Code, Term, call, greatest, least, negation, where
from lastiterate.symbolic.expression import UNEXPLORED, Expression, Operation, interpret

ONE_ROUNDING = 2.0**-52
"""Twice the relative error of one operation. The other half covers the rounding of the bounds."""
_LIBRARY_ROUNDING = 2.0**-48
"""For log and exp, which are not rounded correctly: 16 units in the last place."""
_SLOPE_ROUNDING = 2.0**-30
"""The share of an input's error that is also carried without its sign. It covers the rounding of
the slopes, and the product of that error with a relative one."""
_UNDERFLOW = 2.0**-1000
_SIZES = (1e-60, 1e60)
"""The magnitudes allowed for a constant. A few of these can multiply a state without overflow or
underflow."""


@dataclass(frozen=True, eq=False)
class Approximation:
    """The code for a float and its error. Unless `doubt` is true, the true number is

        value·(1 + θ) + Σ slopes[e]·δₑ + ρ,    |θ| ≤ relative, |δₑ| ≤ e, |ρ| ≤ rest,

    where each δₑ is the error of one input, and the key e is the code for its bound. The `value` of
    a comparison is a bool.
    """

    value: Term
    relative: Term = 0.0
    rest: Term = 0.0
    slopes: dict[Term, Term] = field(default_factory=dict)
    doubt: Term = False

    @classmethod
    def of_input(cls, value: Term, error: Term, may_cancel: bool = True) -> Approximation:
        """An input that is within `error` of `value`. Following the error's sign costs time, and
        gains only where it `may_cancel`."""
        if not may_cancel:
            return cls(value, rest=error)
        return cls(value, rest=_SLOPE_ROUNDING * error, slopes={error: 1.0})

    @classmethod
    def of_constant(cls, number: Any) -> Approximation:
        low, high = rigorous(plain(number)).floats()
        if not _SIZES[0] < abs(low) < _SIZES[1]:
            return cls(0.0, doubt=isinstance(number, Estimate) or bool(number))
        if type(number) is mpq:
            return cls(float(number), ONE_ROUNDING * (low != high))
        return cls(low, ONE_ROUNDING + 2 * (high - low) / abs(low))

    @cached_property
    def unsigned(self) -> Term:
        """The part of the error that the slopes do not account for."""
        return self.rest + self.relative * abs(self.value)

    @cached_property
    def radius(self) -> Term:
        """A bound on the whole error."""
        return sum(abs(slope) * error for error, slope in self.slopes.items()) + self.unsigned

    @cached_property
    def margin(self) -> Term:
        """The radius, with room for the rounding of a threshold that lies within it."""
        return self.radius + 4 * ONE_ROUNDING * abs(self.value)


def approximations(
    expressions: Sequence[Expression],
    input_named: Callable[[Hashable], Approximation],
    separation_at: Callable[[Expression], Term],
) -> tuple[list[Approximation], Term]:
    """The code for each of the simplified expressions, and for whether any of them is in doubt.

    `separation_at(node)` is the least nonzero distance that a comparison or a floor can have from a
    tie. Anything much nearer than that is a tie. If the separation is infinite, whatever may be a
    tie is taken as one.
    """
    # One variable is compared with many thresholds. It is cheaper to test its error once for them
    # all, whichever branch is taken.
    at_risk: dict[tuple[Approximation, Term], Term] = defaultdict(bool)

    def meaning(node: Expression, *arguments: Approximation) -> Approximation:
        match node.operation:
            case Operation.CONSTANT:
                return Approximation.of_constant(node.content)
            case Operation.VARIABLE:
                return _UNKNOWN if node is UNEXPLORED else input_named(node.content)
            case Operation.LESS | Operation.EQUAL:
                return compared(node, *arguments)
            case Operation.FLOOR:
                return _floor(arguments[0], separation_at(node))
        return _RULES[node.operation](*arguments)

    def compared(node: Expression, *sides: Approximation) -> Approximation:
        side = int(node.arguments[0].operation is Operation.CONSTANT)
        x, threshold, separation = sides[side], sides[1 - side], separation_at(node)
        is_below, is_above, is_near, is_at_risk = _placed(x, threshold, separation)
        doubt = x.doubt | threshold.doubt
        if node.arguments[side].operation is Operation.VARIABLE:
            at_risk[x, separation] |= is_at_risk
        else:
            doubt |= is_at_risk & _is_too_wide(x.margin, separation)
        answer = is_near if node.operation is Operation.EQUAL else is_above if side else is_below
        return Approximation(answer, doubt=doubt)

    results, doubt = interpret(expressions, meaning), False
    for result in results:
        doubt |= result.doubt
    for (x, separation), is_at_risk in at_risk.items():
        doubt |= is_at_risk & _is_too_wide(x.margin, separation)
    return results, doubt


def may_cancel(name: Hashable, expressions: Sequence[Expression]) -> bool:
    """Whether the variable reaches some result by two routes, so that its errors on them may
    cancel."""

    def routes(node: Expression, *counts: int) -> int:
        match node.operation:
            case Operation.VARIABLE:
                return int(node.content == name)
            case Operation.LESS | Operation.EQUAL | Operation.FLOOR:
                return 0
        return max(counts) if node.operation is Operation.CHOOSE else sum(counts)

    return any(count > 1 for count in interpret(expressions, routes))


def clamped(x: Approximation, lower: Any, upper: Any) -> tuple[Term, Term, Term]:
    """Project x on [lower, upper]. Returns the code for its value, its error, and whether it is
    surely at an end. A projection never increases an error, so it adds no doubt."""
    value, relative = x.value, 0.0
    for bound, nearer in ((lower, greatest), (upper, least)):
        if not is_infinite(bound):
            if (end := Approximation.of_constant(quick(bound))).doubt:
                raise OverflowError("an end of the domain is past the range of floats")
            value, relative = nearer(value, end.value), max(relative, end.relative)
    if value is x.value:
        return value, x.radius, False
    error_of_end = relative * abs(value)
    is_on_end = abs(x.value - value) > x.radius + error_of_end
    return value, where(is_on_end, error_of_end, x.radius + error_of_end), is_on_end


_UNKNOWN = Approximation(0.0, doubt=True)
"""A result about which nothing is known."""


def _sum(a: Approximation, b: Approximation) -> Approximation:
    slopes = {e: a.slopes.get(e, 0.0) + b.slopes.get(e, 0.0) for e in a.slopes | b.slopes}
    rest = a.unsigned + b.unsigned
    return Approximation(a.value + b.value, ONE_ROUNDING, rest, slopes, a.doubt | b.doubt)


def _product(a: Approximation, b: Approximation) -> Approximation:
    slopes = {
        e: a.slopes.get(e, 0.0) * b.value + b.slopes.get(e, 0.0) * a.value
        for e in a.slopes | b.slopes
    }
    rest = abs(a.value) * b.rest + abs(b.value) * a.rest
    if not any(_has_only_relative_error(factor) for factor in (a, b)):
        # A product with an exact 0 cannot underflow.
        smaller = least(abs(a.value) + a.radius, abs(b.value) + b.radius)
        rest += a.radius * b.radius + least(smaller, _UNDERFLOW)
    is_exact = any(type(v) is float and abs(math.frexp(v)[0]) == 0.5 for v in (a.value, b.value))
    relative = a.relative + b.relative + ONE_ROUNDING * (not is_exact)
    return Approximation(a.value * b.value, relative, rest, slopes, a.doubt | b.doubt)


def _has_only_relative_error(x: Approximation) -> bool:
    """Whether x is a constant, a draw, or a choice among those, so that its only error is
    relative."""
    return not x.slopes and type(x.rest) is float and not x.rest


def _smooth(
    x: Approximation, value: Term, slope: Term, remainder: Term, relative: float, doubt: Term
) -> Approximation:
    """A differentiable function of x, given its value, its derivative, and a bound on the remainder
    of its linear approximation."""
    slopes = {error: slope * inner for error, inner in x.slopes.items()}
    rest = abs(slope) * x.unsigned + remainder
    return Approximation(value, relative, rest, slopes, x.doubt | doubt)


def _may_reach_zero(x: Approximation) -> Term:
    return negation(abs(x.value) > 2.0 * x.radius)


def _reciprocal(x: Approximation) -> Approximation:
    if type(x.value) is float and not x.value:
        return _UNKNOWN
    inverse = 1.0 / x.value
    share = x.radius * inverse
    if type(share) is Code and not share.varies:
        # This error is the same on every path. Stated as a relative one, it adds no work to a later
        # product.
        relative = 2.0 * abs(share) + ONE_ROUNDING
        return Approximation(
            inverse, relative, doubt=x.doubt | negation(relative < _SLOPE_ROUNDING / 16)
        )
    remainder = 2.0 * share * share * abs(inverse)
    return _smooth(x, inverse, -(inverse * inverse), remainder, ONE_ROUNDING, _may_reach_zero(x))


def _root(x: Approximation) -> Approximation:
    """The square root. Where x may be 0, its root is taken as 0, which is off by at most
    √(2·radius)."""
    is_clear, root = x.value > x.radius, call("sqrt", greatest(x.value, x.radius))
    inverse = 1.0 / where(is_clear, root, math.inf)
    share = x.radius * inverse
    remainder = where(is_clear, share * share * (0.5 * inverse), 1.5 * root)
    value, is_negative = where(is_clear, root, 0.0), x.value < -x.radius
    return _smooth(x, value, 0.5 * inverse, remainder, ONE_ROUNDING, is_negative)


def _logarithm(x: Approximation) -> Approximation:
    inverse = _reciprocal(x)
    share = x.radius * inverse.value
    value, remainder = call("log", x.value), 2.0 * share * share
    return _smooth(x, value, inverse.value, remainder, _LIBRARY_ROUNDING, inverse.doubt)


def _exponential(x: Approximation) -> Approximation:
    value = call("exp", x.value)
    remainder, doubt = value * x.radius * x.radius + _UNDERFLOW, negation(x.radius < 1.0)
    return _smooth(x, value, value, remainder, _LIBRARY_ROUNDING, doubt)


def _choice(condition: Approximation, a: Approximation, b: Approximation) -> Approximation:
    taken = condition.value
    doubt = condition.doubt | (taken & a.doubt) | (negation(taken) & b.doubt)
    a, b = b if a.doubt is True else a, a if b.doubt is True else b
    slopes = {
        e: where(taken, a.slopes.get(e, 0.0), b.slopes.get(e, 0.0)) for e in a.slopes | b.slopes
    }
    value, rest = where(taken, a.value, b.value), where(taken, a.rest, b.rest)
    return Approximation(value, greatest(a.relative, b.relative), rest, slopes, doubt)


def _placed(x: Approximation, threshold: Approximation, separation: Term) -> tuple[Term, ...]:
    """Compare x with a constant. Returns whether it counts as below, above, or on the constant, and
    whether that answer is right only if x's error is small beside the `separation`."""
    at, is_steady = threshold.value, type(x.radius) is not Code
    is_exact = is_steady and not (x.radius or threshold.relative)
    if not (is_steady or _is_coarse(separation)):
        is_below, is_above = x.value + x.margin < at, x.value - x.margin > at
        return is_below, is_above, *[negation(is_below | is_above)] * 2
    # It is quicker to widen the threshold than x. On a grid, it is widened halfway to the next
    # point.
    width = x.radius + 4 * ONE_ROUNDING * abs(at) * (not is_exact) if is_steady else separation / 2
    is_below, is_above = x.value < at - width, x.value > at + width
    is_near = negation(is_below | is_above)
    return is_below, is_above, is_near, not is_steady or (not is_exact and is_near)


def _floor(x: Approximation, separation: Term) -> Approximation:
    if _is_coarse(separation):
        doubt = x.doubt | _is_too_wide(x.margin, separation)
        return Approximation(call("floor", x.value + separation / 2), doubt=doubt)
    nearest = call("rint", x.value)
    is_apart = abs(x.value - nearest) > x.radius
    doubt = x.doubt | (negation(is_apart) & _is_too_wide(x.radius, separation))
    return Approximation(where(is_apart, call("floor", x.value), nearest), doubt=doubt)


def _is_coarse(separation: Term) -> bool:
    """Whether a separation is far above any likely error, and yet small enough to add to a float
    without losing that float."""
    return type(separation) is float and 2.0**-26 < separation < 2.0**26


def _is_too_wide(radius: Term, separation: Term) -> Term:
    """Whether an error of `radius` is too large to tell a tie from the nearest number that is not
    one. An error of 0 never is."""
    return separation != math.inf and negation(radius <= 0.25 * separation)


_RULES: dict[Operation, Callable[..., Approximation]] = {
    Operation.ADD: _sum,
    Operation.MULTIPLY: _product,
    Operation.RECIPROCAL: _reciprocal,
    Operation.SQRT: _root,
    Operation.LOG: _logarithm,
    Operation.EXP: _exponential,
    Operation.CHOOSE: _choice,
}
