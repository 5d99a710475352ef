"""Runs that are aimed at a failed assumption, in the hope that they break (2) as well."""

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
from lastiterate.fuzzing.answers import Position, ask
from lastiterate.fuzzing.claims import bound_claim, bound_result
from lastiterate.fuzzing.drawing import Site, draws
from lastiterate.fuzzing.findings import MEAN, VARIANCE, Findings
from lastiterate.fuzzing.growth import allowance
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.measuring import Measurement
from lastiterate.fuzzing.placing import is_tied, unless_it_raises
from lastiterate.fuzzing.subject import Subject
from lastiterate.model import PiecewiseLinear, Problem, Query

_HORIZONS = (16, 64, 256, 1024, 4096)
_TRIED = 2
_DRAWS = 512
_OFF_THE_GRID = Rational(15, 16)
"""A quantiser has no bias at a power of 2, and may lose the whole of a slope just below one."""


def try_aimed_runs(
    job: Job, subject: Subject, found: Findings
) -> tuple[list[Result], list[Measurement]]:
    """The result of each run until one breaks (2), and what was measured. A run in which the oracle
    raises is left out, as its values may be extreme."""
    measured: dict[Problem, Measurement] = {}
    bound = bound_claim(lambda _: subject, measured, allowance(job), job.variance is None)
    variance, results = job.assumed_variance(found.largest), []
    for run in _aimed_runs(subject, found, variance) if not is_tied(job, subject) else ():
        with unless_it_raises([]):
            result = bound_result(bound, run, variance, job.seed)
            results += [result] * bool(result.cases)
            if result.witness is not None:
                break
    return results, list(measured.values())


def _aimed_runs(subject: Subject, found: Findings, variance: Number) -> Iterator[Problem]:
    """For each query at which Assumption 3 fails: a run that ends just after it, and for a bias,
    the runs in which that does most harm."""
    for id in (MEAN, VARIANCE):
        if (fault := found.fault(id)) is None:
            continue
        query = fault.queries[0] if fault.queries else runs.SIMPLEST.query(1, Rational(0))
        if id == MEAN:
            on_the_grid = _drifting(subject, query, variance, Rational(1))
            yield from on_the_grid or _drifting(subject, query, variance, _OFF_THE_GRID)
        horizon = query.horizon if "horizon" in subject.reads else query.k + 1
        if fault.queries and horizon <= _HORIZONS[-1]:
            yield runs.through(query._replace(horizon=horizon))


def _first_mean(subject: Subject, run: Problem) -> float:
    """About E[W₁]. It only steers the choice of runs."""
    if subject.first_answer is not None and not subject.first_answer[1]:
        return as_float(subject.first_answer[0].mean)
    if (oracle := subject.oracle) is not None:
        with suppress(NotFiniteError):
            process = subject.process(run, oracle)
            first = Position(1, process.initial)
            return as_float(process.reliably(lambda: ask(process, first)).law.mean)
    site = Site.first(subject.noise, run)
    return float(draws(subject.noise, np.random.default_rng(0), _DRAWS, site).mean())


def _drifting(subject: Subject, query: Query, variance: Number, factor: Rational) -> list[Problem]:
    """On a slope g, let a step have the mean m = E[G + W]. From a distance of |g|ηn, the error
    passes the first term of (2) by about ηn(g²/2 − gm). So (2) fails once that passes its second
    term, which does not grow with n. Of the slopes that are `factor` times a power of 2, those
    that need the fewest steps are chosen."""
    sizes = {factor * runs.scale_of(variance), factor * runs.simple_size(abs(query.subgradient))}
    slopes = {
        sign * size * Rational(2) ** j for size in sizes for j in range(-4, 6) for sign in (-1, 1)
    }
    sigma, needed = as_float(sqrt(variance)), {}
    for slope in sorted(slopes):
        run = runs.through(query._replace(subgradient=slope))
        g = float(slope)
        with unless_it_raises([]):
            if (gain := g * g / 2 - g * (g + _first_mean(subject, run))) > 0:
                needed[slope] = ((abs(g) + sigma) ** 2 + (g * g + sigma**2) / 2) / gain
    chosen = []
    for slope in sorted(needed, key=needed.__getitem__)[:_TRIED]:
        horizon = next((n for n in _HORIZONS if n > 2 * needed[slope]), math.inf)
        if horizon <= (256 if subject.is_slow else _HORIZONS[-1]):
            minimiser = query.x - slope * query.stepsize * horizon
            f = PiecewiseLinear([runs.nearby(minimiser)], [-abs(slope), abs(slope)])
            chosen.append(Problem(f, runs.silence(query.x), query.x, query.stepsize, int(horizon)))
    return chosen
