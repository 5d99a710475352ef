"""Turns the best play at every state into an explicit oracle.

A forward pass finds how likely each state is. The oracle is silent, which means that W = 0,
wherever noise would add almost nothing to the error. That keeps its table small.
"""

from typing import NamedTuple

import numpy as np

from lastiterate import progress
from lastiterate.arithmetic import Number, Rational
from lastiterate.engines.backward.worst_case.game import Game
from lastiterate.engines.backward.worst_case.simplex import (
    SILENT,
    Array,
    Variance,
    decode,
    solve,
    spread,
)
from lastiterate.engines.backward.worst_case.solution import GameSolution
from lastiterate.engines.backward.worst_case.stages import GameStage
from lastiterate.errors import InputError
from lastiterate.model import Law
from lastiterate.model.noise.laws.noise_limits import NoiseLimits, centred_masses
from lastiterate.model.oracles.counterexamples import SILENCE
from lastiterate.model.oracles.tabulated import Subgradients, Tabulated

_STATE_LOSS = 1e-13
_TOTAL_LOSS = 2e-7
"""The shares of the error that may be given up for a smaller oracle: at one state, and in all."""


class Strategy(NamedTuple):
    steps: list[tuple[Array, Array]]
    """For each step, the keys at which the law changes, and the codes of the laws around them."""
    unit: Number
    """A length fine enough to tell the states of a step apart."""
    subgradients: list[list[Number]]
    escaped: float
    """The probability of leaving the window."""


def follow(game: Game, stages: list[GameStage], solution: GameSolution) -> Strategy:
    """Play forward from the start, and keep each law that matters. This empties `solution.plays`,
    to save memory."""
    share = min(_STATE_LOSS, _TOTAL_LOSS / (1 + sum(len(stage.states) for stage in stages)))
    negligible, s = share * solution.from_start[len(stages)], Variance.of(game.variance).above
    steps, subgradients, escaped, masses = [], [], 0.0, np.ones(1)
    solution.plays.reverse()
    with progress.task("playing forward", len(stages)) as advance:
        for step, (stage, rules) in enumerate(zip(stages, game.rules, strict=True)):
            moves, codes, gains = solution.plays.pop()
            codes[masses * gains <= negligible] = SILENT
            # A state that is never reached takes its neighbour's law.
            reached = masses > 0
            used = codes[reached] if reached.any() else np.array([SILENT])
            changes = np.flatnonzero(np.diff(used)) + 1
            steps.append((stage.states[reached][changes], used[np.append(0, changes)]))
            if game.grid is not None:
                chosen = {c: moves[i] - stage.first_moves[i] for c, i in stage.corners.items()}
                subgradients.append([gs[chosen.get(c, 0)] for c, gs in enumerate(rules.options)])
            count = len(stage.following) + 1
            masses = spread(masses, codes, stage.centres[moves], stage.targets, count, s)
            masses, escaped = masses[:-1], escaped + masses[-1]
            advance(step)
    unit = game.keys.unit(stage.states for stage in stages)
    return Strategy(steps, unit, subgradients, escaped)


def tabulate(game: Game, strategy: Strategy) -> Tabulated:
    """The oracle, with every law checked against the class in exact arithmetic."""
    unit, laws, index_of, steps = strategy.unit, {SILENCE: 0}, {SILENT: 0}, []
    # One object for each edge, however many steps use it, keeps a long table small.
    shared: dict[int, int] = {}
    with progress.task("checking laws", len(strategy.steps)) as advance:
        for step, (keys, codes) in enumerate(strategy.steps):
            listed = codes.tolist()
            for code in listed:
                if code not in index_of:
                    index_of[code] = laws.setdefault(law_from_code(code, game.limits), len(laws))
            edges = (shared.setdefault(e, e) for e in game.keys.edges(keys.tolist(), unit))
            steps.append((tuple(edges), tuple(map(index_of.__getitem__, listed))))
            advance(step)
    subgradients = None if game.grid is None else Subgradients(game.grid, strategy.subgradients)
    return Tabulated(laws, unit, steps, subgradients)


def best_law(outcomes: Array, limits: NoiseLimits) -> Law:
    """The law within `limits` that gives the largest mean to `outcomes` ≥ 0, which are listed from
    the largest value of W down. It serves searches over classes of oracles that backward induction
    cannot solve."""
    reach, variance = limits.reach, Variance.of(limits.lattice_variance)
    if len(outcomes) != 2 * reach + 1 or not np.isfinite(outcomes).all():
        raise InputError(f"outcomes: {limits!r} needs {2 * reach + 1} finite numbers")
    row, moves = np.array(outcomes, np.float64), np.array([reach, 0, 1], np.int32)
    _, _, codes = solve(row, moves[:1], moves[1:], reach, variance)
    return law_from_code(int(codes[0]), limits)


def law_from_code(code: int, limits: NoiseLimits) -> Law:
    """The law of W that a code stands for. The state moves by −ηW, hence the sign."""
    if code == SILENT:
        return SILENCE
    i, j, k = atoms = decode(code)
    two_atoms = Rational(j, j - i), Rational(i, i - j), Rational(0)
    masses = centred_masses(*atoms, limits.lattice_variance) if k else two_atoms
    law = Law((-atom * limits.spacing, mass) for atom, mass in zip(atoms, masses, strict=True))
    if law not in limits:
        raise ArithmeticError(f"{law!r} is outside {limits!r}")
    return law
