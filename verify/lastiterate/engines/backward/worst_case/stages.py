"""Lists the states that each step can reach inside a window, and where each value of the noise
leads.

A state here can have thousands of successors, and neighbouring states share nearly all of them. So
a whole step is listed at once, in arrays that store each shared successor once. `Explorer`, which
stores every edge, would need thousands of times the memory.
"""

from typing import Any, NamedTuple

import numpy as np

from lastiterate import progress
from lastiterate.engines.backward.worst_case.game import Game, Rules
from lastiterate.engines.backward.worst_case.simplex import Array
from lastiterate.model import Interval


class GameStage(NamedTuple):
    """The states and moves of one step. A move is a state together with one of its subgradients."""

    states: Array
    """The keys of X_k, in order."""
    corners: dict[int, int]
    """For each corner of the objective that is a state, its index among the states."""
    first_moves: Array
    reach: int
    centres: Array
    targets: Array
    """After a move, W = −j·spacing leads to `following[targets[centres[move] + j]]`. The index
    one past the last stands for every state outside the window."""
    following: Array


def stages(game: Game, window: Interval) -> list[GameStage]:
    """One stage for each step. Steps that start from the same states share a stage."""
    builder = _Builder(game, window)
    built: list[GameStage] = []
    states = builder.array([game.problem.start])
    with progress.task("listing states", len(game.rules)) as advance:
        for step, rules in enumerate(game.rules):
            settled = step and rules == game.rules[step - 1] and states is built[-1].states
            built.append(built[-1] if settled else builder.stage(states, rules))
            states = built[-1].following
            advance(step)
    return built


class _Builder:
    def __init__(self, game: Game, window: Interval) -> None:
        self.game, f = game, game.objective
        farthest = game.farthest(window)
        self.dtype = np.int64 if game.has_short_keys(window) else object
        self.kinks, self.corners = self.array(f.kinks), self.array(f.corners)
        self.window = self.array([window.lower, window.upper])
        self.domain = self.array(f.domain.project(x) for x in (-farthest, farthest))

    def array(self, lengths: Any) -> Array:
        return np.array([self.game.keys.of(length) for length in lengths], self.dtype)

    def stage(self, states: Array, rules: Rules) -> GameStage:
        """The stage that starts from these states. This is equation (1), on keys."""
        game, stepsize = self.game, rules.stepsize
        present = np.flatnonzero(np.isin(self.corners, states))
        places = np.searchsorted(states, self.corners[present])
        corners = dict(zip(present.tolist(), places.tolist(), strict=True))
        counts = np.ones(len(states), np.int32)
        counts[places] = [len(rules.options[corner]) for corner in corners]
        first_moves = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)

        pulls = self.array(stepsize * slope for slope in game.objective.slopes)
        moved = np.repeat(states - pulls[np.searchsorted(self.kinks, states)], counts)
        for corner, place in corners.items():
            pulls = self.array(stepsize * g for g in rules.options[corner])
            moved[first_moves[place] : first_moves[place + 1]] = states[place] - pulls

        reach = game.reach if stepsize else 0
        if reach and len(moved):
            centres, landings = _rows(moved, game.keys.of(stepsize * game.limits.spacing), reach)
        else:
            centres, landings = np.arange(len(moved)), moved
        projected = np.clip(landings, self.domain[:1], self.domain[1:])
        reached, targets = np.unique(projected, return_inverse=True)

        low = np.searchsorted(reached, self.window[0])
        high = np.searchsorted(reached, self.window[1], side="right")
        targets = np.where((low <= targets) & (targets < high), targets - low, high - low)
        following = reached[low:high].copy()
        if np.array_equal(following, states):
            following = states
        centres, targets = centres.astype(np.int32), targets.astype(np.int32)
        return GameStage(states, corners, first_moves, reach, centres, targets, following)


def _rows(points: Array, stride: Any, reach: int) -> tuple[Array, Array]:
    """Lay out point + j·stride, for each point and all |j| ≤ reach, in one array. Returns the index
    of each point, and the array. That number lies j places after its point, and points whose rows
    overlap share their entries."""
    stride = np.array(stride, points.dtype)
    strides = points // stride
    rest = points - strides * stride
    order = np.argsort(strides, kind="stable")
    order = order[np.argsort(rest[order], kind="stable")]
    width = 2 * reach + 1
    added = np.full(len(points), width)
    apart = np.minimum(np.diff(strides[order]), width).astype(np.int64)
    added[1:] = np.where(rest[order][1:] == rest[order][:-1], apart, width)
    places = np.cumsum(added) - 1 - reach
    offsets = np.arange(added.sum()) - np.repeat(places, added)
    landings = np.repeat(points[order], added) + offsets.astype(points.dtype) * stride
    centres = np.empty_like(places)
    centres[order] = places
    return centres, landings
