"""`check_step`: the user's own SGD, in floats, against the exact recursion (1)."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from hypothesis import strategies as st

from lastiterate.arithmetic import Number, NumberLike, Rational, brief, rational
from lastiterate.arithmetic.watch import unwatched
from lastiterate.checking.auditing import Auditor
from lastiterate.checking.claim import Claim, claim
from lastiterate.checking.comparison import Comparison, at_most, equal
from lastiterate.checking.plan import Plan
from lastiterate.checking.result import Audit
from lastiterate.errors import InputError, UserCodeError
from lastiterate.fuzzing.runs import ABSOLUTE
from lastiterate.model import Interval, PiecewiseLinear, Problem
from lastiterate.model.oracles.counterexamples import SILENCE
from lastiterate.model.problem import Schedule, update
from lastiterate_strategies import objectives, problems, rationals, stepsizes

SUBJECT = ID = "step"
ROUNDING = Rational(1, 2**48)
"""32 times the unit roundoff of float64."""

_LONGEST = 8


@dataclass(frozen=True)
class Run:
    """What the user's SGD is handed, all in floats: minimise the convex function with these
    `kinks` and `slopes` over [`lower`, `upper`]. X_1 = `start`, and for k from 1 to `horizon` − 1,
    X_{k+1} = Π(X_k − stepsize(k)·(subgradient(X_k) + noise(k)))."""

    kinks: tuple[float, ...]
    slopes: tuple[float, ...]
    lower: float
    upper: float
    start: float
    horizon: int
    # Both tables run past each end, so that a miscounted k gives a wrong step and not an error.
    _stepsizes: tuple[float, ...] = field(repr=False)
    _noises: tuple[float, ...] = field(repr=False)

    def stepsize(self, k: int) -> float:
        return self._stepsizes[k]

    def noise(self, k: int) -> float:
        return self._noises[k]

    def subgradient(self, x: float) -> float:
        """One valid choice. Any other will do as well."""
        left, right = (self.slopes[side(self.kinks, x)] for side in (bisect_left, bisect_right))
        return min(max(0.0, left), right)


Descent = Callable[[Run], Any]


@unwatched
def check_step(
    sgd: Descent,
    *,
    objective: PiecewiseLinear | st.SearchStrategy[PiecewiseLinear] | None = None,
    stepsize: NumberLike | Schedule | None = None,
    rounding: NumberLike = ROUNDING,
    seed: int = 0,
    effort: int = 1,
) -> Audit:
    """`sgd` takes a `Run`, and returns or yields X_1, ..., X_n, or returns X_n alone.

    Each step is judged from the iterate before it, and may be off by `rounding` times
    |X_k| + η_k(L + |W_k|). For code that has its own `objective` or `stepsize`, state them here;
    by default both vary. The answer is true if no step differs.
    """
    if not 0 <= (allowed := rational(rounding, "rounding")) < 1:
        raise InputError(
            f"rounding: {brief(allowed)} is not a share from 0 to below 1, like 2**-20"
        )
    horizons = st.integers(2, _LONGEST)
    steps = st.lists(stepsizes(), min_size=_LONGEST + 2, max_size=_LONGEST + 2)
    given = {
        "problem": problems(objectives() if objective is None else objective, SILENCE, 1, horizons),
        "stepsizes": steps.map(tuple) if stepsize is None else _stated(stepsize),
        "noises": lambda problem: st.tuples(*[rationals(-4, 4)] * (problem.horizon + 2)),
        "rounding": st.just(allowed),
    }
    checked = replace(claims_about(sgd, _varies_with_horizon(stepsize))[ID], given=given)
    (result,) = Auditor(lambda: [checked], seed).run(Plan(seed, effort))
    note = f"each step may be off by {float(allowed):.3g} times |X_k| + η_k(L + |W_k|)"
    found = (result.witness["simplest"][key] for key in ("sides", "case") if result.witness)
    return Audit(seed, (replace(result, notes=(*found, *result.notes, note)),))


def _varies_with_horizon(stepsize: NumberLike | Schedule | None) -> bool:
    return isinstance(stepsize, str) and (
        len({Problem(ABSOLUTE, SILENCE, 0, stepsize, n).stepsize_at(1) for n in (2, 3)}) > 1
    )


def _stated(stepsize: NumberLike | Schedule) -> Callable[[Problem], Any]:
    def table(problem: Problem) -> st.SearchStrategy[tuple[Number, ...]]:
        scheduled = problem.replace(stepsize=stepsize)
        steps = [scheduled.stepsize_at(k) for k in range(1, problem.horizon)]
        # The schedule need not be defined outside the run.
        ends = (steps[0], steps[-1]) if scheduled.has_fixed_stepsize else (2 * steps[0] + 1,) * 2
        return st.just(tuple(map(_binary, (ends[0], *steps, ends[1], ends[1]))))

    return table


def claims_about(sgd: Descent, needs_path: bool = False) -> dict[str, Claim]:
    """The one claim, by its id. It takes the inputs that a witness of `check_step` stores."""
    if not callable(sgd):
        raise InputError(f"sgd: {sgd!r} is not a function")

    @claim(ID, given=dict.fromkeys(("problem", "stepsizes", "noises", "rounding")))
    def follows_recursion(
        problem: Problem, stepsizes: Any, noises: Any, rounding: Number
    ) -> Iterator[Comparison]:
        """Each iterate is within rounding of one that equation (1) allows."""
        f = problem.piecewise_linear
        ends = float(f.domain.lower), float(f.domain.upper)
        tables = _floats(stepsizes), _floats(noises)
        run = Run(
            _floats(f.kinks),
            _floats(f.slopes),
            *ends,
            float(problem.start),
            problem.horizon,
            *tables,
        )
        for comparison in _comparisons(run, _iterates(sgd, run, needs_path), rounding):
            yield comparison
            if not comparison.holds():
                return

    return {ID: replace(follows_recursion, subject=SUBJECT)}


def _floats(numbers: Iterable[Number]) -> tuple[float, ...]:
    return tuple(map(float, numbers))


def _binary(number: Any) -> Any:
    """The exact value of the nearest float: what the user's code really works with."""
    return Rational(near) if math.isfinite(near := float(number)) else near


