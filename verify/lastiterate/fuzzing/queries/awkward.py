"""Queries with awkward values, which find what z3 cannot when an oracle is not fully traced.

The values are numbers that floats cannot hold exactly, from 10⁻¹² to 10¹², and numbers on either
side of each constant in the oracle's code.
"""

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
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.findings import (
    MEAN,
    NO_MEMORY,
    SAME_IN_TIME,
    VARIANCE,
    Findings,
    ranges_of,
)
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.judging.sampled import SCREENING_DRAWS
from lastiterate.fuzzing.noise.drawing import Site, draws
from lastiterate.fuzzing.noise.subject import FIXED_IN_A_RUN, Subject
from lastiterate.fuzzing.queries.placing import errors_set_aside, examine_queries, run_for
from lastiterate.model import Query, Vector
from lastiterate.model.fingerprint import numbers_held_by
from lastiterate.model.space.vector import Point

_MANTISSAS = (Rational(137, 100), Rational(61, 10))
_LARGEST_EXPONENT = 12
_LARGEST_COUNT = 10**6
"""The largest step or horizon that is asked, since an oracle may loop up to it."""
_LARGEST_STEP = 2 * 10**4
"""The largest step that is asked unless a constant suggests more. By then an exact decay such as
0.9 ** k has very long digits."""
_MOST_CONSTANTS = 24
_WORK = 2000
"""How many outcomes of a sampler are followed in one unit of effort."""
_COMBINATIONS = 200
_NEAR = Rational(1, 10**6)


def examine_awkward_values(job: Job, subject: Subject, found: Findings) -> Findings:
    """Add the findings at awkward values to those `found` so far.

    Each query is put to the real function, so these also test the traced branches that a proof
    rests on.
    """
    # Samples are costly, so a black box is tried only in its least and its greatest dimension.
    ends = dict.fromkeys((subject.dimensions[0], subject.dimensions[-1]))
    for dimension in ends if subject.is_black_box else subject.dimensions:
        usual = runs.usual_query(dimension)
        if job.run is not None:
            usual = job.run.query(1, job.run.start)
        queries: Iterable[Query] = _awkward_queries(job, subject, usual)
        if subject.is_black_box:
            queries = _suspects(job, subject, queries, found)
        else:
            first = examine_queries(job, subject, [usual], found)
            queries = _affordable(job, subject, list(queries), first.most_atoms)
            found = found.merged(first)
        for query in queries:
            if not (job.prove or subject.is_black_box or _at_risk(subject.reads, found)):
                break
            more = examine_queries(job, subject, [query], found)
            if not subject.is_black_box and _is_extreme(query):
                # A sampler's floats may overflow here. That casts no doubt on its exact formula.
                more = replace(more, doubts={})
            found = found.merged(more)
    return found


def _affordable(job: Job, subject: Subject, queries: list[Query], atoms: int) -> list[Query]:
    """All the queries, or an evenly spread selection if laws with so many `atoms` cost too much."""
    work = _WORK * min(job.effort, 64) * (1 if subject.is_sampler else 16)
    count = work // (max(atoms, 1) * len(subject.dimensions))
    if count >= len(queries):
        return queries
    return [queries[(2 * place + 1) * len(queries) // (2 * count)] for place in range(count)]


def _fields(job: Job, subject: Subject) -> set[str]:
    """The fields of a query that are worth varying, and that the job leaves free."""
    is_opaque = subject.oracle is None or job.prove
    fields = set(Query._fields if is_opaque else subject.reads)
    if "objective" in fields or (job.fixes_objective(subject) and "subgradient" in fields):
        fields |= {"x", "subgradient"}
    fields -= {"subgradient"} if job.fixes_objective(subject) else set()
    return fields - FIXED_IN_A_RUN if job.run is not None else fields


def _at_risk(reads: frozenset[str], found: Findings) -> bool:
    """Whether a further query could refute an assumption that is still open."""
    left = set(found.unrefuted) - set(found.theorems) - {NO_MEMORY}
    left -= {SAME_IN_TIME} if reads and "k" not in reads else set()
    return bool(left)


def _is_extreme(query: Query) -> bool:
    return any(low < 1e-6 or high > 1e6 for low, high in ranges_of([query]).values())


def _suspects(
    job: Job, subject: Subject, queries: Iterable[Query], found: Findings
) -> Iterator[Query]:
    """The queries at which a black box is worth a large sample.

    They are the first at which a small sample has a clearly wrong mean, and the first at which it
    has a clearly excessive variance.
    """
    if job.variance is None:
        return
    wanted, sigma = {MEAN, VARIANCE}.intersection(found.unrefuted), as_float(sqrt(job.variance))
    for query in (query for query in queries if wanted and query.k == 1):
        with errors_set_aside() as errors:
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
    """Variations of the `usual` query, with the sizes nearest to 1 first.

    First one field at a time takes each size. Then several fields at once take random sizes, mostly
    near the oracle's constants.
    """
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
    """The magnitudes of the numbers in the oracle's code, their close neighbours and midpoints."""
    sizes: set[Fraction] = set()
    for number in numbers_held_by(oracle):
        if number and 1e-30 < abs(as_float(number)) < 1e30 and len(sizes) < _MOST_CONSTANTS:
            is_float = isinstance(number, float)
            ratio = (is_float and ratio_if_typed(number)) or number.as_integer_ratio()
            sizes.add(abs(Rational(*ratio)))
    beside = {size * (1 + side * _NEAR) for size in sizes for side in (-1, 1)}
    return sorted({*sizes, *beside, *((a + b) / 2 for a, b in pairwise(sorted(sizes)))})


def _values(name: str, size: Fraction, like: Point, random: Random) -> list[Any]:
    """The values of about this size that the field `name` can take, for points `like` this one."""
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
    """The query with these fields changed, and a horizon that is still past its step."""
    changed = query._replace(**changes)
    return changed._replace(horizon=max(changed.horizon, changed.k + 1))
