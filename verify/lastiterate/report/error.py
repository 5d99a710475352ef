"""The answer of `lastiterate error`, in the terminal and as JSON."""

import math
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from fractions import Fraction
from typing import Any

from lastiterate.arithmetic import Estimate, Evidence, Number, brief, fraction, spell
from lastiterate.arithmetic.attempt import RISK_PER_SAMPLE
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.surd import bracket
from lastiterate.engines.expected_error import ExpectedError
from lastiterate.report.console import say, table

_LONGEST_SPELLING = 60
_BASIS = {
    Evidence.EXACT: "exact: nothing was rounded",
    Evidence.ENCLOSURE: "enclosure: floats, with a proven bound on their error",
    Evidence.STATISTICAL: "sample: the interval misses with probability at most "
    f"{float(RISK_PER_SAMPLE):g}",
}


def error_document(
    estimate: Estimate, bound: Number | None, bound_applies: bool, seconds: float
) -> dict[str, Any]:
    """The JSON of `error` and `worst-case`. Floats are rounded outward, and the bound upward."""
    lower, upper = estimate.floats()
    return {
        "engine": estimate.engine,
        "lower": _finite(lower),
        "upper": _finite(upper),
        "exact": spell(estimate.exact) if isinstance(estimate.exact, Fraction) else None,
        "bound": None if bound is None else _finite(rigorous(bound).floats()[1]),
        "bound_applies": bound_applies,
        "seconds": seconds,
        "note": estimate.note or None,
    }


def expected_error_document(found: ExpectedError, seconds: float) -> dict[str, Any]:
    return error_document(found.estimate, found.bound, not found.obstacle, seconds) | {
        "variance": None if is_infinite(found.variance) else spell(found.variance),
        "bound_note": found.obstacle or None,
    }


def show_expected_error(found: ExpectedError, seconds: float) -> None:
    estimate = found.estimate
    rows = [("error", _value(estimate)), ("engine", _BASIS[estimate.evidence])]
    if why := estimate.note.removesuffix(found.trace_note).removesuffix("; "):
        rows.append(("note", f"no {_missing_end(estimate)} bound: {why}"))
    if found.trace_note:
        rows.append(("note", found.trace_note))
    if found.bound is None:
        rows.append(("bound (2)", f"none, as {found.obstacle}"))
    else:
        lipschitz = found.problem.piecewise_linear.lipschitz
        constants = f"L = {brief(lipschitz)} and σ² = {brief(found.variance)}"
        beside = _beside(estimate, rigorous(found.bound))
        rows.append(("bound (2)", f"{_rounded(found.bound, 6, ROUND_CEILING)}, with {constants}"))
        rows.append(("", beside))
        rows.append(
            ("Theorem 2", f"does not apply: {found.obstacle}" if found.obstacle else "applies")
        )
    point = "X_n" if found.iterate is None else "the averaged iterate"
    say(f"E[f − f⋆] at {point}, n = {found.problem.horizon}", "bold")
    table([], [*rows, ("seconds", f"{seconds:.3g}")])


def _value(estimate: Estimate) -> str:
    if (exact := estimate.exact) is not None:
        decimal = _rounded(exact, 16, ROUND_HALF_EVEN)
        if len(text := spell(exact)) > _LONGEST_SPELLING:
            hint = "  (--json has the whole fraction)" if isinstance(exact, Fraction) else ""
            return f"≈ {decimal}{hint}"
        return text if text == decimal else f"{text} ≈ {decimal}"
    lower, upper = outward(estimate, 5 if estimate.evidence is Evidence.STATISTICAL else 15)
    return f"[{lower}, {upper}]"


def outward(estimate: Estimate, digits: int) -> tuple[str, str]:
    """The two ends to so many significant digits, rounded so that they still enclose the value."""
    lower = _rounded(estimate.lower, digits, ROUND_FLOOR)
    return lower, _rounded(estimate.upper, digits, ROUND_CEILING)


def _missing_end(estimate: Estimate) -> str:
    return "upper" if is_infinite(estimate.upper) else "tighter"


def _beside(estimate: Estimate, bound: Estimate) -> str:
    """How the error compares with the bound, in words."""
    if estimate.lower > bound.upper:
        return "the error is above it"
    if estimate.upper > bound.lower:
        return "the interval does not settle whether the error is under it"
    if bound.lower == 0:
        return "the error is 0 too"
    share = _rounded(100 * estimate.upper / bound.lower, 3, ROUND_CEILING)
    return f"the error is at most {share}% of it"


def _rounded(number: Number, digits: int, direction: str) -> str:
    """The number to so many significant digits, rounded in a direction that `decimal` names."""
    if is_infinite(number):
        return str(number)
    is_upward, ends = direction == ROUND_CEILING, rigorous(number)
    value: Any = ends.upper if is_upward else ends.lower
    value = fraction(bracket(value, 128)[is_upward])
    context = Context(digits, direction, Emin=MIN_EMIN, Emax=MAX_EMAX)
    return f"{context.divide(value.numerator, value.denominator):g}"


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