def _iterates(sgd: Descent, run: Run, needs_path: bool) -> list[float]:
    import numpy as np

    def outcome(run: Run) -> Any:
        try:
            returned = sgd(run)
            if isinstance(returned, Iterator):
                # Copied one by one, as an optimiser may go on to change an array in place.
                returned = [np.array(x) for x in islice(returned, run.horizon + 2)]
        except (Exception, SystemExit) as error:
            raise UserCodeError.wrapping(error, sgd, repr(run)) from error
        try:
            if returned is None:
                raise TypeError
            return np.asarray(returned, dtype=float)
        except (TypeError, ValueError) as error:
            raise UserCodeError(f"sgd: it returned {returned!r}, not iterates") from error

    path = [whole := outcome(run)]
    if whole.size == 1:
        if needs_path:
            raise UserCodeError(
                "sgd: it gives X_n alone, and a shorter run cannot show the earlier iterates, as "
                "the stepsize depends on n; return or yield X_1, ..., X_n"
            )
        # It gives only the last iterate, so each earlier one is the end of a shorter run.
        path[:0] = [outcome(replace(run, horizon=n)) for n in range(1, run.horizon)]
    return [float(x) for part in path for x in part.ravel()]


def _comparisons(run: Run, iterates: list[float], rounding: Number) -> Iterator[Comparison]:
    label = "iterates, from X_1 = start to X_n, which comes after n − 1 updates"
    yield equal(len(iterates), run.horizon, label)
    for k, x in enumerate(iterates):
        if not math.isfinite(x):
            yield equal(1, 0, f"iterates that are not finite: at step {k}, X_{k + 1} is {x}")
        elif k == 0:
            label = f"X_1 is {x!r}, and not the start {run.start!r}: is there one update too many?"
            start = _binary(run.start)
            yield at_most(abs(_binary(x) - start), rounding * abs(start), label)
        else:
            yield _Step(run, k, _binary(iterates[k - 1]), _binary(x), rounding).comparison()


@dataclass
class _Step:
    """From X_k = `x` to X_{k+1} = `reached`."""

    run: Run
    k: int
    x: Number
    reached: Number
    rounding: Number

    def __post_init__(self) -> None:
        run = self.run
        self.domain = Interval.unchecked(_binary(run.lower), _binary(run.upper))
        self.lipschitz = _binary(max(map(abs, run.slopes)))
        force = self.lipschitz + abs(_binary(run.noise(self.k)))
        self.allowance = self.rounding * (abs(self.x) + _binary(run.stepsize(self.k)) * force)
        # Within rounding of a corner, floats may fairly take the state to be on it.
        below, above = self.x - self.allowance, self.x + self.allowance
        left, right = bisect_left(run.kinks, below), bisect_right(run.kinks, above)
        self.is_on_corner = left < right or below <= run.lower or above >= run.upper
        self.least = -self.lipschitz if below <= run.lower else _binary(run.slopes[left])
        self.most = self.lipschitz if above >= run.upper else _binary(run.slopes[right])

    def allowed(self, stepsize_lag: int = 0, noise_lag: int = 0, projects: bool = True) -> Interval:
        stepsize = _binary(self.run.stepsize(self.k + stepsize_lag))
        noise = _binary(self.run.noise(self.k + noise_lag))
        domain = self.domain if projects else Interval()
        ends = (update(domain, self.x, stepsize, g, noise) for g in (self.most, self.least))
        return Interval.unchecked(*ends)

    def miss(self, allowed: Interval) -> Number:
        return abs(self.reached - allowed.project(self.reached))

    def comparison(self) -> Comparison:
        k, allowed = self.k, self.allowed()
        label = f"step {k}"
        if (miss := self.miss(allowed)) > self.allowance:
            exact = " to ".join(dict.fromkeys(repr(float(end)) for end in allowed.ends))
            label += f": from X_{k} = {float(self.x)!r}, X_{k + 1} is {float(self.reached)!r}, "
            label += f"and (1) gives {exact}; {' or '.join(self._causes()) or 'no usual slip fits'}"
        return at_most(miss, self.allowance, label)

    def _causes(self) -> Iterator[str]:
        """The usual slips that would give this very iterate."""
        if self.miss(self.allowed()) <= self.allowance * 2**-20 / (self.rounding or math.inf):
            yield "it may be rounding, as in float32: state a larger allowance"
            return
        if (
            self.reached not in self.domain
            and self.miss(self.allowed(projects=False)) <= self.allowance
        ):
            yield "the projection is missing"
            return
        for lag in (-1, 1):
            if self.miss(self.allowed(stepsize_lag=lag)) <= self.allowance:
                yield f"the schedule is off by one, as the stepsize of step {self.k + lag} fits"
            if self.miss(self.allowed(noise_lag=lag)) <= self.allowance:
                yield f"the noise is off by one, as that of step {self.k + lag} fits"
        stepsize = _binary(self.run.stepsize(self.k))
        if self.is_on_corner and stepsize:
            used = (self.x - self.reached) / stepsize - _binary(self.run.noise(self.k))
            yield (
                f"the subgradient {float(used):.12g} is outside "
                f"[{float(self.least):.12g}, {float(self.most):.12g}] at this corner"
            )
        if self.reached == self.x:
            yield "an update is missing, so the horizon may be off by one"
