"""The worst predictable choice of subgradients, by backward induction.

The noise is i.i.d., so whatever the past, the best that can be done from step k on depends on X_k
alone. No rule that sees the whole history beats the best one that sees only k and X_k.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import sub
from typing import Any, NamedTuple

from gmpy2 import mpq

from lastiterate.arithmetic import Estimate, Number, Rational, Surd, whole
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.surd import bracket
from lastiterate.arithmetic.watch import unwatched
from lastiterate.engines.dispatch import MAX_COST, exact_budget
from lastiterate.engines.forward.enclosure import UNDERFLOW, around, relative_error
from lastiterate.engines.forward.integral import evaluate, values_on
from lastiterate.engines.question import Observable, Question, TimeAverage
from lastiterate.engines.states.graph import MAX_EDGES
from lastiterate.engines.states.lattice import Lattice, Phase
from lastiterate.engines.states.pieces import over_one_denominator, plain
from lastiterate.errors import InputError, TooLargeError
from lastiterate.model import Law, Point, Problem, Process
from lastiterate.progress import task


class _Game(NamedTuple):
    """States in the order that they are first reached. State i owns the rows from `rows[i]` up to
    `rows[i + 1]`, one for each subgradient, and a row has the next state for each noise value."""

    states: list[int]
    rows: list[int]
    successors: list[int]
    reached: list[int]
    """How many states each number of steps can reach."""


@unwatched
def worst_subgradient(
    problem: Problem,
    of: Observable | Callable[[Point], Number] | None = None,
    iterate: int | TimeAverage | None = None,
    parts: int = 2,
) -> Estimate:
    """The largest E[of(X_n)] over every predictable choice of G_k, where at a kink or an end G_k is
    one of the points that cut the subdifferential into equal `parts`. The problem's own rule plays
    no part. The value is exact on small problems, and enclosed on larger ones.

    >>> from lastiterate.model import PiecewiseLinear
    >>> problem = Problem(PiecewiseLinear([0], [-1, 1]), Law.uniform(["-1/2", "1/2"]), 0, 1, 3)
    >>> worst_subgradient(problem).exact, worst_subgradient(problem, parts=4).exact
    (Fraction(1, 2), Fraction(3, 4))
    """
    question, f = Question.read(problem, of, iterate), problem.piecewise_linear
    Process(problem).require_plain_sgd("the worst subgradient")
    if question.average:
        raise InputError("iterate: the worst subgradient is not computed for an averaged iterate")
    parts = whole(parts, "parts", least=1)
    grids = {corner: f.subgradient_grid(corner, parts) for corner in f.corners}
    lattice = isinstance(problem.noise, Law) and Lattice.of(
        problem if problem.subgradient == "least" else problem.replace(subgradient="least"),
        question.steps,
        also=[g for grid in grids.values() for g in grid],
    )
    if not lattice:
        raise InputError("noise: the worst subgradient needs one rational law and a fixed step")
    if not question.steps:
        return rigorous(plain(evaluate(question.of.function, problem.start)))
    choices = {
        state: [int(g / lattice.unit) for g in grid]
        for corner, grid in grids.items()
        for state in range(*lattice.span(corner))
    }
    (phase,) = lattice.phases
    game = _explore(lattice, phase, choices)
    values = values_on(question, lattice, game.states)
    visits = len(phase.shifts) * sum(game.rows[count] for count in game.reached[:-1])
    kinds = set(map(type, [*values, *(question.mixture or ())]))
    each = 20_000 if Surd in kinds else 80 + phase.steps * phase.total.bit_length() / 50
    if Estimate not in kinds and visits * each < exact_budget(phase.steps) / 8:
        return _exactly(game, phase, values, question.mixture)
    return _enclosed(game, phase, values, question)


def _explore(lattice: Lattice, phase: Phase, choices: dict[int, list[int]]) -> _Game:
    game, numbers = _Game([0], [0], [], [1]), {0: 0}
    visits = 0
    for k in range(phase.steps):
        for state in game.states[len(game.rows) - 1 :]:
            drifts = choices.get(state) or [lattice.drift(state)]
            for drift in drifts:
                for shift in phase.shifts:
                    following = lattice.update(state, drift, shift)
                    if following not in numbers:
                        numbers[following] = len(game.states)
                        game.states.append(following)
                    game.successors.append(numbers[following])
            game.rows.append(game.rows[-1] + len(drifts))
            if len(game.successors) > MAX_EDGES / 2:
                raise _too_large(phase, game)
        visits += len(game.successors)
        if 3 * (visits + (len(game.successors) + 3000) * (phase.steps - k)) > MAX_COST:
            raise _too_large(phase, game)
        game.reached.append(len(game.states))
    return game


def _too_large(phase: Phase, game: _Game) -> TooLargeError:
    return TooLargeError(
        f"horizon: {phase.steps + 1}, with {len(game.states)} states or more, is too large for "
        "the search for the worst subgradient"
    )


def _induct(game: _Game, weights: Any, values: Any, shares: Sequence[Any]) -> Any:
    """The best of Σ shares[k]·values[X_{k+1}] from the start; with no shares, of values[X_n]."""
    import numpy as np

    rows, steps = np.array(game.rows), len(game.reached) - 1
    successors = np.array(game.successors).reshape(-1, len(weights))
    best = values * shares[-1] if shares else values
    with task("worst subgradient", steps) as report:
        for k in reversed(range(steps)):
            count = game.reached[k]
            means = best.take(successors[: rows[count]]) @ weights
            best = np.maximum.reduceat(means, rows[:count])
            if shares:
                best += values[:count] * shares[k]
            report(steps - k)
    return best[0]


def _exactly(
    game: _Game, phase: Phase, values: list[Any], mixture: Sequence[Number] | None
) -> Estimate:
    import numpy as np

    heights, below = over_one_denominator(list(map(plain, values)))
    shares, shares_total = over_one_denominator(mixture or ())
    scaled = [share * phase.total ** (phase.steps - k) for k, share in enumerate(shares)]
    best = _induct(game, np.array(phase.weights, object), np.array(heights, object), scaled)
    return rigorous(plain(best * Rational(1, below * shares_total * phase.total**phase.steps)))


def _enclosed(game: _Game, phase: Phase, values: list[Any], question: Question) -> Estimate:
    """The induction is monotone, and commutes with adding a constant and with scaling. So it is
    run on numbers in [0, 1], where every rounding is a small relative error."""
    import numpy as np

    lows, highs = zip(*map(_rational_ends, values), strict=True)
    slack = max(map(sub, highs, lows))
    floor = min(0, *lows)
    scale = max(lows) - floor or 1
    heights = np.array([float((low - floor) / scale) for low in lows])
    chances = np.array([weight / phase.total for weight in phase.weights])
    shares = [float(share) for share in question.mixture or ()]
    best = Rational(_induct(game, chances, heights, shares))
    error = best * relative_error(phase.steps * (len(chances) + 2) + 6) + UNDERFLOW
    value = rigorous(plain(floor + scale * mpq(best)))
    evidence = max((v.evidence for v in values if isinstance(v, Estimate)), default=value.evidence)
    found = around(value, plain(scale * error + slack), question.of)
    return Estimate.between(found.lower, found.upper, max(evidence, found.evidence))


def _rational_ends(value: Any) -> tuple[Any, Any]:
    if isinstance(value, Estimate):
        if is_infinite(value.lower) or is_infinite(value.upper):
            raise InputError(f"of: its value {value} at some state has no finite bound")
        return _rational_ends(value.lower)[0], _rational_ends(value.upper)[1]
    return bracket(value, 96)
