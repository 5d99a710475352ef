"""From the best play at every state to an explicit oracle, kept small by a forward pass."""

from typing import NamedTuple

import numpy as np

from lastiterate import progress
from lastiterate.arithmetic import Number
from lastiterate.engines.worst_case.game import Game
from lastiterate.engines.worst_case.induction import Solution
from lastiterate.engines.worst_case.simplex import SILENT, Array, Variance, decode, spread, weights
from lastiterate.engines.worst_case.stages import Stage
from lastiterate.model import Law
from lastiterate.model.counterexamples import SILENCE
from lastiterate.model.noise_limits import NoiseLimits
from lastiterate.model.tabulated import Subgradients, Tabulated

_STATE_LOSS = 1e-13
_TOTAL_LOSS = 2e-7
"""The shares of the error that may be given up for a smaller oracle: at one state, and in all."""


class Strategy(NamedTuple):
    steps: list[tuple[Array, Array]]
    """The keys at which the law changes, and the codes of the laws before, between and after."""
    subgradients: list[list[Number]]
    escaped: float
    """The probability of leaving the window."""


def follow(game: Game, stages: list[Stage], solution: Solution) -> Strategy:
    """Play forward from the start, in silence wherever noise would gain next to nothing. The
    solution's plays are used up, to make room."""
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
    return Strategy(steps, subgradients, escaped)


def tabulate(game: Game, strategy: Strategy) -> Tabulated:
    """The oracle, with every law checked against the class in exact arithmetic."""
    unit = game.keys.unit(np.asarray(stage) for stage, _ in strategy.steps)
    laws, index_of, shared = {SILENCE: 0}, {SILENT: 0}, {}  # type: ignore[var-annotated]
    steps = []
    with progress.task("checking laws", len(strategy.steps)) as advance:
        for step, (keys, codes) in enumerate(strategy.steps):
            listed = codes.tolist()
            for code in listed:
                if code not in index_of:
                    index_of[code] = laws.setdefault(law_of(code, game.limits), len(laws))
            edges = (shared.setdefault(e, e) for e in game.keys.edges(keys.tolist(), unit))
            steps.append((tuple(edges), tuple(map(index_of.__getitem__, listed))))
            advance(step)
    subgradients = None if game.grid is None else Subgradients(game.grid, strategy.subgradients)
    return Tabulated(laws, unit, steps, subgradients)


def law_of(code: int, limits: NoiseLimits) -> Law:
    """The law of W that a code stands for. The state moves by −ηW, hence the sign."""
    if code == SILENT:
        return SILENCE
    atoms = decode(code)
    masses = weights(*atoms, limits.lattice_variance)
    law = Law((-atom * limits.spacing, mass) for atom, mass in zip(atoms, masses, strict=True))
    if law not in limits:
        raise ArithmeticError(f"{law!r} is outside {limits!r}")
    return law
