"""The engine "enclosure": it carries the law of the iterate forward in floats, with a proven bound
on rounding, underflow and dropped mass.

docs/engines.md has the argument. NumPy and numba are imported on first use.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from lastiterate.arithmetic import Attempt, Estimate, Evidence, Number, Rational, maximum
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import is_infinite
from lastiterate.engines.forward.integral import integrate
from lastiterate.engines.question import Observable, Question
from lastiterate.engines.states.graph import Graph
from lastiterate.engines.states.lattice import Lattice
from lastiterate.errors import TooLargeError
from lastiterate.progress import task

if TYPE_CHECKING:
    from lastiterate.engines.forward.enclosure.flow import Flow, Window

UNDERFLOW = Rational(1, 2**960)
"""A bound on all the mass lost to underflow. One operation loses at most 2⁻¹⁰⁷⁵, and no run amounts
to 2¹¹⁰ operations."""

_MAX_SCANNED, _MAX_KEPT = 2**21, 2**16
_SAFE_BITS = 900


def enclose(question: Question, space: Lattice | Graph, budget: float) -> Estimate:
    """An interval that holds the expectation. Raises `TooLargeError` as soon as the work is
    forecast to exceed `budget` nanoseconds."""
    from lastiterate.engines.forward.enclosure.flow import without_rounding

    of = question.of
    height = _stated_height(of, space)
    lossless = height is None and _smallest_mass_bits(question, space) < _SAFE_BITS
    scanned: dict[int, Any] = {}
    if height is None:
        height = 0 if lossless else _scanned_height(of, space, scanned)
    target = 1e-17 * 1e-20 ** Attempt.current().refinement
    tolerance = 0 if lossless else target / max(1, rigorous(height).floats()[1])
    flow = flow_on(space, question.steps, tolerance, budget)
    with task("enclosing", question.steps) as report:
        if question.mixture:
            window = _mixed(flow, question.mixture, report)
        else:
            flow.run_to(question.steps, report)
            window = flow.window
    value, size = integrate(question, space, without_rounding(window), scanned)
    lost = 4 * Rational(flow.dropped) + UNDERFLOW
    return around(value, size * relative_error(flow.roundings) + lost * height, of)


def flow_on(space: Lattice | Graph, steps: int, tolerance: float, budget: float) -> Flow:
    if isinstance(space, Graph):
        from lastiterate.engines.forward.enclosure.on_graph import GraphFlow

        return GraphFlow(space, steps, tolerance, budget)
    from lastiterate.engines.forward.enclosure.on_lattice import LatticeFlow

    return LatticeFlow(space, steps, tolerance, budget)


def relative_error(roundings: int) -> Fraction:
    """The most relative error that so many roundings can cause in a product, or in a sum of
    non-negative terms."""
    if roundings > 2**51:
        raise TooLargeError(f"horizon: {roundings} roundings leave no accuracy; use 'sample'")
    return Rational(roundings, 2**53 - roundings)


def around(value: Number, error: Number, of: Observable) -> Estimate:
    """The interval value ± error, cut to the bounds that the observable states."""
    wide = rigorous(value + Estimate.between(-1, 1) * error)
    lower, upper = max(wide.lower, of.lower), min(wide.upper, of.upper)
    return Estimate.between(lower, upper, max(wide.evidence, Evidence.ENCLOSURE), wide.note)


def _mixed(flow: Flow, shares: Sequence[Number], report: Callable[[float], None]) -> Window:
    """The mixture of the laws at each step, with these `shares` as weights."""
    from lastiterate.engines.forward.enclosure.flow import aligned

    first, total = 0, flow.window[1] * 0
    for time, share in enumerate(shares):
        if share:
            flow.run_to(time, report)
            low, mass = flow.window
            if low < first or low + len(mass) > first + len(total):
                first, (total, _) = aligned((first, total), flow.window)
            total[low - first : low - first + len(mass)] += float(share) * mass
    flow.roundings += len(shares) + 3
    return first, total


def _stated_height(of: Observable, space: Lattice | Graph) -> Number | None:
    """A bound on |of| over every state that can be reached, from the observable's own bounds."""
    if not (is_infinite(of.lower) or is_infinite(of.upper)):
        return maximum(abs(of.lower), abs(of.upper))
    if is_infinite(of.lipschitz) or isinstance(space, Graph):
        return None
    distance = space.point(space.upper) - space.point(space.lower)
    height: Number = abs(of.value(space.point(0))) + of.lipschitz * distance
    return height


def _smallest_mass_bits(question: Question, space: Lattice | Graph) -> float:
    """−log₂ of the chance of the least likely path."""
    bits = _rarity(question.mixture or ())
    if isinstance(space, Graph):
        return bits + question.steps * max(1, _rarity(space.probabilities))
    for phase in space.phases:
        rarest = (
            math.log2(law.total) - math.log2(min(law.weights)) for law in space.laws_in(phase)
        )
        bits += phase.steps * max(1, *rarest)
    return bits


def _rarity(chances: Iterable[Number]) -> float:
    least = min((float(chance) for chance in chances if chance), default=1)
    return -math.log2(least) if least else math.inf


def _scanned_height(of: Observable, space: Lattice | Graph, kept: dict[int, Any]) -> Number:
    """A bound on |of| from its value at every state. The first values are stored in `kept`, for
    reuse."""

    def value_at(state: int) -> Any:
        value = of.value(space.point(state))
        if len(kept) < _MAX_KEPT:
            kept[state] = value
        return value

    if isinstance(space, Graph):
        return _largest(map(value_at, range(space.size)))
    advice = "pass an Observable with bounds, or use the engine 'exact' or 'sample'"
    if space.size > _MAX_SCANNED:
        raise TooLargeError(f"of: {space.size} states are too many to bound it on; {advice}")
    try:
        return _largest(map(value_at, range(space.lower, space.upper + 1)))
    except Exception as error:
        # The run may never visit the point that the function failed on.
        raise TooLargeError(
            f"of: it cannot be bounded on every state ({error!r}); {advice}"
        ) from error


def _largest(values: Iterable[Any]) -> Number:
    sizes = map(abs, values)
    largest: Number = max(size.upper if isinstance(size, Estimate) else size for size in sizes)
    if is_infinite(largest):
        raise TooLargeError("of: it has no finite bound at some state; use the engine 'exact'")
    return largest
