"""Runs that exploit a failure of Assumption 3, to see whether it breaks (2) as well."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from lastiterate.arithmetic import Number, Rational, sqrt
from lastiterate.checking.result import Result
from lastiterate.engines.sample.confidence import as_float
from lastiterate.errors import NotFiniteError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.bound.growth import allowance
from lastiterate.fuzzing.claims import BoundCheck
from lastiterate.fuzzing.findings import MEAN, VARIANCE, Findings
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.noise.asking import first_answer
from lastiterate.fuzzing.noise.drawing import Site, draws
from lastiterate.fuzzing.noise.measuring import Measurement
from lastiterate.fuzzing.noise.subject import Subject
from lastiterate.fuzzing.queries.placing import errors_set_aside
from lastiterate.model import PiecewiseLinear, Problem, Query
from lastiterate.model.oracles.counterexamples import SILENCE

_HORIZONS = (16, 64, 256, 1024, 4096)
_TRIED = 2
_DRAWS = 512
_OFF_THE_GRID = Rational(15, 16)
"""A factor that moves a slope just below a power of 2. A quantiser has no bias at a power of 2, but
may round the whole of such a slope away."""


def try_aimed_runs(
    job: Job, subject: Subject, found: Findings
) -> tuple[list[Result], list[Measurement]]:
    """Try runs until one breaks (2). Returns their results, and their measurements.

    A run in which the oracle raises an error is left out, as its values may be extreme.
    """
    if job.fixes_objective(subject):
        return [], []
    check = BoundCheck(lambda _: subject, allowance(job), job.variance is None)
    variance, results = job.assumed_variance(found.largest_variance), []
    for run in _aimed_runs(subject, found, variance):
        with errors_set_aside():
            if (result := check.result(run, variance, job.seed)).cases:
                results.append(result)
            if result.witness is not None:
                break
    return results, check.measurements


def _aimed_runs(subject: Subject, found: Findings, variance: Number) -> Iterator[Problem]:
    """The runs in which a bias does most harm, and a run that ends just after each failing
    query."""
    for id in (MEAN, VARIANCE):
        if (fault := found.fault(id)) is None:
            continue
        query = fault.queries[0] if fault.queries else runs.SIMPLEST.query(1, Rational(0))
        if id == MEAN:
            on_the_grid = _drifting(subject, query, variance, Rational(1))
            yield from on_the_grid or _drifting(subject, query, variance, _OFF_THE_GRID)
        horizon = query.horizon if "horizon" in subject.reads else query.k + 1
        if fault.queries and horizon <= _HORIZONS[-1]:
            yield runs.run_through(query._replace(horizon=horizon))


def _first_mean(subject: Subject, run: Problem) -> float:
    """E[W₁] in floats, perhaps from a small sample. It only guides the choice of runs."""
    if subject.first_law is not None and not subject.first_reads:
        return as_float(subject.first_law.mean)
    if (oracle := subject.oracle) is not None:
        with suppress(NotFiniteError):
            return as_float(first_answer(subject.process(run, oracle)).law.mean)
    site = Site.first(subject.noise, run)
    return float(draws(subject.noise, np.random.default_rng(0), _DRAWS, site).mean())


def _drifting(subject: Subject, query: Query, variance: Number, factor: Rational) -> list[Problem]:
    """Runs that a bias slows down so much that they break (2).

    On a slope g, let m = E[G + W]. From a distance of |g|ηn, the error exceeds the first term of
    (2) by about ηn(g²/2 − gm). The second term does not grow with n, so (2) fails once n is large
    enough. Among the slopes that are `factor` times a power of 2, those that need the smallest n
    are chosen.
    """
    sizes = {
        factor * runs.rough_sigma(variance),
        factor * runs.nearest_power_of_two(abs(query.subgradient)),
    }
    slopes = {
        sign * size * Rational(2) ** j for size in sizes for j in range(-4, 6) for sign in (-1, 1)
    }
    sigma, needed = as_float(sqrt(variance)), {}
    for slope in sorted(slopes):
        run = runs.run_through(query._replace(subgradient=slope))
        g = float(slope)
        with errors_set_aside():
            if (gain := g * g / 2 - g * (g + _first_mean(subject, run))) > 0:
                needed[slope] = ((abs(g) + sigma) ** 2 + (g * g + sigma**2) / 2) / gain
    chosen = []
    for slope in sorted(needed, key=needed.__getitem__)[:_TRIED]:
        horizon = next((n for n in _HORIZONS if n > 2 * needed[slope]), math.inf)
        if horizon <= (256 if subject.runs_are_slow else _HORIZONS[-1]):
            minimiser = query.x - slope * query.stepsize * horizon
            f = PiecewiseLinear([runs.simplified(minimiser)], [-abs(slope), abs(slope)])
            chosen.append(Problem(f, SILENCE, query.x, query.stepsize, int(horizon)))
    return chosen
