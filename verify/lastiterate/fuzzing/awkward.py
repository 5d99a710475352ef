"""Queries at awkward values, for an oracle that z3 cannot read in full: numbers that are not
dyadic, from 10⁻¹² to 10¹², and either side of each constant that the oracle holds."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from random import Random
from typing import Any

import numpy as np

from lastiterate.arithmetic import Number, Rational, sqrt
from lastiterate.arithmetic.floats import ratio_if_typed
from lastiterate.engines.sample.confidence import as_float
from lastiterate.errors import InputError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.drawing import Site, draws
from lastiterate.fuzzing.findings import (
    MEAN,
    NO_MEMORY,
    SAME_IN_TIME,
    VARIANCE,
    Findings,
    ranges_of,
)
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.placing import examine_queries, is_tied, run_for, unless_it_raises
from lastiterate.fuzzing.sampling import SCREENING_DRAWS
from lastiterate.fuzzing.subject import FIXED_IN_A_RUN, Subject
from lastiterate.model import Query, Vector
from lastiterate.model.fingerprint import numbers_held_by
from lastiterate.model.space.vector import Point

_MANTISSAS = (Rational(137, 100), Rational(61, 10))
_LARGEST_EXPONENT = 12
_LARGEST_COUNT = 10**6
"""Of a step or a horizon, which an oracle may loop up to."""
_LARGEST_STEP = 2 * 10**4
"""Of one that no constant suggests. A decay such as 0.9 ** k has long digits by then."""
_MOST_CONSTANTS = 24
_WORK = 2000
"""The outcomes of a sampler that are followed, in one unit of effort. A law's atoms cost less."""
_COMBINATIONS = 200
_NEAR = Rational(1, 10**6)


def examine_awkward_values(job: Job, subject: Subject, found: Findings) -> Findings:
    """What is `found` so far, with what those values show. Each is put to the real function, so
    they also test the branches that a proof rests on."""
    # A sample is dear, so only the least and the greatest dimension get one.
    ends = dict.fromkeys((subject.dimensions[0], subject.dimensions[-1]))
    for dimension in ends if subject.is_drawn else subject.dimensions:
        usual = runs.usual_query(dimension)
        if job.problem is not None:
            usual = job.problem.query(1, job.problem.start)
        queries: Iterable[Query] = _awkward_queries(job, subject, usual)
        if subject.is_drawn:
            queries = _suspects(job, subject, queries, found)
        else:
            first = examine_queries(job, subject, [usual], found)
            queries = _affordable(job, subject, list(queries), first.atoms)
            found = found.merged(first)
        for query in queries:
            if not (job.prove or subject.is_drawn or _at_risk(subject.reads, found)):
                break
            more = examine_queries(job, subject, [query], found)
            if not subject.is_drawn and _is_extreme(query):
                # A sampler's floats may overflow there, which leaves its formula in no doubt.
                more = replace(more, doubts={})
            found = found.merged(more)
    return found


