"""The worst predictable choice of subgradients, found by backward induction.

The noise is i.i.d., so the largest error that can be caused from step k on depends on X_k alone.
Hence no rule that sees the whole history does more harm than the worst one that sees only k and
X_k.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from operator import sub
from typing import Any, NamedTuple

from gmpy2 import mpq

from lastiterate.arithmetic import Estimate, Number, Rational, Surd, whole
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.quick import over_one_denominator, plain
from lastiterate.arithmetic.surd import bracket
from lastiterate.engines.costs import MAX_COST, exact_budget
from lastiterate.engines.entry import entry_point
from lastiterate.engines.forward.enclosure import UNDERFLOW, around, relative_error
from lastiterate.engines.forward.integral import values_on
from lastiterate.engines.question import Observable, Question, TimeAverage
from lastiterate.engines.states.explorer import Explorer
from lastiterate.engines.states.graph import MAX_EDGES
from lastiterate.engines.states.lattice import Jumps, Lattice
from lastiterate.errors import InputError, TooLargeError
from lastiterate.model import Law, Point, Problem, Process


class _Game(NamedTuple):
    """The states of a run, and the choices in each. For each subgradient of a state, the explorer
    lists the next state under each value of the noise."""

    explorer: Explorer[int]
    law: Jumps
    reached: list[int]
    """Entry k is the number of states that can be reached within k steps."""

    @property
    def steps(self) -> int:
        return len(self.reached) - 1


@entry_point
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
        Process(
            problem if problem.subgradient == "least" else problem.replace(subgradient="least")
        ),
        question.steps,
        also=[g for grid in grids.values() for g in grid],
    )
    if not lattice:
        raise InputError("noise: the worst subgradient needs one rational law and a fixed step")
    if not question.steps:
        return rigorous(plain(question.of.value(problem.start)))
    choices = {
        state: [int(g / lattice.unit) for g in grid]
        for corner, grid in grids.items()
        for state in range(*lattice.span(corner))
    }
    game = _explore(lattice, choices)
    values = values_on(question, lattice, game.explorer.states)
    visits = sum(game.explorer.starts[count] for count in game.reached[:-1])
    kinds = set(map(type, [*values, *(question.mixture or ())]))
    each = 20_000 if Surd in kinds else 80 + game.steps * game.law.total.bit_length() / 50
    if Estimate not in kinds and visits * each < exact_budget(game.steps) / 8:
        return _exactly(game, values, question.mixture)
    return _enclosed(game, values, question)


def _explore(lattice: Lattice, choices: dict[int, list[int]]) -> _Game:
    """List the reachable lattice states, where `choices` has the drifts at each corner."""
    (phase,), (law,), lower, upper = lattice.phases, lattice.laws, lattice.lower, lattice.upper

    def successors(k: int, state: int) -> list[int]:
        drifts = choices.get(state) or phase.transitions[0].at(state)[:1]
        return [min(max(state - g - w, lower), upper) for g in drifts for w in law.shifts]

    explorer, reached, visits = Explorer(0, successors), [1], 0
    for left in range(phase.steps, 0, -1):
        fits = explorer.expand(max_edges=MAX_EDGES / 2)
        visits += len(explorer.targets)
        if not fits or 3 * (visits + (len(explorer.targets) + 3000) * left) > MAX_COST:
            raise TooLargeError(
                f"horizon: {phase.steps + 1}, with {len(explorer.states)} states or more, is too "
                "large for the search for the worst subgradient"
            )
        reached.append(len(explorer.states))
    return _Game(explorer, law, reached)


def _best_value(game: _Game, weights: Any, values: Any, shares: Sequence[Any]) -> Any:
    """The largest mean of Σ shares[k]·values[X_{k+1}] from the start, or of values[X_n] if there
    are no shares. `weights` are those of the noise's values."""
    import numpy as np

    from lastiterate.engines.backward.induction import Moves, induct

    first_moves = np.array(game.explorer.starts) // len(weights)
    targets = np.array(game.explorer.targets).reshape(-1, len(weights))
    within = {
        n: Moves(first_moves[: n + 1], targets[: first_moves[n]]) for n in {*game.reached[:-1]}
    }
    steps = [within[count] for count in game.reached[:-1]]

    def best(k: int, landings: Any) -> Any:
        found = np.maximum.reduceat(landings @ weights, steps[k].first_moves[:-1])
        return found + values[: len(found)] * shares[k] if shares else found

    (first,) = deque(induct(steps, values * shares[-1] if shares else values, best), maxlen=1)
    return first[0]


def _exactly(game: _Game, values: list[Any], mixture: Sequence[Number] | None) -> Estimate:
    """The worst value, by induction in whole numbers."""
    import numpy as np

    heights, below = over_one_denominator(list(map(plain, values)))
    shares, shares_total = over_one_denominator(mixture or ())
    scaled = [share * game.law.total ** (game.steps - k) for k, share in enumerate(shares)]
    best = _best_value(game, np.array(game.law.weights, object), np.array(heights, object), scaled)
    return rigorous(plain(best * Rational(1, below * shares_total * game.law.total**game.steps)))


def _enclosed(game: _Game, values: list[Any], question: Question) -> Estimate:
    """An enclosure of the worst value, by induction in floats. The induction is monotone, and
    commutes with shifting and scaling. So it is run on numbers in [0, 1], where every rounding is a
    small relative error."""
    import numpy as np

    lows, highs = zip(*map(_rational_ends, values), strict=True)
    slack = max(map(sub, highs, lows))
    floor = min(0, *lows)
    scale = max(lows) - floor or 1
    heights = np.array([float((low - floor) / scale) for low in lows])
    chances = np.array([weight / game.law.total for weight in game.law.weights])
    shares = [float(share) for share in question.mixture or ()]
    best = Rational(_best_value(game, chances, heights, shares))
    error = best * relative_error(game.steps * (len(chances) + 2) + 6) + UNDERFLOW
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
