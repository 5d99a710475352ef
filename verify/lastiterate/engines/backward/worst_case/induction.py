"""Backward induction: a proven bound at every step and state, and the law that nearly meets it."""

from typing import NamedTuple

import numpy as np

from lastiterate import progress
from lastiterate.arithmetic import Number
from lastiterate.engines.backward.worst_case.game import Game
from lastiterate.engines.backward.worst_case.simplex import ALLOWANCE, TINY, Array, Variance, solve
from lastiterate.engines.backward.worst_case.stages import Stage


class Play(NamedTuple):
    """The adversary's best at each state of one step."""

    moves: Array
    codes: Array
    gains: Array
    """What the law adds to the final error, compared with silence."""


class Solution(NamedTuple):
    """Errors are in units of the game's scale."""

    plays: list[Play]
    from_start: dict[int, float]
    """A proven bound on the error from the start with so many steps left, where it is a state."""
    outside: float
    """What a state outside the window is taken to be worth: no less than it is."""


def induct(game: Game, stages: list[Stage]) -> Solution:
    f, keys, variance = game.objective, game.keys, Variance.of(game.variance)
    start = keys.of(game.problem.start)
    extremes = {start, *(stage.states[end] for stage in stages for end in (0, -1))}
    farthest = max(game.distance(keys.state(key)) for key in (min(extremes), max(extremes)))
    outside = _above(game.ceiling(farthest + game.longest_move) / game.scale)
    last = stages[-1].following if stages else [start]
    values = np.array([_above(f.gap(keys.state(key)) / game.scale) for key in last])
    plays, from_start = [], {0: _above(f.gap(game.problem.start) / game.scale)}
    with progress.task("solving backward", len(stages)) as advance:
        for left, stage in enumerate(reversed(stages), 1):
            landings = np.append(values, outside)[stage.targets]
            values, moves, codes = solve(
                landings, stage.centres, stage.first_moves, stage.reach, variance
            )
            plays.append(Play(moves, codes, values - landings[stage.centres[moves]]))
            place = np.searchsorted(stage.states, start)
            if place < len(values) and stage.states[place] == start:
                from_start[left] = float(values[place])
            advance(left)
    return Solution(plays[::-1], from_start, outside)


def _above(number: Number) -> float:
    """A float no less than an exact number ≥ 0, whose own float is within 2⁻⁵² of it."""
    return float(number) * (1 + ALLOWANCE) + TINY if number else 0.0