def _affordable(job: Job, subject: Subject, queries: list[Query], atoms: int) -> list[Query]:
    """All of them, or as many as the effort allows for laws of this size, evenly spread."""
    work = _WORK * min(job.effort, 64) * (1 if subject.is_sampler else 16)
    count = work // (max(atoms, 1) * len(subject.dimensions))
    if count >= len(queries):
        return queries
    return [queries[(2 * place + 1) * len(queries) // (2 * count)] for place in range(count)]


def _fields(job: Job, subject: Subject) -> set[str]:
    """Those that are worth varying, and that the job leaves free."""
    is_opaque = subject.oracle is None or job.prove
    fields = set(Query._fields if is_opaque else subject.reads)
    if "objective" in fields or (is_tied(job, subject) and "subgradient" in fields):
        fields |= {"x", "subgradient"}
    fields -= {"subgradient"} if is_tied(job, subject) else set()
    return fields - FIXED_IN_A_RUN if job.problem is not None else fields


def _at_risk(reads: frozenset[str], found: Findings) -> bool:
    """Whether a further value could refute anything."""
    left = set(found.unrefuted) - set(found.theorems) - {NO_MEMORY}
    left -= {SAME_IN_TIME} if reads and "k" not in reads else set()
    return bool(left)


def _is_extreme(query: Query) -> bool:
    return any(low < 1e-6 or high > 1e6 for low, high in ranges_of([query]).values())


def _suspects(
    job: Job, subject: Subject, queries: Iterable[Query], found: Findings
) -> Iterator[Query]:
    """For noise that can only be drawn: the first query at which a small sample plainly breaks each
    moment. Only those are worth a large one."""
    if job.variance is None:
        return
    wanted, sigma = {MEAN, VARIANCE}.intersection(found.unrefuted), as_float(sqrt(job.variance))
    for query in (query for query in queries if wanted and query.k == 1):
        errors: list[InputError] = []
        with unless_it_raises(errors):
            run = run_for(job, subject, [query])
            if query.x not in run.objective.domain:
                continue
            site = Site.first(subject.noise, run)._replace(query=run.query(1, query.x))
            values = draws(subject.noise, np.random.default_rng(0), SCREENING_DRAWS, site)
        if errors:
            yield query
            return
        values = values.reshape(len(values), -1)
        is_biased = (np.abs(values.mean(axis=0)) > np.maximum(values.std(axis=0), sigma) / 2).any()
        is_wide = np.square(values).sum(axis=1).mean() > 2 * sigma**2
        if shown := wanted & {id for id, seen in ((MEAN, is_biased), (VARIANCE, is_wide)) if seen}:
            wanted -= shown
            yield query


def _awkward_queries(job: Job, subject: Subject, usual: Query) -> Iterator[Query]:
    """Each field of the `usual` query takes each value in turn, the modest ones first.
    Then several fields take values near the oracle's constants at once."""
    constants, fields, random = _constants(subject.noise), _fields(job, subject), Random(job.seed)
    names = [name for name in Query._fields[:5] if name in fields]
    for size in sorted({*_sizes(), *constants}, key=lambda size: abs(math.log(size))):
        for name in names:
            if name == "k" and size > _LARGEST_STEP and size not in constants:
                continue
            for value in _values(name, size, usual.x, random):
                yield _with(usual, **{name: value})
    modest = [size for size in _sizes() if size <= _LARGEST_STEP]
    for _ in range(_COMBINATIONS if len(names) > 1 else 0):
        sizes = constants if constants and random.random() < 0.8 else modest
        choices = {name: _values(name, random.choice(sizes), usual.x, random) for name in names}
        yield _with(usual, **{name: random.choice(row) for name, row in choices.items() if row})


def _sizes() -> Iterator[Fraction]:
    for exponent in range(-_LARGEST_EXPONENT, _LARGEST_EXPONENT):
        yield from (mantissa * Rational(10) ** exponent for mantissa in _MANTISSAS)
    yield from (Rational(10) ** _LARGEST_EXPONENT, Rational(10) ** -_LARGEST_EXPONENT)


def _constants(oracle: Any) -> list[Fraction]:
    """Their sizes, the numbers just beside those, and one between each two."""
    sizes: set[Fraction] = set()
    for number in numbers_held_by(oracle):
        if number and 1e-30 < abs(as_float(number)) < 1e30 and len(sizes) < _MOST_CONSTANTS:
            is_float = isinstance(number, float)
            ratio = (is_float and ratio_if_typed(number)) or number.as_integer_ratio()
            sizes.add(abs(Rational(*ratio)))
    beside = {size * (1 + side * _NEAR) for size in sizes for side in (-1, 1)}
    return sorted({*sizes, *beside, *((a + b) / 2 for a, b in pairwise(sorted(sizes)))})


def _values(name: str, size: Fraction, like: Point, random: Random) -> list[Any]:
    if name == "stepsize":
        return [size]
    if name in ("k", "horizon"):
        counts = {math.floor(size), math.ceil(size)}
        return [count for count in sorted(counts) if 2 <= count <= _LARGEST_COUNT]
    if not isinstance(like, Vector):
        return [size, -size]
    first: list[Number] = [size, *[0] * (len(like) - 1)]
    mixed: list[Number] = [size * Rational(random.randint(-20, 20), 10) for _ in like]
    return [Vector(first), Vector([-size] * len(like)), Vector(mixed)]


def _with(query: Query, **changes: Any) -> Query:
    changed = query._replace(**changes)
    return changed._replace(horizon=max(changed.horizon, changed.k + 1))
