"""Backward induction: a proven bound at each state, and a law that nearly meets it."""

from typing import NamedTuple

import numpy as np

from lastiterate.arithmetic import Number
from lastiterate.engines.backward.induction import Moves, induct
from lastiterate.engines.backward.worst_case.game import Game
from lastiterate.engines.backward.worst_case.simplex import ALLOWANCE, TINY, Array, Variance, solve
from lastiterate.engines.backward.worst_case.stages import GameStage


class Play(NamedTuple):
    """The adversary's best move and law at each state of one step."""

    moves: Array
    codes: Array
    gains: Array
    """What the law adds to the final error, compared with silence."""


class GameSolution(NamedTuple):
    """The result of the induction. Errors are in units of the game's scale."""

    plays: list[Play]
    from_start: dict[int, float]
    """By the number of steps left, a proven bound on the error from x₁, if x₁ is then a state."""
    outside: float
    """The upper bound that is used for every state outside the window."""


def solve_game(game: Game, stages: list[GameStage]) -> GameSolution:
    f, keys, variance = game.objective, game.keys, Variance.of(game.variance)
    start = keys.of(game.problem.start)
    extremes = {start, *(stage.states[end] for stage in stages for end in (0, -1))}
    farthest = max(game.distance(keys.state(key)) for key in (min(extremes), max(extremes)))
    outside = _above(game.ceiling(farthest + game.longest_move) / game.scale)
    last = stages[-1].following if stages else [start]
    values = np.array([_above(f.gap(keys.state(key)) / game.scale) for key in last])
    plays, from_start = [], {0: _above(f.gap(game.problem.start) / game.scale)}

    def best(step: int, landings: Array) -> Array:
        stage = stages[step]
        found, moves, codes = solve(
            landings, stage.centres, stage.first_moves, stage.reach, variance
        )
        plays.append(Play(moves, codes, found - landings[stage.centres[moves]]))
        return found

    steps = [Moves(stage.first_moves, stage.targets) for stage in stages]
    for left, found in enumerate(induct(steps, values, best, outside), 1):
        states = stages[-left].states
        if (place := np.searchsorted(states, start)) < len(states) and states[place] == start:
            from_start[left] = float(found[place])
    return GameSolution(plays[::-1], from_start, outside)


def _above(number: Number) -> float:
    """A float that is no less than an exact number ≥ 0."""
    return float(number) * (1 + ALLOWANCE) + TINY if number else 0.0
