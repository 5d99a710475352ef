"""Choosing how to simulate, and how many paths."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import islice

import numpy as np

from lastiterate.arithmetic import Attempt, Estimate, Evidence, Number, brief, whole
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.quick import plain
from lastiterate.engines.question import Iterate, Observable, Question
from lastiterate.engines.sample import general, plans
from lastiterate.engines.sample.atoms import fidelity
from lastiterate.engines.sample.batches import Batches, gap_error
from lastiterate.engines.sample.confidence import LARGEST, MAX_DRAWS, Floats, Sample, as_float
from lastiterate.engines.sample.crowd import MAX_THINNINGS, Crowd
from lastiterate.engines.sample.lanes import waves
from lastiterate.engines.sample.limits import known_range
from lastiterate.engines.sample.recheck import Recheck
from lastiterate.engines.sample.stream import stream
from lastiterate.errors import InputError, TooLargeError
from lastiterate.model import ContinuousLaw, Law, PiecewiseLinear, Point, Problem, Quadratic
from lastiterate.model.noise.continuous import BlackBox
from lastiterate.model.value import literal

MAX_WORK = 2**44
"""Paths times steps, counted in compiled steps: a few hours."""
MAX_PYTHON_STEPS = 2**22
"""For a run that needs Python at each step: a schedule, a rule or an oracle."""

_PATHS = 2**13
"""The usual number before any refinement. Cheap paths get more, and costly ones fewer."""
# What one step of one path costs, in compiled steps.
_NUMPY, _PYTHON, _EXACT = 2**5, 2**10, 2**15


def sample(
    problem: Problem,
    of: Observable | Callable[[Point], Number] | None = None,
    iterate: Iterate | None = None,
    paths: int | None = None,
    seed: int | None = None,
) -> Estimate:
    """A confidence interval for E[of(X_n)], which fails with the probability that `Attempt` sets.
    An end for which there is no valid bound is infinite, and the `note` says why."""
    if paths is not None and (paths := whole(paths, "paths", least=1)) > MAX_DRAWS:
        raise TooLargeError(f"paths: {brief(paths)} is past the limit of {MAX_DRAWS}")
    seed = Attempt.current().seed if seed is None else seed
    return _Job(Question.read(problem, of, iterate), paths, seed).run()


class _Job:
    def __init__(self, question: Question, paths: int | None, seed: int) -> None:
        self.question, self.asked_paths, self.seed = question, paths, seed
        self.problem, self.steps = question.problem, question.steps
        self.shares = question.mixture or question.average
        self.is_gap = question.of.function == self.problem.objective.gap
        if self.is_gap:
            f = self.problem.objective
            self.question = question._replace(of=Observable(f.gap, 0, f.largest_gap, f.lipschitz))
        # A time average applies the function along the way, and the others do at the end.
        self.summand = self.value if question.mixture else _same
        self.finish = _same if question.mixture else self.value

    def run(self) -> Estimate:
        problem, noise = self.problem, self.problem.noise
        if self.steps == 0:
            value = rigorous(self.value(problem.start))
            return Estimate.between(value.lower, value.upper, Evidence.STATISTICAL)
        if not problem.has_fixed_stepsize or callable(problem.subgradient):
            self._limit_steps()
        if (plan := self._plan()) is not None:
            if isinstance(noise, ContinuousLaw):
                plans.refuse_swallowed_noise(problem, noise, self.steps, self.is_gap)
            return self._in_lanes(plan).mean()
        self._limit_steps()
        if isinstance(noise, ContinuousLaw):
            return self._in_floats(noise).mean()
        return (self._on_stable_quadratic() or self._as_crowd()).mean()

    def value(self, x: Point) -> Number:
        of = self.question.of
        value: Number = plain(of.value(x))
        if not self.is_gap and (
            rigorous(value).upper < of.lower or rigorous(value).lower > of.upper
        ):
            raise InputError(
                f"of: it is {rigorous(value)} at x = {literal(x)}, "
                f"outside its bounds [{brief(of.lower)}, {brief(of.upper)}]"
            )
        return value

    def _plan(self) -> plans.Plan | None:
        problem, noise = self.problem, self.problem.noise
        if not isinstance(problem.objective, PiecewiseLinear):
            return None
        if isinstance(noise, ContinuousLaw):
            return plans.in_floats(problem, noise, self.steps)
        # Only the gap is known to forgive a rounded state.
        if self.shares and not self.is_gap:
            return None
        plan = plans.on_lattice(problem, self.steps, is_averaged=bool(self.shares))
        if plan is None and self.is_gap and isinstance(noise, Law):
            return plans.guarded(problem, noise, self.steps)
        return plan

    def _in_lanes(self, plan: plans.Plan) -> Sample:
        problem, noise, mixture = self.problem, self.problem.noise, self.question.mixture
        cost = _draw_cost(noise, 1) + _EXACT * bool(mixture and not self.is_gap)
        cost *= max(self.steps - self._steps_at_rest(plan), 1)
        recheck = None
        if plan.is_guarded and isinstance(noise, Law):
            recheck = Recheck(problem, noise, plan)
            cost += recheck.mean_work(stream(self.question, self.seed, "pilot"))
        paths, source = self._begin(cost, _PATHS * (4 if self.is_gap and cost <= 64 else 1))
        drawn = Sample(known_range(self.question), plan.fidelity)
        self._allow(drawn, plan.error)
        gaps = plans.gap_in_floats(problem, less=float(drawn.origin))

        def scores(states: Floats) -> Floats:
            if self.is_gap:
                return gaps(plan.offsets(states))
            distinct, which = np.unique(states, return_inverse=True)
            values = (self.value(plan.point(state)) - drawn.origin for state in distinct.tolist())
            return np.array([as_float(value) for value in values])[which]

        summand = scores if mixture else plan.offsets
        weights = np.array([float(share) for share in self.shares or ()])
        for wave, totals in waves(problem, plan, paths, source, weights, summand):
            if recheck is not None:
                for lane, path in recheck.paths(wave):
                    totals[lane] = weights @ summand(path) if self.shares else path[-1]
            if mixture:
                drawn.add(totals)
            elif self.is_gap:
                drawn.add(gaps(totals if self.shares else plan.offsets(totals)))
            else:
                states, counts = np.unique(totals, return_counts=True)
                drawn.add_exactly(map(self.value, map(plan.point, states.tolist())), counts)
        return drawn

    def _steps_at_rest(self, plan: plans.Plan) -> int:
        """The first steps cost nothing if they have no noise and leave the start where it is."""
        problem, first = self.problem, plan.stages[0]
        if first.is_random:
            return 0
        (noise,) = problem.noise_at(1, problem.start).values
        return first.steps if problem.step(1, problem.start, noise) == problem.start else 0

    def _as_crowd(self) -> Sample:
        paths, source = self._begin(1 + self.steps // 4, _PATHS * 16)
        growth = 2 ** Attempt.current().refinement
        allowance = 2**14 * growth if self.asked_paths is None else math.inf
        crowd = Crowd(self.problem, source, self.shares, self.summand, allowance)
        ends, counts = zip(*crowd.run(paths, self.steps), strict=True)
        choices = MAX_THINNINGS + 1 if self.asked_paths is None else 1
        drawn = Sample(known_range(self.question), fidelity(self.steps), choices=choices)
        drawn.add_exactly(map(self.finish, ends), counts)
        return drawn

    def _in_floats(self, law: ContinuousLaw) -> Sample:
        problem, steps, drawn = self.problem, self.steps, Sample(known_range(self.question))
        is_blind = not (isinstance(law, BlackBox) and law.takes_query)
        is_in_floats = self.is_gap or not self.question.mixture
        batches = Batches.of(problem) if is_blind and is_in_floats else None
        plans.refuse_swallowed_noise(problem, law, steps, self.is_gap, batches is not None)
        f, start = problem.objective, problem.start
        sizes = abs(general.row(start - f.nearest_minimiser(start)))
        sizes += abs(general.row(start)) if batches is None else 0
        self._allow(drawn, error := plans.rounding(steps, float(sizes.sum())))
        if self.is_gap and not is_infinite(f.smoothness):
            # The gap moves by about √(2LΔ)·error ≤ 2⁻²⁴Δ + 2²³L·error². A sample allows the first.
            drawn.slack = min(drawn.slack + 2**24 * as_float(f.smoothness) * error * error, LARGEST)
        if batches is not None:
            return self._in_batches(batches, law, drawn)
        paths, source = self._begin(_EXACT * steps)
        ends = general.final_points(problem, law, paths, steps, source, self.shares, self.summand)
        while batch := list(islice(ends, 4096)):
            drawn.add_exactly(map(self.finish, batch), [1] * len(batch))
        return drawn

    def _on_stable_quadratic(self) -> Sample | None:
        """Finite noise may run in floats too, where there is no kink and rounding cannot grow."""
        problem, f, law = self.problem, self.problem.objective, self.problem.noise
        if not (isinstance(f, Quadratic) and isinstance(law, Law) and self.is_gap):
            return None
        slack, batches = gap_error(problem, f, law, self.steps), Batches.of(problem)
        if slack is None or batches is None:
            return None
        drawn = Sample(known_range(self.question), fidelity(self.steps, len(law.atoms)), slack)
        return self._in_batches(batches, law, drawn)

    def _in_batches(self, batches: Batches, law: Law | ContinuousLaw, drawn: Sample) -> Sample:
        dimension, mixture = len(batches.marks), self.question.mixture
        cost = _draw_cost(law, _NUMPY) * self.steps + _EXACT * (not self.is_gap)
        paths, source = self._begin(cost * dimension)
        draw, summand = (
            general.noise_rows(law, source, dimension),
            batches.gaps if mixture else _same,
        )
        for totals in batches.run(paths, self.steps, draw, self.shares, summand):
            if self.is_gap:
                drawn.add((totals if mixture else batches.gaps(totals)) - float(drawn.origin))
            else:
                points = map(batches.point, totals.tolist())
                drawn.add_exactly(map(self.value, points), [1] * len(totals))
        return drawn

    def _allow(self, drawn: Sample, error: float) -> None:
        """For states that may be off by `error`."""
        if not is_infinite(lipschitz := self.question.of.lipschitz):
            drawn.slack = min(error * as_float(lipschitz), LARGEST)

    def _begin(self, cost: int, usual: int = _PATHS) -> tuple[int, np.random.Generator]:
        """The number of paths, where one has this `cost`, and their random numbers."""
        refinement = Attempt.current().refinement
        affordable = max(2**28 // cost * 4**refinement, 512 * 2**refinement)
        paths = self.asked_paths or min(usual * 8**refinement, affordable)
        if paths * cost > MAX_WORK:
            raise TooLargeError(
                f"horizon: {paths} paths of {self.steps} steps each are too many to sample; "
                f"the limit is {MAX_WORK // cost} paths"
            )
        return paths, stream(self.question, self.seed, paths)

    def _limit_steps(self) -> None:
        if self.steps > MAX_PYTHON_STEPS:
            raise TooLargeError(
                f"horizon: {self.steps + 1} is past the limit of {MAX_PYTHON_STEPS} "
                "for sampling a run that calls Python at every step"
            )


def _draw_cost(noise: object, usual: int) -> int:
    return usual if not isinstance(noise, BlackBox) else _NUMPY if noise.is_batched else _PYTHON


def _same(x: Point) -> Point:
    return x
