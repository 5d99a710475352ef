"""Chooses how to simulate a run, and how many paths to draw.

There are three ways, from the quickest to the most general: the lane kernel, the traced step on
arrays, and calls of the step on exact states. A way that turns out not to work hands over to the
next.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

import numpy as np

from lastiterate.arithmetic import Attempt, Estimate, Evidence, Number, brief, whole
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.work import spend
from lastiterate.engines.question import Iterate, Observable, Question
from lastiterate.engines.sample.arrays import ArraySimulation
from lastiterate.engines.sample.atoms import fidelity
from lastiterate.engines.sample.calls import MAX_THINNINGS, ExactSimulation, TooManyStatesError
from lastiterate.engines.sample.confidence import (
    LARGEST,
    MAX_DRAWS,
    Floats,
    Known,
    Sample,
    as_float,
)
from lastiterate.engines.sample.draws import NAMED_LAWS
from lastiterate.engines.sample.kernels import CHOICE_BITS
from lastiterate.engines.sample.lanes import Averaging, batches
from lastiterate.engines.sample.limits import known_beforehand
from lastiterate.engines.sample.recheck import Recheck
from lastiterate.engines.sample.rounding import (
    Trust,
    assumed_error,
    assumed_tie,
    error_on_stable_quadratic,
    refuse_swallowed_noise,
)
from lastiterate.engines.sample.stream import stream
from lastiterate.engines.sample.substeps import TracedRun
from lastiterate.engines.sample.tables import Tables, gap_in_floats, tables_for
from lastiterate.engines.sample.traced_step import MOST_OUTCOMES, UntraceableError
from lastiterate.errors import NotFiniteError, TooLargeError
from lastiterate.model import ContinuousLaw, Law, Point, Problem, Process, TracedOracle
from lastiterate.model.noise.laws.continuous import BlackBox
from lastiterate.model.noise.reading import black_box

MAX_WORK = 2**44
"""The limit on paths times steps, counted in steps of the lane kernel. It takes a few hours."""
MAX_PYTHON_STEPS = 2**22
"""The limit on the horizon of a run that needs Python at each step."""
IN_FLOATS = "it rests on states that were rounded, with no proof that rounding changed no path"

_PATHS = 2**13
"""The usual number of paths before any refinement. Cheap paths get more, and costly ones fewer."""
# Costs are counted in steps of the lane kernel, which take about a nanosecond. For one step of one
# path: adding to an average in NumPy, a whole step in NumPy, a call of Python, and an exact step.
_SUMMING, _NUMPY, _PYTHON, _EXACT = 2, 2**5, 2**10, 2**15
# Turning a traced step into a program, and computing one exact stepsize.
_TRANSLATING, _STEPSIZE = 2**23, 2**15
_ATTEMPTS = 16
"""At most this many ways are tried. The draws decide which one answers, so they share the risk."""
_HELD_AT_ONCE = 4096
# For a caller who waits for a narrow interval: the cost of the first sample, and the least and the
# most that the second may cost. Between those it may cost as much as `_WAITING_PATHS` paths do.
_FIRST_BUDGET, _WAITING_BUDGET, _LONGEST_WAIT = 2**28, 2**31, 2**35
_WAITING_PATHS, _MOST_WANTED = 400_000, 2**21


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
    return sample_question(Question.read(problem, of, iterate), paths, seed)


def sample_question(
    question: Question,
    paths: int | None,
    seed: int | None,
    ratio: float | None = None,
    rival: Estimate | None = None,
) -> Estimate:
    """`sample`, for a question that has been read.

    With a `ratio`, a first sample shows how many paths would bring the ends within that factor of
    each other. As many of those are then drawn as a few seconds allow, unless the result would be
    no narrower than the `rival` interval that the caller already has.
    """
    problem, f = question.problem, question.problem.objective
    if question.of.function == f.gap:
        question = question._replace(of=Observable(f.gap, 0, f.largest_gap, f.lipschitz))
    if question.steps == 0:
        value = rigorous(question.of.checked(problem.start))
        return Estimate.between(value.lower, value.upper, Evidence.STATISTICAL)
    job = _Job(question, paths, Attempt.current().seed if seed is None else seed)
    if ratio is None:
        return job.process.reliably(job.run).mean()
    job.samples, job.budget = 2, _FIRST_BUDGET
    drawn = job.process.reliably(job.run)
    if (first := drawn.mean()).is_within(ratio) or math.inf in (-first.lower, first.upper):
        return first
    budget = min(max(_WAITING_BUDGET, _WAITING_PATHS * question.steps), _LONGEST_WAIT)
    most, factor = min(budget / job.cost, _MOST_WANTED) / job.paths, 2
    while factor < most and not drawn.forecast(factor).is_within(1 + 0.9 * (ratio - 1)):
        factor += -(-factor // 4)
    if (growth := min(factor, most)) < 2:
        return first
    if rival is not None and _width(rival) < _width(drawn.forecast(int(growth))):
        return first
    job.wanted_paths = int(growth * job.paths)
    return job.process.reliably(job.run).mean()


def _width(interval: Estimate) -> Number:
    return interval.upper - interval.lower


class _Job:
    """One question to be sampled. Each method that returns a `Sample` is one way to simulate it."""

    def __init__(self, question: Question, paths: int | None, seed: int) -> None:
        self.question, self.asked_paths, self.seed = question, paths, seed
        self.problem, self.steps = question.problem, question.steps
        self.process, self.shares = Process(self.problem), question.mixture or question.average
        self.is_gap = question.of.function == self.problem.objective.gap
        self.value = question.of.checked
        self.samples = 1
        """The number of samples that share the risk of error."""
        self.budget = math.inf
        """The most that a sample of the usual size may cost."""
        self.wanted_paths = 0
        """If this is not 0, it replaces the usual number of paths."""
        self.paths = self.cost = 0
        """The number of paths in the last sample, and what one of them cost."""

    def run(self) -> Sample:
        """Draw a sample in the quickest way that works for this question."""
        if callable(self.problem.subgradient):
            self._limit_steps()
        if (tables := tables_for(self.question, self.process, self.stepsizes)) is not None:
            return self._in_lanes(tables)
        self._limit_steps()
        is_finite, obstacle = not isinstance(self.process.noise, ContinuousLaw), ""
        if not (self.process.oracle and self.process.oracle.must_see_every_query):
            try:
                return self._counted_or_traced(is_finite)
            except UntraceableError as error:
                # An oracle that cannot be traced says so itself.
                is_known = isinstance(noise := self.problem.noise, TracedOracle) and noise.note
                obstacle = "" if is_known else f"each step was a call of Python, as {error}"
        with suppress(NotFiniteError):
            if is_finite:
                return self._counted(only_if_few=False).noting(obstacle)
        if not isinstance(self.process.noise, TracedOracle):
            return self._singly().noting(obstacle)
        drawing = self.problem.replace(noise=black_box(self.process.noise))
        job = _Job(self.question._replace(problem=drawing), self.asked_paths, self.seed)
        return job.run().noting(obstacle)

    @cached_property
    def stepsizes(self) -> list[Number]:
        """The exact stepsizes: one for each step, or a single one if the step is fixed."""
        count = 1 if self.problem.has_fixed_stepsize else self.steps
        spend(_STEPSIZE * count)
        if not isinstance(self.problem.noise, NAMED_LAWS):
            return [self.problem.stepsize_at(k) for k in range(1, count + 1)]
        # Such a run is simulated in floats, so one end of a narrow interval serves for a step.
        steps = map(self.problem.enclosed_stepsize_at, range(1, count + 1))
        return [step.upper if isinstance(step, Estimate) else step for step in steps]

    @cached_property
    def known(self) -> Known:
        return known_beforehand(self.question, self.stepsizes)

    def _in_lanes(self, tables: Tables) -> Sample:
        problem, noise, mixture = self.problem, self.problem.noise, self.question.mixture
        is_summed_in_numpy = bool(mixture or (self.shares and tables.offsets))
        cost = 1 + _SUMMING * is_summed_in_numpy + _EXACT * bool(mixture and not self.is_gap)
        cost *= max(self.steps - self._steps_at_rest(tables), 1)
        recheck = None
        if isinstance(noise, ContinuousLaw):
            refuse_swallowed_noise(self.question, noise.scale, tables.stepsizes[0])
        elif tables.needs_rechecks and isinstance(noise, Law):
            recheck = Recheck(self.process, noise, tables)
            cost += recheck.mean_work(stream(self.question, self.seed, "pilot"))
        paths, source = self._begin("lanes", cost, 4 if self.is_gap and cost <= 64 else 1)
        spend(paths * cost + (8 * paths + 60_000) * self.steps * is_summed_in_numpy)
        drawn = Sample(self.known, tables.fidelity, choices=self.samples)
        if not is_infinite(lipschitz := self.question.of.lipschitz):
            drawn.slack = min(tables.error * as_float(lipschitz), LARGEST)
        gaps, offsets = gap_in_floats(problem, float(drawn.origin)), tables.offsets or np.asarray

        def scores(states: Floats) -> Floats:
            if self.is_gap:
                return gaps(offsets(states))
            distinct, which = np.unique(states, return_inverse=True)
            values = (self.value(tables.point(state)) - drawn.origin for state in distinct.tolist())
            return np.array([as_float(value) for value in values])[which]

        averaging = None
        if self.shares:
            shares = np.array([float(share) for share in self.shares])
            averaging = Averaging(shares, scores if mixture else tables.offsets)
        repair = recheck.repair if recheck else None
        for batch in batches(tables, paths, source, repair, averaging):
            results = batch.results
            for lane, path in recheck.paths(batch) if recheck else ():
                results[lane] = averaging.of_path(path) if averaging else path[-1]
            if mixture:
                drawn.add(results)
            elif self.is_gap:
                drawn.add(gaps(results if averaging else offsets(results)))
            else:
                states, counts = np.unique(results, return_counts=True)
                drawn.add_exactly(map(self.value, map(tables.point, states.tolist())), counts)
        return drawn

    def _steps_at_rest(self, tables: Tables) -> int:
        """The number of first steps that cost nothing, because they have no noise and leave the
        start where it is."""
        problem, first = self.problem, tables.blocks[0]
        if first.is_random:
            return 0
        (noise,) = problem.noise_at(1, problem.start).values
        return first.steps if problem.step(1, problem.start, noise) == problem.start else 0

    def _counted_or_traced(self, is_finite: bool) -> Sample:
        """Try exact states first, as paths that stay in a few states are cheaper to count than to
        run on arrays."""
        proven = error_on_stable_quadratic(self.question, self.stepsizes)
        try:
            with suppress(TooManyStatesError):
                if is_finite and proven is None:
                    return self._counted(only_if_few=True)
        except NotFiniteError:
            is_finite = False
        return self._traced(is_finite, proven)

    def _traced(self, is_finite: bool, proven: float | None) -> Sample:
        """Run the traced step on arrays. With finite noise its rounding errors are proven. A method
        may be too unstable for that, and its exact states too long, so its floats are then trusted,
        as they are for continuous noise."""
        problem, run = self.problem, TracedRun(self.question, self.process, self.stepsizes)
        stepsizes = np.array(list(map(as_float, self.stepsizes)))
        largest = float(stepsizes.max())
        if is_finite:
            try:
                return self._on_arrays(run, Trust(error=proven))
            except UntraceableError:
                if problem.method is None:
                    raise
        refuse_swallowed_noise(self.question, run.smallest_scale(), stepsizes)
        with suppress(UntraceableError):
            if not (is_finite or isinstance(problem.noise, NAMED_LAWS)):
                return self._on_arrays(run, Trust(tie=assumed_tie(problem, largest)))
        drawn = self._on_arrays(run, Trust(error=assumed_error(problem, self.steps, largest)))
        return drawn.noting(IN_FLOATS) if is_finite else drawn

    def _on_arrays(self, run: TracedRun, trust: Trust) -> Sample:
        arrays, noise = ArraySimulation(run, trust), self.process.noise
        is_called = isinstance(noise, BlackBox) and not noise.is_batched
        # A long program is compiled wherever its cost matters.
        each = _NUMPY if arrays.operations < 64 else 4 + arrays.operations // 32
        cost = self.steps * (each + _PYTHON * is_called + _NUMPY * isinstance(noise, BlackBox))
        factor = 1 if isinstance(noise, Law | ContinuousLaw) else 4
        paths, source = self._begin(f"arrays {trust}", cost, factor)
        spend(paths * cost + _TRANSLATING)
        if not isinstance(noise, BlackBox):
            # A second sample would be large enough to be compiled, which makes its paths cheaper.
            self.cost = self.steps * (2 + arrays.operations // 32)
        # A law's own draws have 62 bits, and a choice among the outcomes of a branch has fewer.
        drawn = self._sample(
            fidelity(self.steps) * fidelity(self.steps, MOST_OUTCOMES, CHOICE_BITS)
        )
        for values, errors in arrays.values(paths, source):
            drawn.add(values - float(drawn.origin), errors)
        return drawn

    def _counted(self, only_if_few: bool) -> Sample:
        """Follow exact states, and count the paths in each. If `only_if_few`, this raises
        `TooManyStatesError` once the paths spread out."""
        paths, source = self._begin(f"counted {only_if_few}", 1 + self.steps // 4, 16)
        may_thin = self.asked_paths is None
        calls = self._calls(
            source, 2 ** (14 + Attempt.current().refinement) if may_thin else math.inf
        )
        ends, counts = zip(*calls.counted(paths, self.steps, only_if_few), strict=True)
        drawn = self._sample(fidelity(self.steps), 1 + MAX_THINNINGS * may_thin)
        drawn.add_exactly(ends if self.question.mixture else map(self.value, ends), counts)
        return drawn.noting(IN_FLOATS) if calls.has_rounded else drawn

    def _singly(self) -> Sample:
        """Follow each path by itself, for noise that can only be drawn."""
        paths, source = self._begin("singly", _EXACT * self.steps)
        spend(paths * self.steps * _EXACT)
        calls, drawn = self._calls(source), self._sample(fidelity(0))
        for first in range(0, paths, _HELD_AT_ONCE):
            ends = calls.singly(count := min(_HELD_AT_ONCE, paths - first), self.steps)
            drawn.add_exactly(ends if self.question.mixture else map(self.value, ends), [1] * count)
        return drawn

    def _calls(self, source: np.random.Generator, allowance: float = math.inf) -> ExactSimulation:
        summand = self.value if self.question.mixture else lambda x: x
        return ExactSimulation(self.process, source, self.shares, summand, allowance)

    def _sample(self, fidelity: Fraction, choices: int = 1) -> Sample:
        return Sample(self.known, fidelity, choices=_ATTEMPTS * choices * self.samples)

    def _begin(self, way: str, cost: int, factor: int = 1) -> tuple[int, np.random.Generator]:
        """Choose the number of paths, and return it with their source of random numbers. One path
        has the given `cost`. If the budget allows, there are `factor` times the usual number."""
        refinement = Attempt.current().refinement
        affordable = max(2**28 // cost * 4**refinement, 512 * 2**refinement)
        usual = min(factor * _PATHS * 8**refinement, affordable, max(self.budget / cost, 512))
        paths = self.asked_paths or self.wanted_paths or int(usual)
        self.paths, self.cost = paths, cost
        if paths * cost > MAX_WORK:
            raise TooLargeError(
                f"horizon: {paths} paths of {self.steps} steps each are too many to sample; "
                f"the limit is {MAX_WORK // cost} paths"
            )
        return paths, stream(self.question, self.seed, paths, way)

    def _limit_steps(self) -> None:
        if self.steps >= MAX_PYTHON_STEPS:
            raise TooLargeError(
                f"horizon: {self.steps + 1} is past the limit of {MAX_PYTHON_STEPS} "
                "for sampling a run that calls Python at every step"
            )
