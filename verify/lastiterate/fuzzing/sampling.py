"""Judging noise whose law is not on view: a sampler, or a recording.

A sample can refute. It can never show that a mean is exactly 0, that no rare value spoils the
variance, or that two laws are equal, so those stay in doubt.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from lastiterate.arithmetic import Attempt, Estimate, Evidence, Number, Rational, brief
from lastiterate.checking.comparison import Comparison, at_most, equal
from lastiterate.engines.sample.confidence import Floats, Known, Sample, mean_bounds
from lastiterate.errors import InputError
from lastiterate.fuzzing.findings import (
    MEAN,
    NO_MEMORY,
    NOT_IID,
    SAME_IN_STATE,
    SAME_IN_TIME,
    SYMMETRIES,
    VARIANCE,
    Fault,
    Findings,
    place,
)
from lastiterate.fuzzing.recording import Recording
from lastiterate.model import Problem, Query
from lastiterate.model.noise.continuous import BlackBox
from lastiterate.model.noise.oracle import MEMORY

_DRAWS = 2**17
_SCREENING_DRAWS = 128
_PATHS, _STEPS, _CORNERS = 4, 24, 4


def judge_recording(recording: Recording, run: Problem, variance: Number | None) -> Findings:
    """Under Assumption 3 the bets on the moments are fair whether or not the values are i.i.d."""
    values = recording.floats
    found = _judge_variance(run, values, variance).merged(
        _judge_mean(run, values, variance, "E[W]")
    )
    if len(values) > 1 and MEAN not in found.faults:
        following = values[1:] * np.sign(values[:-1])
        found = found.merged(_judge_mean(run, following, variance, "E[W_k·sign(W_{k−1})]"))
    doubt = "a recording does not say in which states it was made"
    half, first, second = len(values) // 2, values[:-1:2], values[1::2]
    splits = {
        "its two halves differ": (values[:half], values[half:]),
        "a value depends on the sign of the one before": (second[first > 0], second[first <= 0]),
    }
    for sign_of_trouble, (these, those) in splits.items():
        if these.size and those.size and _distance(these, those).lower > 0:
            doubt = f"{NOT_IID}, as {sign_of_trouble}: so one of Assumptions 4, "
            doubt += "5 and 6 fails, but it cannot show which"
    return found.merged(Findings(doubts=dict.fromkeys(SYMMETRIES, doubt), queries=len(values)))


def judge_sampler(box: BlackBox, run: Problem, variance: Number | None, seed: int) -> Findings:
    """Small samples on common random numbers pick the suspects, and fresh large ones judge them."""
    streams = np.random.SeedSequence(abs(seed))
    common, fresh = streams.spawn(1)[0], np.random.default_rng(streams)
    occurs: dict[Any, bool] = _queries(box, run, fresh) if box.takes_query else {None: True}
    queries = list(occurs)

    def glance(query: Query | None) -> Floats:
        return np.sort(_draws(box, np.random.default_rng(common), _SCREENING_DRAWS, query))

    glances = {query: glance(query) for query in queries}
    # Where memory matters, the moments count only under a memory that leads to that state.
    real = queries
    if box.takes_query and _differing(glances, _step_and_state):
        real = [query for query in queries if occurs[query]]
    count = _DRAWS * (8 if box.is_batched else 1)
    widest = max(real, key=lambda query: np.square(glances[query]).sum())
    values = _draws(box, fresh, count, widest)
    found = _judge_variance(run, values, variance, widest)
    if (most_biased := max(real, key=lambda query: abs(glances[query].sum()))) != widest:
        values = _draws(box, fresh, count, most_biased)
    found = found.merged(_judge_mean(run, values, variance, "E[W]", most_biased))
    if box.takes_query:
        symmetries = _judge_symmetries(run, glances, lambda q: _draws(box, fresh, count // 4, q))
    else:
        # It is handed nothing but the generator, and has just been seen to keep no state.
        symmetries = Findings(Counter(SYMMETRIES))
    return replace(found.merged(symmetries), queries=len(queries), horizon=run.horizon)


def _draws(box: BlackBox, generator: Any, count: int, query: Query | None) -> Floats:
    values: Floats = box.sample(generator, count, query)
    if values.ndim != 1:
        raise InputError(f"the sampler returned {values[0].tolist()}, not one number")
    if np.abs(values).max() >= 1e100:
        raise InputError(f"the sampler returned {np.abs(values).max():g}, past the limit of 1e100")
    return values


def _queries(box: BlackBox, run: Problem, generator: Any) -> dict[Query, bool]:
    """At the first, the last and some other steps: the states of a few paths, and some corners,
    each under the memories of those paths. With each, whether a path met it."""
    n, stepsize, corners = run.horizon, float(run.fixed_stepsize), run.piecewise_linear.corners
    spaced = np.geomspace(1, n - 1, _STEPS // 2).round().astype(int).tolist()
    chosen = {*spaced, *(n - k for k in spaced)}
    paths: list[tuple[Number, Any, Any]] = [(run.start, None, None)] * _PATHS
    queries: dict[Query, bool] = {}

    def query(k: int, x: Number, noise: Any, last: Any) -> Query:
        return Query(
            k, float(x), float(run.subgradient_at(k, x)), stepsize, n, noise, last, run.objective
        )

    for k in range(1, n):
        if k in chosen:
            states = [x for x, *_ in paths] + list(corners[:: len(corners) // _CORNERS + 1])
            queries |= {query(k, x, *path[1:]): False for x in states for path in paths}
            queries |= {query(k, *path): True for path in paths}
        for i, path in enumerate(paths):
            w = float(_draws(box, generator, 1, asked := query(k, *path))[0])
            rounded = Rational(float(run.step(k, path[0], Rational(w))))
            paths[i] = run.objective.domain.project(rounded), w, asked.subgradient
    return queries


def _fault(comparison: Comparison, run: Problem, *queries: Query | None) -> Fault:
    return Fault(comparison, run, tuple(filter(None, queries)), evidence=Evidence.STATISTICAL)


def _judge_variance(
    run: Problem, values: Floats, variance: Number | None, query: Query | None = None
) -> Findings:
    moment = mean_bounds(np.square(values), lower=0)
    at = f" at {place(query, MEMORY)}" if query else ""
    faults = {}
    if variance is not None and moment.lower > variance:
        faults[VARIANCE] = _fault(at_most(moment, variance, f"E[W²]{at}, against σ²"), run, query)
    doubt = (
        f"{len(values):,} values{at} have mean square {np.square(values).mean():.4g}, but no "
        "sample rules out a rare large one"
    )
    return Findings(
        faults=faults,
        doubts={VARIANCE: doubt},
        largest=max(Rational(0), moment.lower),
        evidence=Evidence.STATISTICAL,
    )


def _judge_mean(
    run: Problem, values: Floats, variance: Number | None, name: str, query: Query | None = None
) -> Findings:
    """One rare value could balance any sample, so a mean is bounded only given E[W²] ≤ σ². Where
    the sample belies σ, the mean must also stand clear of 0 under a limit that fits it."""
    ample = Rational(4 * float(np.square(values).mean()))
    limit = ample if variance is None or 8 * variance < ample else variance
    limits = {limit, limit if variance is None else variance}
    means = [mean for each in limits if (mean := _mean_given(values, each)) is not None]
    lower = min((mean.lower for mean in means), default=-math.inf)
    upper = max((mean.upper for mean in means), default=math.inf)
    at = f" at {place(query, MEMORY)}" if query else ""
    proviso = f"if E[W²] ≤ {brief(limit) if limit == variance else f'{float(limit):.4g}'}"
    faults = {}
    if variance is not None and not lower <= 0 <= upper:
        mean = Estimate.between(lower, upper, Evidence.STATISTICAL)
        faults[MEAN] = _fault(equal(mean, 0, f"{name}{at}, {proviso}"), run, query)
    advice = "give σ to have that judged" if variance is None else "no sample shows that it is 0"
    doubt = f"{name}{at} is in [{float(lower):.3g}, {float(upper):.3g}] {proviso}; {advice}"
    return Findings(faults=faults, doubts={MEAN: doubt})


def _mean_given(values: Floats, second_moment: Number) -> Estimate | None:
    """None where the two ends cross, as they can if E[W²] exceeds `second_moment`."""
    sample = Sample(Known(spread=second_moment))
    sample.add(values)
    try:
        return sample.mean()
    except ArithmeticError:
        return None


def _memory(query: Query) -> Hashable:
    return query.last_noise, query.last_subgradient


def _step_and_state(query: Query) -> Hashable:
    return query.k, query.x


def _differing(
    glances: dict[Query, Floats], held: Callable[[Query], Hashable]
) -> list[tuple[Query, Query]]:
    """Pairs of queries that agree in what is `held`, and not in their small samples."""
    firsts: dict[Hashable, Query] = {}
    every = ((firsts.setdefault(held(query), query), query) for query in glances)
    return [(a, b) for a, b in every if (glances[a] != glances[b]).any()]


def _judge_symmetries(
    run: Problem, glances: dict[Query, Floats], draw: Callable[[Query], Floats]
) -> Findings:
    suspects = {NO_MEMORY: _differing(glances, _step_and_state)}
    remembers = bool(suspects[NO_MEMORY])
    suspects[SAME_IN_TIME] = _differing(glances, lambda q: (q.x, _memory(q) if remembers else None))
    suspects[SAME_IN_STATE] = _differing(glances, lambda q: (q.k, _memory(q)))
    faults = {}
    for assumption, candidates in suspects.items():
        if candidates:
            a, b = max(candidates, key=lambda pair: _gap(glances[pair[0]], glances[pair[1]]))
            if (distance := _distance(draw(a), draw(b))).lower > 0:
                here, there = (place(query, MEMORY if remembers else ()) for query in (a, b))
                label = f"the largest gap between the distribution functions at {here} and {there}"
                faults[assumption] = _fault(at_most(distance, 0, label), run, a, b)
    doubts = dict.fromkeys(SYMMETRIES, "no sample shows that two laws are equal")
    return Findings(faults=faults, doubts=doubts)


def _gap(these: Floats, those: Floats) -> float:
    """Between the distribution functions of two sorted samples."""
    points = np.concatenate([these, those])
    first, second = (np.searchsorted(s, points, "right") / len(s) for s in (these, those))
    return float(np.abs(first - second).max())


def _distance(these: Floats, those: Floats) -> Estimate:
    """Kolmogorov's distance between two laws, by the Dvoretzky–Kiefer–Wolfowitz inequality with
    Massart's constant. The last term is far more than the floats can be off by."""
    surprise = math.log(4 / Attempt.current().spend_sample())
    slack = sum(math.sqrt(surprise / (2 * len(sample))) for sample in (these, those)) + 1e-9
    gap = _gap(np.sort(these), np.sort(those))
    return Estimate.between(max(0, gap - slack), min(1, gap + slack), Evidence.STATISTICAL)
