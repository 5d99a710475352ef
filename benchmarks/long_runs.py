"""Decaying steps and continuous noise: our default answer, beside an ordinary 95% interval."""

import math
from collections.abc import Iterator
from fractions import Fraction

from benchmarks.instances import Instance, family
from benchmarks.job import Job
from benchmarks.measuring import call

_SHAPES = ("1-kink", "30-values", "open", "half-open")
_PEER_STEPS = 2**26


def long_runs(seed: int) -> Iterator[Job]:
    """η_k = 1/√k. The peer's time is scaled to the paths that would give it our width."""
    drawn = dict(family(seed))
    for shape in _SHAPES:
        finite = drawn[shape]._replace(decays=True)
        for noise, instance in (
            ("finite", finite),
            ("normal", finite._replace(values=(), chances=())),
        ):
            for horizon, seconds in (10**4, 5), (10**5, 30):
                yield _job(f"{shape}.{noise}", instance.run(horizon, Fraction(1)), seconds)


def _job(name: str, instance: Instance, seconds: float) -> Job:
    paths = _PEER_STEPS // instance.horizon
    return Job(
        f"long.{name}.1e{round(math.log10(instance.horizon))}",
        call("product:by_default", instance),
        {"JAX": call("peers.arrays:ordinary_interval", instance, paths)},
        agree=_overlap,
        ratio=2,
        seconds=seconds,
        work=lambda ends: _width(ends) ** -2,
        summary=lambda ends: f"upper/lower = {ends[1] / ends[0]:.3f}",
    )


def _width(ends: tuple[float, float]) -> float:
    return 2 * (ends[1] - ends[0]) / (ends[1] + ends[0])


def _overlap(ours: tuple[float, float], theirs: tuple[float, float]) -> bool:
    """The peer's interval is widened to four standard errors."""
    slack = (theirs[1] - theirs[0]) / 2
    return theirs[0] - slack <= ours[1] and ours[0] <= theirs[1] + slack
