"""A piecewise-linear problem as tables of floats, in one of three ways.

- On the lattice, states are whole numbers, which floats hold exactly.
- Other finite noise is guarded: a state within rounding error of a kink has the drift NaN, and its
  path is run again with exact numbers wherever that happens.
- Continuous noise runs in plain floats.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from lastiterate.arithmetic import Number, Rational, brief, sqrt
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.quick import plain
from lastiterate.engines.sample import generator
from lastiterate.engines.sample.atoms import cumulative_weights, fidelity
from lastiterate.engines.sample.confidence import Floats, as_float
from lastiterate.engines.sample.kernels import GIVEN, ROUNDING, Noise, Slopes
from lastiterate.engines.states.lattice import Lattice
from lastiterate.errors import InputError, TooLargeError
from lastiterate.model import (
    ContinuousLaw,
    Laplace,
    Law,
    Normal,
    PiecewiseLinear,
    Problem,
    Process,
    StudentT,
    Uniform,
    squared_norm,
)
from lastiterate.model.noise.continuous import BlackBox

_KINDS = {
    Normal: generator.NORMAL,
    Uniform: generator.UNIFORM,
    Laplace: generator.LAPLACE,
    StudentT: generator.STUDENT,
    BlackBox: GIVEN,
}
BLUR = 2.0**-30
"""A black box may have atoms, and land on a kink but for rounding. This many ηL count as on it."""
_RESOLUTION = 2.0**-32
_SIZES = (1e-100, 1e100)
"""Products of a few numbers in this range neither overflow nor underflow."""


class Stage(NamedTuple):
    """`steps` updates in a row that read the same tables."""

    steps: int
    slopes: Slopes
    noise: Noise
    is_random: bool = True


@dataclass(frozen=True)
class Plan:
    stages: Sequence[Stage]
    start: float
    ends: tuple[float, float]
    stepsizes: Floats
    """One for each step, or one for all."""
    point: Callable[[float], Number]
    """The x that a state stands for."""
    offsets: Callable[[Floats], Floats] = np.asarray
    """x − x⋆ for each state, where x⋆ is the minimiser nearest to the start."""
    error: float = 0
    """A bound on the rounding in `offsets` and in their weighted averages. With continuous noise,
    which can take a run anywhere, it is an allowance and not a proof."""
    fidelity: Fraction = Rational(1)
    is_guarded: bool = False

    def stepsizes_from(self, done: int, count: int) -> Floats:
        steps = self.stepsizes
        return np.full(count, steps[0]) if len(steps) == 1 else steps[done : done + count]


def centre_of(problem: Problem) -> Number:
    """x⋆. Measuring from there keeps the most precision where the run spends its time."""
    return problem.piecewise_linear.nearest_minimiser(problem.start)


def gap_in_floats(problem: Problem, less: float = 0) -> Callable[[Floats], Floats]:
    """Δ(x⋆ + offset) − `less`. Each piece is measured from its point nearest to x⋆."""
    f, centre = problem.piecewise_linear, centre_of(problem)
    pieces = pairwise((f.domain.lower, *f.kinks, f.domain.upper))
    feet = [min(max(centre, left), right) for left, right in pieces]
    kinks, bases = (np.array([as_float(x - centre) for x in points]) for points in (f.kinks, feet))
    heights, slopes = (np.array(list(map(as_float, row))) for row in (map(f.gap, feet), f.slopes))

    def gaps(offsets: Floats) -> Floats:
        piece = np.searchsorted(kinks, offsets)
        values: Floats = heights[piece] + slopes[piece] * (offsets - bases[piece])
        return values - less

    return gaps


def on_lattice(problem: Problem, steps: int, is_averaged: bool) -> Plan | None:
    """None where there is no lattice, or floats cannot hold its numbers."""
    if (lattice := Lattice.of(Process(problem), steps, banded=False)) is None:
        return None
    width = lattice.size + lattice.longest_reach
    if not in_range(as_float(problem.piecewise_linear.lipschitz) or 1):
        return None
    first, spacing = as_float(problem.start - centre_of(problem)), as_float(plain(lattice.spacing))
    if width >= 2**52 or not in_range(spacing, size := abs(first) + spacing * (width + 1)):
        return None
    slopes, stages = Slopes.of(*lattice.phases[0].stages[0][:2]), []
    noises = [Noise.finite(cumulative_weights(*law[1:]), law.shifts) for law in lattice.laws]
    for count, cycle in lattice.phases:
        for time in range(count if len(cycle) > 1 else 1):
            law, length = cycle[time % len(cycle)].laws[0], 1 if len(cycle) > 1 else count
            stages.append(Stage(length, slopes, noises[law], len(lattice.laws[law].shifts) > 1))
    if not is_averaged:
        # Past the last kink the gap's rounding is relative, and a sample allows for that.
        kinks = (abs(as_float(x - centre_of(problem))) for x in problem.piecewise_linear.kinks)
        size = min(size, abs(first) + spacing + max(kinks, default=0))
    residues = np.array([float(residue) for residue in lattice.residues])

    def offsets(states: Floats) -> Floats:
        whole, rank = np.divmod(states.astype(np.int64), len(residues))
        return first + spacing * (whole + residues[rank])  # type: ignore[no-any-return]

    return Plan(
        stages,
        0.0,
        (float(lattice.lower), float(lattice.upper)),
        np.ones(1),
        lambda state: lattice.point(int(state)),
        offsets,
        rounding(steps, size),
        fidelity(steps, max(len(law.shifts) for law in lattice.laws)),
    )


def guarded(problem: Problem, law: Law, steps: int) -> Plan | None:
    """None where the numbers are too large, too small or too far apart for floats."""
    f, centre, stepsizes = problem.piecewise_linear, centre_of(problem), _stepsizes(problem, steps)
    cumulative = cumulative_weights([mass for _, mass in law.atoms])
    values = np.array([as_float(value) for value in law.values])
    force = as_float(f.lipschitz) + abs(values[np.diff(cumulative, prepend=0) > 0]).max()
    start, stride = as_float(problem.start - centre), stepsizes.max() * force
    travel = force * stepsizes.mean() * steps
    size = abs(start) + min(travel, as_float(f.domain.diameter)) + stride
    if not in_range(force, stride, size, as_float(f.lipschitz) or 1):
        return None
    if (error := rounding(steps, size)) > stepsizes.max() * as_float(f.lipschitz) / 1024:
        return None
    table: Any = Process(problem).subgradient_table(1)
    drifts = [as_float(slope) for slope in table]
    corners = [as_float(x - centre) for x in f.corners]
    gaps = np.diff([-math.inf, *corners, math.inf])
    for corner, i in enumerate(range(1, len(table), 2)):
        # A corner where G does not change would otherwise hide a kink that shares its zone.
        is_crowded = min(gaps[corner], gaps[corner + 1]) <= 8 * error + 4 * math.ulp(
            corners[corner]
        )
        is_plain = not callable(problem.subgradient) and table[i - 1] == table[i] == table[i + 1]
        if is_crowded or not is_plain:
            drifts[i] = math.nan
    slopes = _zones(corners, 2 * error, drifts)
    noise = Noise.finite(cumulative, values.tolist())
    return Plan(
        [_first_stage(problem, noise), Stage(steps - 1, slopes, noise)],
        start,
        (offset(f.domain.lower, centre), offset(f.domain.upper, centre)),
        stepsizes,
        lambda state: centre + Rational(state),
        error=error,
        fidelity=fidelity(steps, len(values)),
        is_guarded=True,
    )


def in_floats(problem: Problem, law: ContinuousLaw, steps: int) -> Plan:
    f, centre, stepsizes = problem.piecewise_linear, centre_of(problem), _stepsizes(problem, steps)
    for name, number in (
        ("scale", law.scale),
        ("slopes", f.lipschitz),
        ("stepsize", problem.stepsize_at(1 + int(stepsizes.argmax()))),
        ("start", abs(problem.start - centre) + 1),
    ):
        if number != 0 and not in_range(as_float(number)):
            raise TooLargeError(
                f"{name}: {brief(number)} is outside {list(_SIZES)}, the limits for sampling"
            )
    # A run can be exactly at its start or at an end, so those must stay apart from other corners.
    marks = sorted({problem.start, *f.corners})
    nearest = (as_float(x - centre) for x in marks)
    apart = accumulate(nearest, lambda last, x: max(x, math.nextafter(last, math.inf)))
    states: dict[Any, float] = dict(zip(marks, apart, strict=True))
    corners = [states[x] for x in f.corners]
    reach = BLUR * stepsizes.max() * as_float(f.lipschitz) * isinstance(law, BlackBox)
    noise = continuous_noise(law)
    force = as_float(f.lipschitz) + noise.scale
    stages = [_first_stage(problem, noise)] + [
        Stage(count, _zones(corners, reach, [as_float(slope) for slope in table]), noise)
        for table, count in _tables(problem, steps)
    ]
    lower, upper = (states.get(end, end) for end in (f.domain.lower, f.domain.upper))
    points = {state: x for x, state in states.items()}
    return Plan(
        stages,
        states[problem.start],
        (float(lower), float(upper)),
        stepsizes,
        lambda state: points.get(state, f.domain.project(centre + Rational(state))),
        error=rounding(steps, abs(states[problem.start]) + stepsizes.max() * force),
    )


def refuse_swallowed_noise(
    problem: Problem, law: ContinuousLaw, steps: int, is_gap: bool, is_centred: bool = True
) -> None:
    """Noise that rounding swallows would leave a state exactly on a kink, or on a jump of the
    function, where the true state never is. Only the gap away from every kink forgives that,
    and only where states are measured from x⋆."""
    f, stepsizes = problem.objective, _stepsizes(problem, steps)
    largest = float(stepsizes.max())
    if not largest:
        return
    slope = as_float(sqrt(squared_norm(problem.subgradient_at(1, problem.start))))
    if isinstance(f, PiecewiseLinear):
        slope = as_float(f.lipschitz)
        reach = 2 * steps * largest * slope
        if is_gap and all(as_float(abs(x - problem.start)) > reach for x in f.corners):
            return
    size = 0 if is_centred else as_float(sqrt(squared_norm(f.nearest_minimiser(problem.start))))
    if not is_gap or is_infinite(f.smoothness):
        size += as_float(sqrt(f.squared_distance(problem.start))) + largest * slope
    # Small steps after the last of the largest cannot change what that one did.
    early = stepsizes[: len(stepsizes) - int(stepsizes[::-1].argmax())]
    if early[early > 0].min() * as_float(law.scale) < _RESOLUTION * size:
        raise TooLargeError(
            f"scale: {brief(law.scale)} times the stepsize is below 2⁻³² of the size of a state, "
            f"{size:.3g}, so floats would lose the noise; give it as a finite law"
        )


def _first_stage(problem: Problem, noise: Noise) -> Stage:
    """The start is often on a kink or next to one, and there G is known."""
    return Stage(1, Slopes.of([], [as_float(problem.subgradient_at(1, problem.start))]), noise)


def continuous_noise(law: ContinuousLaw) -> Noise:
    if (kind := next((_KINDS[c] for c in type(law).__mro__ if c in _KINDS), None)) is None:
        raise InputError(f"noise: there is no way to draw from {law!r}; wrap it in BlackBox")
    return Noise(kind, as_float(law.scale), as_float(law.df) if isinstance(law, StudentT) else 0.0)


def rounding(steps: int, size: float) -> float:
    """A state's error where no number exceeds `size`, with room for an average and its gap."""
    return float((steps + 16) * ROUNDING * size)


def in_range(*sizes: float) -> bool:
    return all(_SIZES[0] <= size <= _SIZES[1] for size in sizes)


def offset(end: Number, centre: Number) -> float:
    return end if isinstance(end, float) else as_float(end - centre)


def _stepsizes(problem: Problem, steps: int) -> Floats:
    count = 1 if problem.has_fixed_stepsize else steps
    return np.array([as_float(problem.stepsize_at(k)) for k in range(1, count + 1)])


def _tables(problem: Problem, steps: int) -> list[tuple[Any, int]]:
    """Each table of subgradients from step 2 on, and for how many steps it lasts."""
    process = Process(problem)
    table = process.subgradient_table(1)
    if not callable(problem.subgradient):
        return [(table, steps - 1)]
    each = (process.subgradient_table(k) for k in range(2, steps + 1))
    return [(table, sum(1 for _ in run)) for table, run in groupby(each)]


def _zones(corners: list[float], reach: float, drifts: list[float]) -> Slopes:
    """Each corner takes the states within `reach` of it."""
    spans = ((x - reach, math.nextafter(x + reach, math.inf)) for x in corners)
    return Slopes.of(list(accumulate((edge for span in spans for edge in span), max)), drifts)
