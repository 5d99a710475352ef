"""Long runs with decaying steps or continuous noise: the width and time of the default answer.

The jobs `long.*` are raced against an ordinary 95% interval from JAX. The jobs `ordinary.*` have no
peer: they are runs as users type them, and are held to the targets for width and time alone.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from random import Random

from benchmarks.instances import Instance, family
from benchmarks.job import Job
from benchmarks.measuring import call

_SHAPES = ("1-kink", "30-values", "open", "half-open")
_PEER_STEPS = 2**26
_SECONDS = {10**4: 5, 10**5: 30}

# Each ingredient of a run is an expression in the package's public names and the horizon n.
_OBJECTIVES = {
    "absolute": "PiecewiseLinear([0], [-1, 1])",
    "pinball": "PiecewiseLinear([0], [-0.3, 0.7], [-5, 5])",
    "five-pieces": "PiecewiseLinear([-0.5, -0.125, 0, 0.25], [-1, -0.5, -0.25, 0.5, 1])",
    "half-line": "PiecewiseLinear([], [0.5], [0, 'inf'])",
    "huber": "PiecewiseQuadratic([-1, 1], [0, 1, 0], [-1, 0, 1])",
    "boxed-quadratic": "Quadratic(2, centre=0.3, domain=[-1, 2])",
    "half-line-quadratic": "Quadratic(1, domain=[0, 'inf'])",
    "elastic-net": "PiecewiseQuadratic([0], [1, 1], [-0.5, 0.5])",
}
_NOISES = {
    "coin": "Law.uniform([-1, 1])",
    "lopsided": "Law({-2: '1/6', 0: '1/2', 1: '1/3'})",
    "data": "Law.uniform([-1.37, -0.52, -0.08, 0.31, 0.64, 1.02])",
    "normal": "Normal(1)",
    "uniform": "Uniform(2)",
    "laplace": "Laplace(0.5)",
}
_SCHEDULES = {
    "fixed": "'1/sqrt(n)'",
    "root": "PowerLaw(1, '1/2')",
    "harmonic": "PowerLaw(10, 1, offset=10)",
    "lambda": "lambda k: 0.5 / sqrt(k + 10)",
    "linear": "lambda k: 0.1 * (1 - k / n)",
    "halving": "lambda k: 0.1 * 0.5 ** (4 * k // n)",
    "cosine": "[round(0.05 * (1 + math.cos(math.pi * k / n)), 12) for k in range(n)]",
    "three-quarters": "[round(k**-0.75, 12) for k in range(1, n)]",
}
_PLAIN = {"objective": _OBJECTIVES["absolute"], "stepsize": _SCHEDULES["root"]}
_SPECIAL = {
    "far-start": {"objective": _OBJECTIVES["huber"], "stepsize": _SCHEDULES["root"], "start": "80"},
    "never-arrives": _PLAIN | {"start": "1000"},
    "whole-numbers": _PLAIN | {"noise": _NOISES["lopsided"]},
    "hinge": _PLAIN | {"objective": "PiecewiseLinear([0], [0, 1])", "noise": _NOISES["normal"]},
    "student": _PLAIN | {"noise": "StudentT(3)"},
    "student-huber": _PLAIN | {"objective": _OBJECTIVES["huber"], "noise": "StudentT(5)"},
    "average": _PLAIN | {"iterate": "Average()"},
    "average-huber": _PLAIN | {"objective": _OBJECTIVES["huber"], "iterate": "Average()"},
    "time-average": _PLAIN | {"iterate": "TimeAverage()"},
}


def long_runs(seed: int) -> Iterator[Job]:
    """η_k = 1/√k. The peer's time is scaled to the paths that would give it our width."""
    drawn = dict(family(seed))
    for shape in _SHAPES:
        finite = drawn[shape]._replace(decays=True)
        for noise, instance in (
            ("finite", finite),
            ("normal", finite._replace(values=(), chances=())),
        ):
            for horizon, seconds in _SECONDS.items():
                yield _job(f"{shape}.{noise}", instance.run(horizon, Fraction(1)), seconds)
    for name, run in ordinary_runs(seed):
        is_hard = run["iterate"] != "None" or "StudentT" in run["noise"]
        for horizon, seconds in _SECONDS.items():
            yield Job(
                f"ordinary.1e{round(math.log10(horizon))}.{name}",
                call("long_runs:as_typed", run, horizon),
                seconds=seconds,
                summary=partial(_against_target, 2 if is_hard else 1.05),
            )


def ordinary_runs(seed: int) -> Iterator[tuple[str, dict[str, str]]]:
    """One run for each objective, law and schedule, and one for each special case. The seed draws
    the ingredients that are left open."""
    tables = {"objective": _OBJECTIVES, "noise": _NOISES, "stepsize": _SCHEDULES}
    members = {name: {part: text} for part in tables for name, text in tables[part].items()}
    for name, fixed in (members | _SPECIAL).items():
        random = Random(f"{seed} {name}")
        drawn = {part: random.choice(list(table.values())) for part, table in tables.items()}
        yield name, drawn | {"start": random.choice(["0.5", "1", "2"]), "iterate": "None"} | fixed


def as_typed(run: dict[str, str], horizon: int):
    """Returns the call that is timed. A shorter run first loads the compiled loops."""
    import lastiterate

    def answer(n: int, **options):
        names = {name: getattr(lastiterate, name) for name in lastiterate.__all__}
        parts = {part: eval(text, names | {"math": math, "n": n}) for part, text in run.items()}
        iterate = parts.pop("iterate")
        problem = lastiterate.Problem(horizon=n, **parts)
        return lastiterate.expectation(problem, iterate=iterate, **options).floats()

    answer(300, paths=256)
    answer(1100)
    return partial(answer, horizon)


def _against_target(target: float, ends: tuple[float, float]) -> str:
    ratio = ends[1] / ends[0] if ends[0] else math.inf
    return f"upper/lower = {ratio:.3f}, which {'meets' if ratio <= target else 'MISSES'} {target}"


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
