"""The tables that the lane kernel reads, for plain SGD in one dimension.

A state is a float, or the sum of a high and a low float. There are four ways to get there.

- `on_lattice`: states are whole numbers, which floats hold exactly.
- `guarded`: for other finite noise on a piecewise-linear f, the high part is exact and the low part
  has a proven, tiny error. A state within that error of a kink gets the slope NaN, and its path is
  then run again with exact numbers.
- `in_floats`: a named continuous law never lands on a kink, and runs in plain floats.
- `curved`: so does a piecewise quadratic, if the law is continuous or f has no kink to land on.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from lastiterate.arithmetic import Number, Rational, brief
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.quick import plain
from lastiterate.arithmetic.surd import bracket
from lastiterate.engines.pieces import SlopeGrowth, as_pieces
from lastiterate.engines.question import Question
from lastiterate.engines.sample.atoms import cumulative_weights, fidelity
from lastiterate.engines.sample.confidence import Floats, as_float
from lastiterate.engines.sample.draws import NAMED_LAWS, named_noise
from lastiterate.engines.sample.kernels import SHORT_SLOPES, Noise, Slopes
from lastiterate.engines.sample.rounding import SIZES, assumed_error, in_range, rounding
from lastiterate.engines.states.lattice import Lattice
from lastiterate.errors import TooLargeError
from lastiterate.model import ContinuousLaw, Law, PiecewiseLinear, Problem, Process

_LARGEST_DENOMINATOR = 2**80
_LONGEST_WHOLE_TRAVEL = 2**48
"""A limit on the sum of the scaled gradients, which keeps a low part smaller than a state."""


class Block(NamedTuple):
    """`steps` updates in a row that read the same tables."""

    steps: int
    slopes: Slopes
    noise: Noise
    is_random: bool = True


@dataclass(frozen=True)
class Tables:
    blocks: Sequence[Block]
    start: tuple[float, float]
    """The high and the low part."""
    ends: tuple[float, float, float, float]
    """The high parts of the domain's lower and upper ends, and then their low parts."""
    stepsizes: Floats
    """A column for each step, or one for all. If states have low parts, so does a second row."""
    point: Callable[[float], Number]
    """The x that a state stands for."""
    offsets: Callable[[Floats], Floats] | None = None
    """Gives x − x⋆ for each state, unless that is the state itself. Here x⋆ is the minimiser that
    is nearest to the start."""
    error: float = 0
    """A bound on the rounding in x − x⋆ and in its weighted averages. With continuous noise, which
    can take a run anywhere, it is an allowance and not a proof."""
    fidelity: Fraction = Rational(1)
    guards: Guards | None = None

    @property
    def steps(self) -> int:
        return sum(block.steps for block in self.blocks)

    @property
    def needs_rechecks(self) -> bool:
        return self.guards is not None

    def stepsizes_from(self, done: int, count: int) -> Floats:
        """The columns of `count` steps, after the first `done`."""
        return self.stepsizes.take(range(done, done + count), axis=1, mode="clip")


class Guards(NamedTuple):
    """What it takes to run a path again after it came too near a kink."""

    stepsizes: Floats
    """As single floats: one for each step, or one for all."""
    slopes: Slopes
    """They are NaN wherever a path in single floats may be on a kink."""
    unit: float
    """The high part of a state is a multiple of this power of 2."""


def tables_for(question: Question, process: Process, stepsizes: Sequence[Number]) -> Tables | None:
    """Returns None unless the step is equation (1), with noise that ignores the state, and one of
    the four ways applies."""
    problem, noise, steps = process.problem, process.noise, question.steps
    if not process.is_plain_sgd or as_pieces(problem.objective) is None:
        return None
    # Only the gap is known to change little when a state is rounded.
    is_gap = question.of.function == problem.objective.gap
    if not isinstance(problem.objective, PiecewiseLinear):
        return curved(process, steps, stepsizes) if is_gap else None
    if isinstance(noise, ContinuousLaw):
        is_named = isinstance(noise, NAMED_LAWS)
        return in_floats(process, noise, steps, stepsizes) if is_named else None
    if not is_gap:
        return None if question.mixture or question.average else on_lattice(process, steps, False)
    exact = on_lattice(process, steps, bool(question.mixture or question.average))
    if not isinstance(noise, Law) or (exact and not question.average):
        return exact
    # The kernel can add up an average of guarded states, but not one of the lattice's numbers.
    rounded = guarded(process, noise, steps, stepsizes)
    return exact if exact and (rounded is None or rounded.needs_rechecks) else rounded


def centre_of(problem: Problem) -> Number:
    """x⋆. Measuring from there keeps the most precision where the run spends its time."""
    centre: Number = problem.objective.nearest_minimiser(problem.start)
    return centre


