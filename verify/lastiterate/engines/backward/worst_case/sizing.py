"""Chooses the window of states, and checks that the job fits in memory. No bound rests on it."""

import math
from collections.abc import Iterator
from typing import Any

from gmpy2 import mpfr

from lastiterate.arithmetic import Number, Rational, brief
from lastiterate.engines.backward.worst_case.game import Game
from lastiterate.engines.backward.worst_case.simplex import MAX_REACH
from lastiterate.errors import TooLargeError
from lastiterate.model import Interval, Problem
from lastiterate.model.noise.laws.noise_limits import NoiseLimits

GIBIBYTE = 1 << 30
MAX_BYTES = 2 * GIBIBYTE
MAX_IRRATIONAL_STATES = 100_000

_LIBRARY_BYTES = 600 << 20
"""The memory for Python, the compiler, and the engine that evaluates the oracle."""
_STEP_BYTES = 1500
_SOLUTION_BYTES = 24
_STAGE_BYTES = 16
_LANDING_BYTES = 4
_CHOICE_BYTES = 16
_WORKING_BYTES = 100
_LONG_KEY_BYTES = 48
_ESCAPE = 1e-10


def check_limits(problem: Problem, limits: NoiseLimits) -> None:
    """Refuse a job that is plainly too large, without looking at any of its steps."""
    if limits.reach > MAX_REACH:
        raise TooLargeError(
            f"bound: {brief(limits.bound)} is {brief(limits.reach)} times the spacing, "
            f"past the limit of {MAX_REACH}"
        )
    _check_bytes(problem, _STEP_BYTES * problem.horizon, problem.horizon)


def first_margin(game: Game) -> int:
    """The first window's margin, in longest moves. By Bennett's inequality, a run is very unlikely
    to go further."""
    f, steps, reach = game.objective, len(game.rules), game.reach
    if not reach:
        return 1
    # Each side of the window is pulled in by the slope that lies just beyond the start and X⋆.
    low, high = _core(game).lower, _core(game).upper
    sides = [-f.one_sided_slopes(low)[0]] * (low > f.domain.lower)
    sides += [f.one_sided_slopes(high)[1]] * (high < f.domain.upper)
    pull = float(min([1, *(slope / (reach * game.limits.spacing) for slope in sides)]))
    share = float(game.variance / reach**2)
    rates = (2 ** (step / 4) for step in range(-60, 24))
    return math.ceil(
        min(
            (steps * max(0, share * (math.expm1(t) - t) - pull * t) - math.log(_ESCAPE)) / t
            for t in rates
        )
    )


def window_for(game: Game, margin: int) -> Interval:
    """The interval from the start to X⋆, widened by `margin` longest moves if the run can go so
    far."""
    core, start = _core(game), game.problem.start
    room, travel = margin * game.longest_move, len(game.rules) * game.longest_move
    if game.keys.pitch is None:
        room = travel
    ends = max(core.lower - room, start - travel), min(core.upper + room, start + travel)
    return Interval.unchecked(*map(game.objective.domain.project, ends))


def _core(game: Game) -> Interval:
    f, start = game.objective, game.problem.start
    return Interval.unchecked(*sorted((start, f.nearest_minimiser(start))))


def check_size(game: Game, window: Interval) -> None:
    """Refuse a job that may need too much memory, or too many irrational states."""
    problem, keys = game.problem, game.keys
    extra = 0 if game.has_short_keys(window) else _LONG_KEY_BYTES
    total, working, held = 0, 0, _CHOICE_BYTES * len(game.grid or ()) * len(game.rules)
    for steps, states, landings in _widths(game, window):
        # A stationary run comes to reach the same states at every step, and then shares a stage.
        stages = min(steps, states) if game.is_stationary else steps
        total += steps * states
        held += steps * (_STEP_BYTES + _SOLUTION_BYTES * states)
        held += stages * ((_STAGE_BYTES + extra) * states + _LANDING_BYTES * landings)
        working = (_WORKING_BYTES + 4 * extra) * landings
    if keys.pitch is None and total > MAX_IRRATIONAL_STATES:
        raise TooLargeError(
            f"stepsize: the steps are not multiples of one number, so paths never meet: horizon "
            f"{problem.horizon} has {_rough(total)} states or more, past the limit of "
            f"{MAX_IRRATIONAL_STATES}; round the steps to multiples of one number"
        )
    _check_bytes(problem, held + working, total)


def _widths(game: Game, window: Interval) -> Iterator[tuple[int, int, int]]:
    """Yield a number of consecutive steps, a bound on the states of each, and a bound on the points
    that each lands on before projection."""
    problem, pitch, steps = game.problem, game.keys.pitch, len(game.rules)
    widest: Any = math.inf
    growth: Any = math.inf
    if pitch is not None:
        anchors = (x / pitch for x in (problem.start, *game.objective.domain.ends))
        families = len({anchor - math.floor(anchor) for anchor in anchors})
        widest = families * (math.floor(window.diameter / pitch) + 1)
        growth = families * 2 * math.ceil(game.longest_move / pitch)
    extra_moves = sum(len(options) - 1 for options in (game.grid or {}).values())
    states = 1
    for step in range(steps):
        landings = min((states + extra_moves) * (2 * game.reach + 1), widest + growth)
        before, states = states, min(landings, widest, (step + 1) * growth + 3)
        if states == before or states > MAX_BYTES**2:
            yield steps - step, states, landings
            return
        yield 1, states, landings


def _check_bytes(problem: Problem, needed: int, states: int) -> None:
    if (needed := needed + _LIBRARY_BYTES) > MAX_BYTES:
        raise TooLargeError(
            f"horizon: {problem.horizon} needs about {_rough(Rational(needed, GIBIBYTE))} GiB for "
            f"{_rough(states)} states, past the limit of {MAX_BYTES // GIBIBYTE} GiB; shorten the "
            "run, lower the bound, or give spacing, slopes and stepsizes a coarser common measure"
        )


def _rough(number: Number) -> str:
    return f"{mpfr(number):.3g}"
