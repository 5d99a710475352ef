"""Asking at queries that were chosen for their own sake, by z3 or as awkward values. A query counts
only as part of a run, so one is built round it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from lastiterate.arithmetic import Whole
from lastiterate.errors import ImpureError, InputError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.examining import examine
from lastiterate.fuzzing.findings import SAME_IN_STATE, SAME_IN_TIME, Findings, Inspection, Probe
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.subject import Subject
from lastiterate.model import PiecewiseLinear, Problem, Query
from lastiterate.model.memory import numbers_of
from lastiterate.model.problem import MAX_HORIZON

_BREADTH = 16
"""The positions at each step, in the search for a path to a memory."""
_LONGEST_PATH = 2**13


def examine_queries(
    job: Job, subject: Subject, queries: Sequence[Query], known: Findings
) -> Findings:
    """The one or two `queries` share their stepsize and horizon. What is already `known` saves
    work. An error is kept in the findings, and not raised, so that it cannot cost a refutation."""
    if not queries or queries[0].horizon > MAX_HORIZON:
        return Findings()
    errors: list[InputError] = []
    with unless_it_raises(errors):
        run = run_for(job, subject, queries)
        probes = [Probe(query.k, query.x) for query in queries]
        if len(queries) == 1:
            # These show whether its law is special to its step, or to its state.
            k, x = queries[0][:2]
            if known.fault(SAME_IN_TIME) is None and ("k" in subject.reads or subject.is_drawn):
                probes.append(Probe(1 + (k == 1), x))
            if known.fault(SAME_IN_STATE) is None:
                elsewhere = dict.fromkeys((run.objective.nearest_minimiser(x), x / 2))
                probes += [Probe(k, y) for y in elsewhere if y != x]
        found = examine(
            subject, Inspection(run, 0, probes), job.variance, job.seed, not known.samples
        )
        if found.remembers and queries[-1].last_noise is not None and not is_tied(job, subject):
            for run in _runs_towards(subject, queries):
                found = found.merged(_along_paths(job, subject, run))
        return replace(found, horizon=0)
    return Findings(error=errors[0])


@contextmanager
def unless_it_raises(errors: list[InputError]) -> Iterator[None]:
    """For asking at values that may be extreme. An error there is added to the `errors`, unless it
    shows that the oracle is impure."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError as error:
        for cause in (error, error.__cause__):
            if isinstance(cause, ImpureError):
                raise cause from None
        errors.append(error)


def is_tied(job: Job, subject: Subject) -> bool:
    """Whether the objective is given, so that a state fixes its subgradient."""
    return job.problem is not None or runs.own_objective(subject.noise) is not None


def run_for(job: Job, subject: Subject, queries: Sequence[Query]) -> Problem:
    if job.problem is not None:
        return job.problem
    if (own := runs.own_objective(subject.noise)) is not None:
        return own.replace(stepsize=queries[0].stepsize, horizon=queries[0].horizon)
    return runs.through(*queries)


def _runs_towards(subject: Subject, queries: Sequence[Query]) -> Iterator[Problem]:
    """Runs in which a path may lead to the queries' memory at their state. The first stays at that
    state. To compare two states, others start from each."""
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
                flat = runs.through(query).replace(objective=PiecewiseLinear([], [0]))
                yield runs.through(query) if "subgradient" in subject.reads else flat


def _along_paths(job: Job, subject: Subject, run: Problem) -> Findings:
    breadth = _BREADTH * min(run.horizon, 64)
    found = examine(subject, Inspection(run, breadth), job.variance, job.seed, may_sample=False)
    if callable(run.subgradient):
        # It is this run's subgradient that changes with the step, and not the oracle.
        faults = {id: fault for id, fault in found.faults.items() if id != SAME_IN_TIME}
        return replace(found, faults=faults, faults_unless_memory={})
    return found