def gap_in_floats(problem: Problem, less: float = 0) -> Callable[[Floats], Floats]:
    """The function from an offset to Δ(x⋆ + offset) − `less`. Each piece is measured from its point
    nearest to x⋆, so that its terms have one sign."""
    f, centre = as_pieces(problem.objective), centre_of(problem)
    assert f is not None
    pieces = pairwise((f.domain.lower, *f.kinks, f.domain.upper))
    feet = [min(max(centre, left), right) for left, right in pieces]
    kinks, bases = (_floats(x - centre for x in points) for points in (f.kinks, feet))
    heights, bends = _floats(map(f.gap, feet)), _floats(f.curvatures) / 2
    slopes = _floats(a * x + b for a, x, b in zip(f.curvatures, feet, f.slopes, strict=True))

    def gaps(offsets: Floats) -> Floats:
        piece = np.searchsorted(kinks, offsets)
        past = offsets - bases[piece]
        slope = slopes[piece] + bends[piece] * past if bends.any() else slopes[piece]
        return heights[piece] + slope * past - less

    return gaps


def on_lattice(process: Process, steps: int, is_averaged: bool) -> Tables | None:
    """Returns None if there is no lattice, or floats cannot hold its numbers, or several laws take
    turns step by step, which suits the traced step better."""
    problem = process.problem
    if (lattice := Lattice.of(process, steps, banded=False)) is None:
        return None
    if any(len(phase.transitions) > 1 for phase in lattice.phases):
        return None
    width = lattice.size + lattice.longest_reach
    if not in_range(as_float(problem.piecewise_linear.lipschitz) or 1):
        return None
    first, spacing = as_float(problem.start - centre_of(problem)), as_float(plain(lattice.spacing))
    if width >= 2**52 or not in_range(spacing, size := abs(first) + spacing * (width + 1)):
        return None
    slopes, blocks = Slopes.of(*lattice.phases[0].transitions[0][:2]), []
    noises = [Noise.finite(cumulative_weights(*law[1:]), law.shifts) for law in lattice.laws]
    for count, (transition,) in lattice.phases:
        (law,) = transition.laws
        blocks.append(Block(count, slopes, noises[law], len(lattice.laws[law].shifts) > 1))
    if not is_averaged:
        # Past the last kink the gap's rounding is relative, and a sample allows for that.
        kinks = (abs(as_float(x - centre_of(problem))) for x in problem.piecewise_linear.kinks)
        size = min(size, abs(first) + spacing + max(kinks, default=0))
    residues = np.array([float(residue) for residue in lattice.residues])

    def offsets(states: Floats) -> Floats:
        whole, rank = np.divmod(states.astype(np.int64), len(residues))
        return first + spacing * (whole + residues[rank])  # type: ignore[no-any-return]

    return Tables(
        blocks,
        (0.0, 0.0),
        (float(lattice.lower), float(lattice.upper), 0.0, 0.0),
        np.ones((1, 1)),
        lambda state: lattice.point(int(state)),
        offsets,
        rounding(steps, size),
        fidelity(steps, max(len(law.shifts) for law in lattice.laws)),
    )


def guarded(process: Process, law: Law, steps: int, exact: Sequence[Number]) -> Tables | None:
    """Returns None if the numbers are too large, too small or too far apart for floats.

    Gradients are scaled to whole numbers, and the high part of each scaled stepsize is a multiple
    of one unit. So the high part of a state is never rounded, and the low part stays small.
    """
    problem, stepsizes = process.problem, _floats(exact)
    f, centre = problem.piecewise_linear, centre_of(problem)
    if (size := _largest_offset(problem, law, steps, stepsizes)) is None:
        return None
    table, first = process.subgradient_table(1), problem.subgradient_at(1, problem.start)
    steepest = f.lipschitz + max(map(abs, _drawn_values(law)))
    scale = _common_denominator([*table, first, *law.values])
    if is_whole := 0 < scale * steepest * steps < _LONGEST_WHOLE_TRAVEL:
        unit = 2.0 ** (math.frexp(size)[1] - 50)
    else:
        # Every high part is then 0, and the low part is an ordinary float.
        scale, unit = 1, 2.0 ** (math.frexp(size)[1] + 2)
    parts = np.array([split(step, unit, scale) if is_whole else (0, step) for step in exact], float)
    lows = unit + np.abs(parts[:, 1]).mean() * steps * as_float(scale * steepest)
    error = rounding(steps, lows if is_whole else size)

    corners = [as_float(x - centre) for x in f.corners]
    reaches = [2 * error + 2 * math.ulp(corner) for corner in corners]
    # If all states lie on one coarse enough grid, a state that is near a corner is on it.
    grid = _common_denominator([problem.start, *f.corners]) * _common_denominator(exact) * scale
    are_ties_exact = is_whole and grid > 0 and 4 * grid * max(reaches, default=0) < 1
    are_ties_exact &= not callable(problem.subgradient)
    drifts = [as_float(scale * g) for g in table]
    if not are_ties_exact:
        drifts = _with_doubts(process, drifts, corners, reaches)
    noise = _finite_noise(law, scale)
    blocks = [
        Block(1, Slopes.of([], [as_float(scale * first)]), noise),
        Block(steps - 1, _zones(corners, reaches, drifts), noise),
    ]

    # A recheck starts in single floats, whose zones of doubt are far wider.
    single_error, guards = rounding(steps, size), None
    if any(map(math.isnan, drifts)):
        reaches = [2 * single_error + 2 * math.ulp(corner) for corner in corners]
        doubts = _with_doubts(process, _floats(table).tolist(), corners, reaches)
        guards = Guards(stepsizes, _zones(corners, reaches, doubts), unit)
    lower, upper = (split(end - centre, unit) for end in (f.domain.lower, f.domain.upper))
    return Tables(
        blocks,
        split(problem.start - centre, unit),
        (lower[0], upper[0], lower[1], upper[1]),
        parts.T.copy(),
        lambda state: centre + Rational(state),
        error=single_error,
        fidelity=fidelity(steps, len(law.atoms)),
        guards=guards,
    )


