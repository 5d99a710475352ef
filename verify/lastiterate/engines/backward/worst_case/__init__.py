"""The largest error that an adversary can cause by choosing the law of the noise at every step and
state.

`game` says what the adversary may do, and `stages` lists the states. `solution` goes back through
them, with a linear programme (`simplex`) at each, and proves an upper bound. `strategy` turns the
best laws into an explicit oracle, whose error is the lower bound. If the states are too many to
list, `on_cells` does all this over cells. docs/worst-case.md has the proofs.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from lastiterate.arithmetic import Attempt, Estimate, Number, Rational, sqrt, whole
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.watch import unwatched
from lastiterate.engines.dispatch import expectation
from lastiterate.errors import InputError, TooLargeError
from lastiterate.model import Interval, Problem, Process
from lastiterate.model.bound import last_iterate_bound
from lastiterate.model.noise.laws.noise_limits import NoiseLimits
from lastiterate.model.oracles.counterexamples import SILENCE
from lastiterate.model.oracles.tabulated import Tabulated
from lastiterate.model.value import literal
from lastiterate.notebook import html_table

MAX_PARTS = 1024
TARGET_GAP = 1e-6

_REFINEMENTS = 4
_FIRST_STEPS = 1024
_WINDOW_LOSS = 2e-7
"""The share of the upper bound that may be owed to states outside the window."""


@dataclass(frozen=True)
class WorstCase:
    """The worst error in a class lies between `lower` and `upper`."""

    problem: Problem = field(repr=False)
    """The problem under the worst oracle found, for any engine."""
    oracle: Tabulated = field(repr=False)
    limits: NoiseLimits
    error: Estimate
    """That problem's E[f(X_n) − f⋆], from the ordinary engines or over cells."""
    upper: Number
    """A proven bound for every oracle whose laws are within `limits`, with or without memory. It
    says nothing of noise between the multiples of their spacing."""
    grid: dict[Number, tuple[Number, ...]] | None
    """The subgradients that the adversary chose from, at each kink and end."""
    window: Interval
    """The states that were solved for. The others were given a bound that always holds."""
    upper_by_horizon: dict[int, float] = field(repr=False)
    """For plots: at each shorter horizon, the bound for a run that takes only the last steps."""
    is_over_cells: bool = False
    """Whether the states were too many to list, so that both ends are bounds over cells."""
    is_given: bool = False
    """Whether the caller gave the oracle. Nothing was solved, so `upper` is only a rough bound."""

    @property
    def lower(self) -> Number:
        return self.error.lower

    @property
    def estimate(self) -> Estimate:
        return Estimate.between(self.lower, self.upper)

    @property
    def relative_gap(self) -> float:
        """(upper − lower) / upper."""
        return float(1 - self.lower / self.upper) if self.upper else 0.0

    @property
    def bound(self) -> Number | None:
        """The right side of (2), with the class's σ²; None under a schedule."""
        fixed = self.problem.has_fixed_stepsize
        return last_iterate_bound(self.problem, self.limits.variance) if fixed else None

    @property
    def breaks_bound(self) -> bool | None:
        """True if the oracle breaks (2), False if none in the class does, and otherwise None."""
        if (bound := self.bound) is None or self.lower <= bound < self.upper:
            return None
        return self.lower > bound

    def _repr_html_(self) -> str:
        lower, upper = self.estimate.floats()
        bound = None if self.bound is None else float(self.bound)
        rows = {"class": self.limits, "lower": lower, "upper": upper, "bound (2)": bound}
        rows["breaks (2)"] = self.breaks_bound
        return html_table((), rows.items(), f"the worst error at n = {self.problem.horizon}")


@unwatched
def worst_case(
    problem: Problem,
    limits: NoiseLimits,
    *,
    subgradient_parts: int | None = None,
    oracle: Tabulated | None = None,
) -> WorstCase:
    """The largest E[f(X_n) − f⋆] when, in place of the problem's own noise, an adversary picks a
    law within `limits` at every step and state.

    With `subgradient_parts` it also picks the subgradient at each kink and end, from the points
    that cut ∂f ∩ [−L, L] into so many equal parts, both ends included.

    With an `oracle`, that one gives the lower bound, and no search is made. This reaches horizons
    that are too long to solve.
    """
    from lastiterate.engines.backward.worst_case import sizing

    if not isinstance(limits, NoiseLimits):
        raise InputError(f"limits: {limits!r} is not a NoiseLimits")
    parts = None if subgradient_parts is None else whole(subgradient_parts, "subgradients", least=1)
    if parts and parts > MAX_PARTS:
        raise TooLargeError(f"subgradients: {parts} parts is past the limit of {MAX_PARTS}")
    Process(problem.replace(noise=SILENCE)).require_plain_sgd("the worst case")
    if oracle is not None:
        if parts:
            raise InputError("subgradients: they cannot be searched for when an oracle is given")
        return _of_given_oracle(problem, limits, oracle)
    sizing.check_limits(problem, limits)
    try:
        return _on_states(problem, limits, parts)
    except TooLargeError as refusal:
        if problem.has_fixed_stepsize:
            raise
        try:
            return _on_cells(problem, limits, parts)
        except TooLargeError as error:
            raise TooLargeError(
                f"{refusal}. Bounds over cells of states failed too: {error}"
            ) from None


