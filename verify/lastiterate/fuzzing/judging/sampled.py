"""Judging a black box, which can only be drawn from.

A small screening sample is drawn at each of many sites, always from the same random numbers. So two
screening samples differ only if the noise treats the two sites differently. The most suspicious
sites are then judged on large, fresh samples, which the choice of site cannot bias.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lastiterate.arithmetic import Evidence, Number
from lastiterate.checking.comparison import Comparison, at_most
from lastiterate.engines.sample.confidence import Floats
from lastiterate.errors import InputError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.findings import (
    IID_ASSUMPTIONS,
    NO_MEMORY,
    SAME_IN_STATE,
    SAME_IN_TIME,
    Fault,
    Findings,
    Inspection,
    Probe,
    describe_query,
    noise_name,
    ranges_of,
)
from lastiterate.fuzzing.judging.inference import distance, gap_between, judge_mean, judge_variance
from lastiterate.fuzzing.noise.drawing import Site, draws, one_outcome
from lastiterate.model import Problem
from lastiterate.model.memory import Memory
from lastiterate.model.noise.laws.continuous import BlackBox
from lastiterate.model.noise.oracle import MEMORY
from lastiterate.model.space.vector import coordinates_of, shaped_like

SCREENING_DRAWS = 128
_DRAWS = 2**17
_PATHS, _STEPS, _CORNERS = 4, 24, 4


def judge_sampler(noise: Any, where: Inspection, variance: Number | None, seed: int) -> Findings:
    """Try to refute each assumption from samples, at the sites that `where` describes."""
    run, streams = where.run, np.random.SeedSequence(abs(seed))
    common, fresh = streams.spawn(1)[0], np.random.default_rng(streams)
    is_box = isinstance(noise, BlackBox)
    takes_query = not is_box or noise.takes_query
    count = _DRAWS * (8 if is_box and noise.is_batched else 1)

    def sample(site: Site, size: int, generator: Any = fresh) -> Floats:
        """Draws at the site, with one column for each coordinate."""
        values = draws(noise, generator, size, site)
        if values.size != size * len(coordinates_of(run.start)):
            raise InputError(f"the sampler returned {values[0].tolist()}, on {site.query}")
        return values.reshape(size, -1)

    def blame(comparison: Comparison, *sites: Site) -> Fault:
        queries = tuple(site.query for site in sites if takes_query)
        probes = tuple(Probe(query.k, query.x) for query in queries)
        return Fault(comparison, run, queries, probes, evidence=Evidence.STATISTICAL)

    def at(site: Site) -> str:
        return f" at {_place(site, True)}" if takes_query else ""

    occurs = _sites(noise, where, fresh) if takes_query else {Site.first(noise, run): True}
    screening = {
        site: np.sort(sample(site, SCREENING_DRAWS, np.random.default_rng(common)), axis=0)
        for site in occurs
    }
    remembers = bool(_differing(screening, occurs, _step_and_state))
    real = [site for site in occurs if occurs[site] or not remembers]

    # Assumption 3, at the sites with the largest mean square and the largest mean.
    widest = max(real, key=lambda site: np.square(screening[site]).sum())
    values = sample(widest, count)
    found = judge_variance(values, variance, at(widest), lambda failed: blame(failed, widest))
    biased = max(real, key=lambda site: np.abs(screening[site].sum(axis=0)).max())
    values = values if biased == widest else sample(biased, count)
    axis = int(np.abs(screening[biased].sum(axis=0)).argmax())
    name = f"E[{noise_name(run.start, axis)}]{at(biased)}"
    found = found.merged(judge_mean(values[:, axis], variance, name, lambda c: blame(c, biased)))
    found = replace(found, queries=len(occurs), horizon=run.horizon, remembers=remembers)
    if not takes_query:
        # The sampler is handed only a generator, and drawing has checked that it keeps no state.
        return found.merged(Findings(Counter(IID_ASSUMPTIONS)))

    # Assumptions 4, 5 and 6, each at the pair of sites whose screening samples differ most. A
    # witness that only cites its queries vouches for their memories.
    faults = {}
    for id, pairs in _suspects(screening, list(occurs) if where.cited else real, remembers).items():
        if pairs:
            a, b, axis = max(
                ((a, b, axis) for a, b in pairs for axis in range(screening[a].shape[1])),
                key=lambda s: gap_between(screening[s[0]][:, s[2]], screening[s[1]][:, s[2]]),
            )
            apart = distance(sample(a, count // 4)[:, axis], sample(b, count // 4)[:, axis])
            if apart.lower > 0:
                label = (
                    f"the largest gap between the distribution functions of "
                    f"{noise_name(run.start, axis)} at {_place(a, remembers)}, "
                    f"and at {_place(b, remembers)}"
                )
                faults[id] = blame(at_most(apart, 0, label), a, b)
    doubts = dict.fromkeys(IID_ASSUMPTIONS, "no sample shows that two laws are equal")
    ranges = ranges_of([site.query for site in occurs])
    return found.merged(Findings(faults=faults, doubts=doubts, ranges=ranges))


class _Path(NamedTuple):
    """One sampled path: its current site, and the state of the method."""

    site: Site
    method: Memory


def _sites(noise: Any, where: Inspection, generator: Any) -> dict[Site, bool]:
    """The sites to sample, each with whether its memory is known to occur at its state.

    A few paths are sampled. At the first, the last and some other steps, the sites combine the
    memory of each path with the state of each path, and with some corners.
    """
    run, corners = where.run, runs.corners(where.run)
    last = run.horizon if where.breadth else min(run.horizon, 3)
    spaced = np.geomspace(1, last - 1, _STEPS // 2).round().astype(int).tolist()
    chosen = {*spaced, *(last - k for k in spaced)} if where.breadth else set()
    paths = [_Path(Site.first(noise, run), run.method and run.method.initial)] * _PATHS
    sites: dict[Site, bool] = {}

    def ask_at(places: Iterable[Sequence[Any]]) -> None:
        for k, x, *_ in places:
            for path in paths:
                moved = path.site._replace(query=run.query(k, x, *path.site.memory[:2]))
                sites[moved] = sites.get(moved) or k == 1 or moved == path.site

    for k in range(1, last):
        if k in chosen:
            states = [path.site.query.x for path in paths]
            ask_at((k, x) for x in (*states, *corners[:: len(corners) // _CORNERS + 1]))
        if not where.breadth:
            inside = (p for p in where.probes if p.k < run.horizon and p.x in run.objective.domain)
            ask_at(probe for probe in inside if min(probe.k, 2) == k)
        paths = [_stepped(noise, run, path, generator) for path in paths]
    return sites


def _stepped(noise: Any, run: Problem, path: _Path, generator: Any) -> _Path:
    """The path after one more sampled step."""
    k, x, g = path.site.query[:3]
    w, state = one_outcome(noise, generator, path.site)
    moved, method = run.advance(k, x, g, shaped_like(x, coordinates_of(w)), path.method)
    x = run.objective.domain.project(runs.simplified(moved))
    return _Path(Site(run.query(min(k + 1, run.horizon - 1), x, w, g), state), method)


def _suspects(
    screening: dict[Site, Floats], sites: list[Site], remembers: bool
) -> dict[str, list[tuple[Site, Site]]]:
    """For each of Assumptions 4, 5 and 6, the pairs of sites whose screening samples contradict
    it."""
    differing = partial(_differing, screening, sites)
    return {
        NO_MEMORY: differing(_step_and_state),
        SAME_IN_TIME: differing(lambda site: (site.query.x, site.memory if remembers else None)),
        SAME_IN_STATE: differing(lambda site: (site.query.k, site.memory)),
    }


def _differing(
    screening: dict[Site, Floats], sites: Iterable[Site], held: Callable[[Site], Hashable]
) -> list[tuple[Site, Site]]:
    """The pairs of sites that agree in what is `held` fixed, but have different screening
    samples."""
    firsts: dict[Hashable, Site] = {}
    every = ((firsts.setdefault(held(site), site), site) for site in sites)
    return [(a, b) for a, b in every if (screening[a] != screening[b]).any()]


def _step_and_state(site: Site) -> Hashable:
    return site.query.k, site.query.x


def _place(site: Site, with_memory: bool) -> str:
    """A black box does not show which fields it reads, so the subgradient is always named."""
    fields = {"subgradient", *(MEMORY if with_memory else ())}
    return describe_query(site.query, fields, site.state, rounded=True)