def split(number: Number, unit: float, divisor: int = 1) -> tuple[float, float]:
    """`number`/`divisor` as the nearest multiple of `unit`, and the rest with one rounding. A
    number past 2⁵³ units, which no state reaches, may lose more."""
    if not abs(units := as_float(number) / divisor / unit) < 2.0**60:
        return as_float(number) / divisor, 0.0
    high = round(units) * unit
    return high, float(bracket(number, 192)[0] / divisor - Rational(high))


def in_floats(process: Process, law: ContinuousLaw, steps: int, exact: Sequence[Number]) -> Tables:
    problem, stepsizes = process.problem, _floats(exact)
    f, centre = problem.piecewise_linear, centre_of(problem)
    _refuse_extreme_sizes(problem, law, exact[int(stepsizes.argmax())])
    # A run can be exactly at its start or at an end, so those must stay apart from other corners.
    marks = sorted({problem.start, *f.corners})
    nearest = (as_float(x - centre) for x in marks)
    apart = accumulate(nearest, lambda last, x: max(x, math.nextafter(last, math.inf)))
    states: dict[Any, float] = dict(zip(marks, apart, strict=True))
    corners, noise = [states[x] for x in f.corners], named_noise(law)
    blocks = [_first_block(problem, noise)] + [
        Block(count, _zones(corners, [0.0] * len(corners), _floats(table).tolist()), noise)
        for table, count in _subgradients(process, steps)
    ]
    lower, upper = (states.get(end, end) for end in (f.domain.lower, f.domain.upper))
    points = {state: x for x, state in states.items()}
    return Tables(
        blocks,
        (states[problem.start], 0.0),
        (float(lower), float(upper), 0.0, 0.0),
        stepsizes[None],
        lambda state: points.get(state, f.domain.project(centre + Rational(state))),
        error=assumed_error(problem, steps, stepsizes.max()),
    )


def curved(process: Process, steps: int, exact: Sequence[Number]) -> Tables | None:
    """Returns None unless f is a convex, Lipschitz piecewise quadratic with few pieces, and
    η·curvature ≤ 2. Then a step pulls no two states apart except at a kink, so that errors only add
    up. With a finite law f′ must be continuous."""
    problem, law = process.problem, process.noise
    f, lipschitz = as_pieces(problem.objective), problem.objective.lipschitz
    if (
        f is None
        or f.strong_convexity < 0
        or is_infinite(lipschitz)
        or len(f.slopes) > SHORT_SLOPES
    ):
        return None
    (jump, curvature), centre, stepsizes = SlopeGrowth.of(f), centre_of(problem), _floats(exact)
    if any(step * curvature > 2 for step in exact if as_float(step) * as_float(curvature) > 1.9):
        return None
    # Only the first step knows the subgradient at a kink, so it has to move the start away.
    if isinstance(law, NAMED_LAWS) and stepsizes[0]:
        _refuse_extreme_sizes(problem, law, exact[int(stepsizes.argmax())])
        noise, error = named_noise(law), assumed_error(problem, steps, stepsizes.max())
    elif (
        isinstance(law, Law)
        and not jump
        and (size := _largest_offset(problem, law, steps, stepsizes))
    ):
        # The terms of η·f′ can be twice as large as a state, and a kink is rounded too.
        noise, error = _finite_noise(law), rounding(steps, 4 * size)
    else:
        return None
    at_centre = _floats(a * centre + b for a, b in zip(f.curvatures, f.slopes, strict=True))
    slopes = Slopes.of(_floats(x - centre for x in f.kinks), at_centre, _floats(f.curvatures))
    lower, upper = (as_float(end - centre) for end in (f.domain.lower, f.domain.upper))
    return Tables(
        [_first_block(problem, noise), Block(steps - 1, slopes, noise)],
        (as_float(problem.start - centre), 0.0),
        (lower, upper, 0.0, 0.0),
        stepsizes[None],
        lambda state: centre + Rational(state),
        error=error,
        fidelity=fidelity(steps, len(law.atoms)) if isinstance(law, Law) else Rational(1),
    )