def _of_given_oracle(problem: Problem, limits: NoiseLimits, oracle: Tabulated) -> WorstCase:
    """The upper bound comes from (18), which holds for every oracle in the class: each step adds at
    most η_k²(L² + σ²) to E[dist(X, X⋆)²], and the gap is at most L·dist."""
    if not isinstance(oracle, Tabulated):
        raise InputError(f"oracle: {literal(oracle)[:60]} is not a Tabulated, or a saved oracle")
    if outside := next((law for law in oracle.laws if law not in limits), None):
        raise InputError(f"oracle: its law {outside!r} is not in the class {limits!r}")
    worst, f, steps = oracle.applied_to(problem), problem.piecewise_linear, problem.horizon - 1
    error = _enclosed_error(worst)
    if problem.has_fixed_stepsize:
        squares = steps * Estimate.around(problem.fixed_stepsize) ** 2
    else:
        squares = sum(Estimate.around(problem.stepsize_at(k + 1)) ** 2 for k in range(steps))
    moment = f.squared_distance(problem.start) + squares * (f.lipschitz**2 + limits.variance)
    upper = min(rigorous(f.lipschitz * sqrt(moment)).upper, f.largest_gap)
    by_horizon = {problem.horizon: rigorous(upper).floats()[1]}
    return WorstCase(worst, oracle, limits, error, upper, None, f.domain, by_horizon, is_given=True)


def _on_cells(problem: Problem, limits: NoiseLimits, parts: int | None) -> WorstCase:
    from lastiterate.engines.backward.worst_case.game import subgradient_grid
    from lastiterate.engines.backward.worst_case.on_cells import CellGame

    game = CellGame(problem, limits, grid := subgradient_grid(problem, parts))
    error = game.solve()
    worst, window = game.oracle.applied_to(problem), game.window
    by_horizon = {problem.horizon: error.floats()[1]}
    return WorstCase(worst, game.oracle, limits, error, error.upper, grid, window, by_horizon, True)


def _on_states(problem: Problem, limits: NoiseLimits, parts: int | None) -> WorstCase:
    """Solve the game on its exact states, in a window that is widened until few runs leave it."""
    from lastiterate.engines.backward.worst_case import sizing, stages, strategy
    from lastiterate.engines.backward.worst_case.game import Game
    from lastiterate.engines.backward.worst_case.solution import solve_game

    if not problem.has_fixed_stepsize and problem.horizon > _FIRST_STEPS:
        # Computing a long schedule takes seconds, and its first steps may be too large already.
        first = Game(problem.replace(horizon=_FIRST_STEPS), limits, parts)
        sizing.check_size(first, sizing.window_for(first, 1))
    game = Game(problem, limits, parts)
    margin = sizing.first_margin(game)
    while True:
        window = sizing.window_for(game, margin)
        sizing.check_size(game, window)
        listed = stages.stages(game, window)
        solution = solve_game(game, listed)
        value = solution.from_start[len(listed)]
        played = strategy.follow(game, listed, solution)
        del listed
        if played.escaped * solution.outside <= _WINDOW_LOSS * value:
            break
        margin *= 2

    oracle = strategy.tabulate(game, played)
    del played
    worst = oracle.applied_to(problem)
    error, upper = _enclosed_error(worst), Rational(value) * game.scale
    if error.lower > upper:
        raise ArithmeticError(f"an oracle's error {error} is above the bound for its class")
    scale = Estimate.exactly(game.scale).floats()[1]
    by_horizon = {
        left + 1: bound and math.nextafter(bound * scale, math.inf)
        for left, bound in solution.from_start.items()
    }
    return WorstCase(worst, oracle, limits, error, upper, game.grid, window, by_horizon)


def _enclosed_error(problem: Problem) -> Estimate:
    """The oracle's error, which is never sampled. A tiny error is enclosed again, with less of the
    probability dropped."""
    for refinement in range(_REFINEMENTS):
        with Attempt(refinement=refinement):
            error = expectation(problem, engine="enclosure")
        if error.upper - error.lower <= Rational(TARGET_GAP / 10) * error.upper:
            break
    return error
