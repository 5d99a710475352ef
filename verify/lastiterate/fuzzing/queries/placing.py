"""Checking queries that z3 or the awkward values chose, by building a run in which they occur.

A query can refute an assumption only as part of a valid run, which the witness stores.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from lastiterate.arithmetic import Whole
from lastiterate.errors import ImpureError, InputError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.findings import SAME_IN_STATE, SAME_IN_TIME, Findings, Inspection, Probe
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.judging.examining import examine
from lastiterate.fuzzing.noise.subject import Subject
from lastiterate.model import PiecewiseLinear, Problem, Query
from lastiterate.model.memory import numbers_of
from lastiterate.model.problem import MAX_HORIZON

_BREADTH = 16
"""How many positions are kept at each step, when searching for a path to a given memory."""
_LONGEST_PATH = 2**13


def examine_queries(
    job: Job, subject: Subject, queries: Sequence[Query], known: Findings
) -> Findings:
    """Check one query, or two that share their stepsize and horizon.

    `known` is used only to skip work. An error in the oracle is returned in the findings, and not
    raised, so that it cannot hide a refutation.
    """
    if not queries or queries[0].horizon > MAX_HORIZON:
        return Findings()
    with errors_set_aside() as errors:
        run = run_for(job, subject, queries)
        probes = [Probe(query.k, query.x) for query in queries]
        if len(queries) == 1:
            # Also ask at another step and at other states, to test Assumptions 5 and 6.
            k, x = queries[0][:2]
            if known.fault(SAME_IN_TIME) is None and ("k" in subject.reads or subject.is_black_box):
                probes.append(Probe(1 + (k == 1), x))
            if known.fault(SAME_IN_STATE) is None:
                elsewhere = dict.fromkeys((run.objective.nearest_minimiser(x), x / 2))
                probes += [Probe(k, y) for y in elsewhere if y != x]
        found = examine(
            subject, Inspection(run, 0, probes), job.variance, job.seed, not known.samples
        )
        if (
            found.remembers
            and queries[-1].last_noise is not None
            and not job.fixes_objective(subject)
        ):
            for run in _runs_towards(subject, queries):
                found = found.merged(_along_paths(job, subject, run))
        return replace(found, horizon=0)
    return Findings(error=errors[0])


@contextmanager
def errors_set_aside() -> Iterator[list[InputError]]:
    """Catch an error of the oracle at a query that may be extreme, and put it in the yielded list.

    An error that shows the oracle to be impure is still raised.
    """
    errors: list[InputError] = []
    try:
        with np.errstate(all="ignore"):
            yield errors
    except InputError as error:
        for cause in (error, error.__cause__):
            if isinstance(cause, ImpureError):
                raise cause from None
        errors.append(error)


def run_for(job: Job, subject: Subject, queries: Sequence[Query]) -> Problem:
    """A run in which the queries can be asked, on the given objective if there is one."""
    if job.run is not None:
        return job.run
    if (own := runs.run_on_own_objective(subject.noise)) is not None:
        return own.replace(stepsize=queries[0].stepsize, horizon=queries[0].horizon)
    return runs.run_through(*queries)


def _runs_towards(subject: Subject, queries: Sequence[Query]) -> Iterator[Problem]:
    """Runs in which a path may reach a query's state with that query's memory.

    For each query, one run stays at its state. If the two states differ, another starts there and
    moves freely.
    """
    for query in queries:
        if "horizon" not in subject.reads:
            # A whole number in an oracle's state often counts the steps.
            counts = (
                int(n) for n in numbers_of(getattr(query, "state", None)) if isinstance(n, Whole)
            )
            query = query._replace(horizon=max(query.k, 4, *counts) + 4)
        if query.horizon <= _LONGEST_PATH:
            yield runs.held_at(query, vary_subgradient="last_subgradient" in subject.reads)
            if queries[0].x != queries[-1].x:
                flat = runs.run_through(query).replace(objective=PiecewiseLinear([], [0]))
                yield runs.run_through(query) if "subgradient" in subject.reads else flat


def _along_paths(job: Job, subject: Subject, run: Problem) -> Findings:
    """Survey one of those runs."""
    breadth = _BREADTH * min(run.horizon, 64)
    found = examine(subject, Inspection(run, breadth), job.variance, job.seed, may_sample=False)
    if callable(run.subgradient):
        # This run changes the subgradient from step to step, so a changing law is no fault.
        faults = {id: fault for id, fault in found.faults.items() if id != SAME_IN_TIME}
        return replace(found, faults=faults, faults_unless_memory={})
    return found