def _floats(numbers: Iterable[Number]) -> Floats:
    return np.array(list(map(as_float, numbers)), float)


def _finite_noise(law: Law, scale: int = 1) -> Noise:
    cumulative = cumulative_weights([mass for _, mass in law.atoms])
    return Noise.finite(cumulative, _floats(scale * w for w in law.values).tolist())


def _drawn_values(law: Law) -> list[Number]:
    """The law's values, without any that are too rare ever to be drawn."""
    weights = np.diff(cumulative_weights([mass for _, mass in law.atoms]), prepend=0)
    return [value for value, weight in zip(law.values, weights.tolist(), strict=True) if weight]


def _largest_offset(problem: Problem, law: Law, steps: int, stepsizes: Floats) -> float | None:
    """A bound on |x − x⋆| and on each step, over all paths. Returns None if floats cannot hold
    those numbers, or their rounding would not be far below a step."""
    lipschitz = as_float(problem.objective.lipschitz)
    force = lipschitz + as_float(max(map(abs, _drawn_values(law))))
    stride, travel = stepsizes.max() * force, stepsizes.mean() * force * steps
    size = abs(as_float(problem.start - centre_of(problem))) + stride
    size += min(travel, as_float(problem.objective.domain.diameter))
    is_precise = rounding(steps, size) <= stepsizes.max() * lipschitz / 1024
    return float(size) if is_precise and in_range(force, stride, size, lipschitz or 1) else None


def _common_denominator(numbers: Iterable[Any]) -> int:
    """Returns 0 if a number is irrational, or the denominator would be huge."""
    common = 1
    for number in numbers:
        common = math.lcm(common, int(getattr(number, "denominator", 0)))
        if not 0 < common < _LARGEST_DENOMINATOR:
            return 0
    return common


def _with_doubts(
    process: Process, drifts: list[float], corners: list[float], reaches: list[float]
) -> list[float]:
    """The `drifts`, with NaN at each corner where it matters which side a state is on."""
    drifts, gaps = list(drifts), np.diff([-math.inf, *corners, math.inf])
    problem, table = process.problem, process.subgradient_table(1)
    for corner, i in enumerate(range(1, len(table), 2)):
        # A corner where G does not change would otherwise hide a kink that shares its zone.
        is_crowded = min(gaps[corner], gaps[corner + 1]) <= 4 * reaches[corner]
        is_plain = not callable(problem.subgradient) and table[i - 1] == table[i] == table[i + 1]
        if is_crowded or not is_plain:
            drifts[i] = math.nan
    return drifts


def _refuse_extreme_sizes(problem: Problem, law: ContinuousLaw, largest_step: Number) -> None:
    for name, number in (
        ("scale", law.scale),
        ("slopes", problem.objective.lipschitz),
        ("stepsize", largest_step),
        ("start", abs(problem.start - centre_of(problem)) + 1),
    ):
        if number != 0 and not in_range(as_float(number)):
            raise TooLargeError(
                f"{name}: {brief(number)} is outside {list(SIZES)}, the limits for sampling"
            )


def _first_block(problem: Problem, noise: Noise) -> Block:
    """The start is often on a kink or next to one, so the first step takes its exact G."""
    return Block(1, Slopes.of([], [as_float(problem.subgradient_at(1, problem.start))]), noise)


def _subgradients(process: Process, steps: int) -> list[tuple[Any, int]]:
    """Each table of subgradients from step 2 on, and for how many steps it lasts."""
    if not callable(process.problem.subgradient):
        return [(process.subgradient_table(1), steps - 1)]
    each = map(process.subgradient_table, range(2, steps + 1))
    return [(table, sum(1 for _ in run)) for table, run in groupby(each)]


def _zones(corners: list[float], reaches: list[float], drifts: list[float]) -> Slopes:
    """Slopes in which each corner's own entry holds for all states within its reach."""
    spans = (
        (x - r, math.nextafter(x + r, math.inf)) for x, r in zip(corners, reaches, strict=True)
    )
    return Slopes.of(list(accumulate((edge for span in spans for edge in span), max)), drifts)
