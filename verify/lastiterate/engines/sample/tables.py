"""The tables that the lane kernel reads, for SGD on a piecewise-linear objective, made in one
 of three ways.

- On the lattice, states are whole numbers, which floats hold exactly.
- Other finite noise is guarded: a state within rounding error of a kink has the drift NaN, and its
  path is run again with exact numbers wherever that happens.
- A named continuous law runs in plain floats.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from lastiterate.arithmetic import Number, Rational, brief
from lastiterate.arithmetic.quick import plain
from lastiterate.engines.question import Question
from lastiterate.engines.sample.atoms import cumulative_weights, fidelity
from lastiterate.engines.sample.confidence import Floats, as_float
from lastiterate.engines.sample.draws import NAMED_LAWS, named_noise
from lastiterate.engines.sample.fences import fences
from lastiterate.engines.sample.kernels import Noise, Slopes
from lastiterate.engines.sample.rounding import SIZES, assumed_error, in_range, rounding
from lastiterate.engines.states.lattice import Lattice
from lastiterate.errors import TooLargeError
from lastiterate.model import ContinuousLaw, Law, PiecewiseLinear, Problem, Process

_FENCED_GAIN = 8
"""Fences cost a little at each step, so they must cut the error by this factor."""


class Block(NamedTuple):
    """`steps` updates in a row that read the same tables."""

    steps: int
    slopes: Slopes
    noise: Noise
    is_random: bool = True


@dataclass(frozen=True)
class Tables:
    blocks: Sequence[Block]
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
    guards: Slopes | None = None
    """For a guarded run, slopes whose zones of doubt allow for the rounding of any path at all."""

    @property
    def is_guarded(self) -> bool:
        return self.guards is not None

    def stepsizes_from(self, done: int, count: int) -> Floats:
        steps = self.stepsizes
        return np.full(count, steps[0]) if len(steps) == 1 else steps[done : done + count]


def tables_for(question: Question, process: Process, stepsizes: Sequence[Number]) -> Tables | None:
    """None unless the step is equation (1), with G a step function of x and W blind to it."""
    problem, noise, steps = process.problem, process.noise, question.steps
    if not (process.is_plain_sgd and isinstance(problem.objective, PiecewiseLinear)):
        return None
    if isinstance(noise, ContinuousLaw):
        return (
            in_floats(process, noise, steps, stepsizes) if isinstance(noise, NAMED_LAWS) else None
        )
    # Only the gap is known to forgive a rounded state.
    is_gap = question.of.function == problem.objective.gap
    is_averaged = bool(question.mixture or question.average)
    if is_averaged and not is_gap:
        return None
    tables = on_lattice(process, steps, is_averaged)
    if tables is None and is_gap and isinstance(noise, Law):
        return guarded(process, noise, steps, stepsizes)
    return tables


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


def on_lattice(process: Process, steps: int, is_averaged: bool) -> Tables | None:
    """None where there is no lattice, floats cannot hold its numbers, or laws take turns at every
    step, which suits the traced step better."""
    problem = process.problem
    if (lattice := Lattice.of(process, steps, banded=False)) is None:
        return None
    if any(len(phase.stages) > 1 for phase in lattice.phases):
        return None
    width = lattice.size + lattice.longest_reach
    if not in_range(as_float(problem.piecewise_linear.lipschitz) or 1):
        return None
    first, spacing = as_float(problem.start - centre_of(problem)), as_float(plain(lattice.spacing))
    if width >= 2**52 or not in_range(spacing, size := abs(first) + spacing * (width + 1)):
        return None
    slopes, blocks = Slopes.of(*lattice.phases[0].stages[0][:2]), []
    noises = [Noise.finite(cumulative_weights(*law[1:]), law.shifts) for law in lattice.laws]
    for count, (stage,) in lattice.phases:
        (law,) = stage.laws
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
        0.0,
        (float(lattice.lower), float(lattice.upper)),
        np.ones(1),
        lambda state: lattice.point(int(state)),
        offsets,
        rounding(steps, size),
        fidelity(steps, max(len(law.shifts) for law in lattice.laws)),
    )


def guarded(process: Process, law: Law, steps: int, exact: Sequence[Number]) -> Tables | None:
    """None where the numbers are too large, too small or too far apart for floats."""
    problem, stepsizes = process.problem, np.array(list(map(as_float, exact)))
    f, centre = problem.piecewise_linear, centre_of(problem)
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
    table = process.subgradient_table(1)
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
    blocks, so_far = [], rounding(1, abs(start) + stride)
    for first, stop, fence in fences(problem, stepsizes, centre):
        so_far += rounding(stop - first, fence + stepsizes[first:stop].max() * force)
        edges = np.clip(_zones(corners, 2 * so_far, drifts).edges, -fence, fence)
        fenced = Slopes.of([-fence, *edges, fence], [math.nan, *drifts, math.nan])
        blocks.append(Block(stop - first, fenced, noise))
    if not (blocks and _FENCED_GAIN * so_far < error):
        blocks = [Block(steps - 1, slopes, noise)]
    return Tables(
        [_first_block(problem, noise), *blocks],
        start,
        (as_float(f.domain.lower - centre), as_float(f.domain.upper - centre)),
        stepsizes,
        lambda state: centre + Rational(state),
        error=error,
        fidelity=fidelity(steps, len(values)),
        guards=slopes,
    )


def in_floats(process: Process, law: ContinuousLaw, steps: int, exact: Sequence[Number]) -> Tables:
    problem, stepsizes = process.problem, np.array(list(map(as_float, exact)))
    f, centre = problem.piecewise_linear, centre_of(problem)
    for name, number in (
        ("scale", law.scale),
        ("slopes", f.lipschitz),
        ("stepsize", exact[int(stepsizes.argmax())]),
        ("start", abs(problem.start - centre) + 1),
    ):
        if number != 0 and not in_range(as_float(number)):
            raise TooLargeError(
                f"{name}: {brief(number)} is outside {list(SIZES)}, the limits for sampling"
            )
    # A run can be exactly at its start or at an end, so those must stay apart from other corners.
    marks = sorted({problem.start, *f.corners})
    nearest = (as_float(x - centre) for x in marks)
    apart = accumulate(nearest, lambda last, x: max(x, math.nextafter(last, math.inf)))
    states: dict[Any, float] = dict(zip(marks, apart, strict=True))
    corners = [states[x] for x in f.corners]
    noise = named_noise(law)
    blocks = [_first_block(problem, noise)] + [
        Block(count, _zones(corners, 0, [as_float(slope) for slope in table]), noise)
        for table, count in _subgradients(process, steps)
    ]
    lower, upper = (states.get(end, end) for end in (f.domain.lower, f.domain.upper))
    points = {state: x for x, state in states.items()}
    return Tables(
        blocks,
        states[problem.start],
        (float(lower), float(upper)),
        stepsizes,
        lambda state: points.get(state, f.domain.project(centre + Rational(state))),
        error=assumed_error(problem, steps, stepsizes.max()),
    )


def _first_block(problem: Problem, noise: Noise) -> Block:
    """The start is often on a kink or next to one, and there G is known."""
    return Block(1, Slopes.of([], [as_float(problem.subgradient_at(1, problem.start))]), noise)


def _subgradients(process: Process, steps: int) -> list[tuple[Any, int]]:
    """Each table of subgradients from step 2 on, and for how many steps it lasts."""
    if not callable(process.problem.subgradient):
        return [(process.subgradient_table(1), steps - 1)]
    each = map(process.subgradient_table, range(2, steps + 1))
    return [(table, sum(1 for _ in run)) for table, run in groupby(each)]


def _zones(corners: list[float], reach: float, drifts: list[float]) -> Slopes:
    """Each corner takes the states within `reach` of it."""
    spans = ((x - reach, math.nextafter(x + reach, math.inf)) for x in corners)
    return Slopes.of(list(accumulate((edge for span in spans for edge in span), max)), drifts)
