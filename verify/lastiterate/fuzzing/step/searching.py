"""The runs that `check_step` tries: many short ones, which shrink well, then a few long ones."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import add, mul
from random import Random
from typing import Any, TypeAlias

from hypothesis import strategies as st

from lastiterate.arithmetic import NumberLike, Rational, brief, rational, whole
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.watch import unwatched
from lastiterate.checking.auditing import Auditor
from lastiterate.checking.campaigns.plan import Plan
from lastiterate.checking.encoding import decode, encode, is_opaque
from lastiterate.checking.result import Audit, Result, Verdict
from lastiterate.errors import InputError, TooLargeError
from lastiterate.fuzzing.findings import numbers_and_label
from lastiterate.fuzzing.runs import SIMPLEST
from lastiterate.fuzzing.step.claims import SHORT, Checker, OwnMethod
from lastiterate.fuzzing.step.run import Code
from lastiterate.model import Box, Interval, Method, Objective, PiecewiseLinear, Problem
from lastiterate.model.oracles.counterexamples import SILENCE
from lastiterate.model.problem import Schedule
from lastiterate.model.space.box import sides_of
from lastiterate.model.space.vector import Vector, coordinates_of, shaped_like
from lastiterate.model.value import literal
from lastiterate_strategies import (
    intervals,
    max_affines,
    objectives,
    problems,
    quadratics,
    rationals,
    stepsizes,
)
from lastiterate_strategies.numbers import points_in
from lastiterate_strategies.parts import Part, pick

ROUNDING = Rational(1, 2**48)
"""32 times the unit roundoff of float64."""
MAX_HORIZON, MAX_DIMENSION = 10**6, 64

_SHORT_RUNS, _LONG_RUNS = 200, 8
_SHORT_PERIOD, _PERIODS = 7, (29, 31)
"""The tables of stepsizes and noises repeat with these periods, which keeps a witness short."""
_STEPS = [stepsizes().map(partial(mul, Rational(1, share))) for share in (4, 1, 2)]
_NOISES = [rationals(-4 - shift, 4 - shift).map(partial(add, shift)) for shift in (-1, 1, -2)]
_LONGEST_SHOWN = 12

Stepsize: TypeAlias = NumberLike | Schedule | None


@unwatched
def check_step(
    sgd: Code,
    *,
    method: Part[Method] | None = None,
    objective: Part[Objective] | None = None,
    stepsize: Stepsize = None,
    dimension: int | None = None,
    horizon: int = 1000,
    rounding: NumberLike = ROUNDING,
    seed: int = 0,
    effort: int = 1,
) -> Audit:
    """Check that the optimiser `sgd` follows `method`, or by default equation (1).

    `sgd` takes a `Run`, and returns or yields X_1, ..., X_n, or returns X_n alone. The audit is
    true if no step is off by more than a relative error of `rounding` can explain.

    By default the objective and the stepsize vary. If the code has its own, state them as
    `objective` and `stepsize`. With a `dimension`, or an objective of vectors, the points are NumPy
    arrays. `horizon` is the length of the longest runs.
    """
    if not 0 <= (share := rational(rounding, "rounding")) < 1:
        raise InputError(f"rounding: {brief(share)} is not a share from 0 to below 1, like 2**-20")
    horizon = whole(horizon, "horizon", least=2)
    dimension = None if dimension is None else whole(dimension, "dimension", least=1)
    for name, value, most in (
        ("horizon", horizon, MAX_HORIZON),
        ("dimension", dimension, MAX_DIMENSION),
    ):
        if value is not None and value > most:
            raise TooLargeError(f"{name}: {brief(value)} is past the limit of {most:,}")
    if isinstance(stepsize, list | tuple):
        horizon = min(horizon, len(stepsize) + 1)
    is_own = isinstance(method, Method) and is_opaque(encode(method))
    checker = Checker(sgd, method if is_own else None, _varies_with_horizon(stepsize))  # type: ignore[arg-type]
    runs = _Runs(OwnMethod() if is_own else method, objective, stepsize, dimension)

    def search(given: dict[str, Any], draws: int) -> Result:
        claim = replace(checker.claim(), given=given | {"rounding": st.just(share)}, draws=draws)
        return Auditor(lambda: [claim], seed).run(Plan(seed, effort)).results[0]

    result = search(runs.short(min(horizon, SHORT)), _SHORT_RUNS)
    if result.verdict is Verdict.PASSED and horizon > SHORT:
        long = search(runs.long(horizon), 1 if checker.needs_shorter_runs else _LONG_RUNS)
        # If no long run could be judged, the short ones still stand. The note says how far.
        result = result.merged(long) if long.cases else result
    return Audit(seed, (replace(result, notes=_notes(result, checker, method, float(share))),))


def _notes(result: Result, checker: Checker, method: object, share: float) -> tuple[str, ...]:
    """For a pass, how far it looked. For a failure, the wrong step and its run."""
    if method is None:
        allowance = f"each step may be off by {share:.3g} times |X_k| + η_k(L + |W_k|)"
    else:
        allowance = f"each operation of the method may be off by {share:.3g} times its result"
    if result.witness is None:
        return (*result.notes, f"steps up to k = {checker.furthest:,} were judged", allowance)
    record = result.witness["simplest"]
    difference = numbers_and_label(record)[1]
    run = record["case"] if is_opaque(record) else _in_words(record)
    return difference, run, *result.notes, allowance


def _in_words(record: dict[str, Any]) -> str:
    """A witness's run, without the long tables that it may hold."""
    problem, *tables = (
        decode(record["inputs"][name], name) for name in ("problem", "stepsizes", "noises")
    )
    count = min(problem.horizon - 1, _LONGEST_SHOWN)
    steps, noises = (
        ", ".join(_decimals(table[k % len(table)]) for k in range(1, count + 1))
        + (", ..." if count < problem.horizon - 1 else "")
        for table in tables
    )
    run = f"the run is on {problem.objective!r}, from {literal(problem.start)}, with "
    run += "" if isinstance(problem.method, OwnMethod | None) else f"{problem.method!r}, "
    return run + f"the stepsizes {steps} and the noises {noises}"


def _decimals(x: Any) -> str:
    listed = ", ".join(f"{float(coordinate):.6g}" for coordinate in coordinates_of(x))
    return f"[{listed}]" if isinstance(x, Vector) else listed


def _varies_with_horizon(stepsize: Stepsize) -> bool:
    if not isinstance(stepsize, str):
        return False
    return len({SIMPLEST.replace(stepsize=stepsize, horizon=n).stepsize_at(1) for n in (2, 3)}) > 1


@dataclass
class _Runs:
    """Strategies for the inputs of the claim, which keep to what the user has stated."""

    method: Part[Method] | None
    objective: Part[Objective] | None
    stepsize: Stepsize
    dimension: int | None

    def short(self, horizon: int) -> dict[str, Any]:
        """Short runs whose simplest stepsizes and noises are not 0, and differ from step to step.

        So a shrunk run shows its fault as early as possible, and one bug cannot pass for another.
        """

        def places(problem: Problem) -> range:
            return range(min(problem.horizon + 2, _SHORT_PERIOD))

        def steps(problem: Problem) -> st.SearchStrategy[Any]:
            return st.tuples(*(_STEPS[k % 3] for k in places(problem)))

        def noises(problem: Problem) -> st.SearchStrategy[Any]:
            x = problem.start
            rows = (st.tuples(*[_NOISES[k % 3]] * len(coordinates_of(x))) for k in places(problem))
            return st.tuples(*rows).map(lambda rows: tuple(shaped_like(x, row) for row in rows))

        return {
            "problem": self._problems(intervals(), st.integers(2, horizon)),
            "stepsizes": self._stated() or steps,
            "noises": noises,
        }

    def long(self, horizon: int) -> dict[str, Any]:
        """Long runs that keep moving even when they are shrunk, so that a late fault shows."""

        def steps(problem: Problem) -> st.SearchStrategy[Any]:
            """Steps that are too short for a run on a smooth objective to diverge."""
            smoothness = problem.objective.smoothness
            unit = Rational(1, 256 * (1 if is_infinite(smoothness) else int(float(smoothness)) + 1))
            sizes = seeds.map(lambda seed: Random(seed).sample(range(8, 64), _PERIODS[0]))
            return sizes.map(lambda sizes: tuple(size * unit for size in sizes))

        def noises(problem: Problem) -> st.SearchStrategy[Any]:
            def table(seed: int) -> tuple[Any, ...]:
                source, x = Random(seed), problem.start
                return tuple(
                    shaped_like(
                        x,
                        (Rational(source.randrange(-399, 400, 2), 100) for _ in coordinates_of(x)),
                    )
                    for _ in range(_PERIODS[1])
                )

            return seeds.map(table)

        seeds = st.integers(0, 255)
        return {
            "problem": self._problems(st.just(Interval()) | intervals(), horizon),
            "stepsizes": self._stated() or steps,
            "noises": noises,
        }

    def _problems(self, side: st.SearchStrategy[Interval], horizon: Part[int]) -> Any:
        stated, dimension = self.objective, self.dimension or 1
        if stated is None and dimension == 1:
            stated = objectives(side)
        elif stated is None:
            # On a bounded box no stepsize can make a run on a quadratic diverge.
            bowls = quadratics(dimension, intervals(bounded=True))
            stated = max_affines(dimension, side) | bowls

        @st.composite
        def drawn(draw: st.DrawFn) -> Problem:
            f, n = self._checked(pick(draw, stated)), pick(draw, horizon)
            if isinstance(f, PiecewiseLinear):
                start = draw(problems(f, SILENCE, 1, min(n, SHORT))).start
            else:
                coordinates = [draw(points_in(side)) for side in sides_of(f.domain)]
                start = Vector(coordinates) if isinstance(f.domain, Box) else coordinates[0]
            return Problem(f, SILENCE, start, 1, n, method=pick(draw, self.method))

        return drawn()

    def _checked(self, f: Any) -> Any:
        if not (isinstance(f, Objective) and isinstance(f.domain, Interval | Box)):
            raise InputError(f"objective: {f!r} is not an objective on an interval or a box")
        if self.dimension not in (None, len(sides_of(f.domain))):
            raise InputError(f"dimension: {self.dimension} is not that of the objective {f!r}")
        return f

    def _stated(self) -> Callable[[Problem], Any] | None:
        """The table of the stepsizes that the user stated, or None if they may vary."""

        def table(problem: Problem) -> st.SearchStrategy[tuple[Any, ...]]:
            scheduled = problem.replace(stepsize=self.stepsize)
            if scheduled.has_fixed_stepsize:
                return st.just((Rational(float(scheduled.fixed_stepsize)),))
            steps = [Rational(float(scheduled.stepsize_at(k))) for k in range(1, problem.horizon)]
            # The schedule need not be defined outside the run.
            outside = 2 * steps[0] + 1
            return st.just((outside, *steps, outside, outside))

        return None if self.stepsize is None else table
