"""A problem's expected error, together with bound (2) and whether Theorem 2 promises it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from lastiterate.arithmetic import Attempt, Estimate, Number, Rational, brief
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.watch import unwatched
from lastiterate.engines.dispatch import expectation
from lastiterate.engines.question import Iterate
from lastiterate.model import (
    ContinuousLaw,
    Law,
    PiecewiseLinear,
    Problem,
    Process,
    Stateful,
    TracedOracle,
)
from lastiterate.model.bound import last_iterate_bound
from lastiterate.model.noise.laws.continuous import BlackBox, second_moment
from lastiterate.model.noise.stateful import stateful_form

_CONSTANT_FIELDS = frozenset({"stepsize", "horizon", "objective"})
_NOT_ESTABLISHED = "the mean and variance of the noise are not established"


@dataclass(frozen=True)
class ExpectedError:
    """What `lastiterate error` reports: the error, and how it stands to Theorem 2."""

    problem: Problem
    iterate: Iterate | None
    estimate: Estimate
    variance: Number
    """σ²: for an oracle, the largest E[W²] among the laws that it gave. inf where unknown."""
    bound: Number | None
    """The right side of (2), where it has a meaning."""
    obstacle: str
    """A hypothesis of Theorem 2 that fails or is not established; empty where all hold."""
    trace_note: str = ""
    """The end of the estimate's note, if it says which line stopped the trace of the oracle."""


@unwatched
def expected_error(
    problem: Problem,
    iterate: Iterate | None = None,
    engine: str = "auto",
    paths: int | None = None,
    seed: int = 0,
) -> ExpectedError:
    """The error of a run, beside bound (2). Someone is waiting for this one answer, so it gets more
    effort than a case in a search."""
    noise = Process(problem).noise
    is_sampled = engine == "sample" or isinstance(noise, ContinuousLaw)
    with Attempt(seed, refinement=2 if is_sampled else 1, is_awaited=True):
        asked = problem.replace(noise=noise)
        estimate = expectation(asked, iterate=iterate, engine=engine, paths=paths)
    laws: list[Any] = noise.laws() if isinstance(noise, TracedOracle) else [noise]
    # Under a method an oracle may have been asked only near the true states.
    is_unknown = isinstance(noise, Stateful) or (problem.method and isinstance(noise, TracedOracle))
    moments = (math.inf if is_unknown else second_moment(w, problem.start) for w in laws)
    variance = max(moments, default=Rational(0))
    unsuited = _unsuited(problem, iterate, variance)
    if isinstance(noise, TracedOracle) and noise.not_finite:
        why = noise.not_finite.removeprefix("noise: ")
        variance, unsuited = math.inf, f"{_NOT_ESTABLISHED}: {why}"
    bound = None if unsuited else last_iterate_bound(problem, variance)
    obstacle = unsuited or _obstacle(problem, noise)
    trace_note = noise.note if isinstance(noise, TracedOracle) else ""
    return ExpectedError(problem, iterate, estimate, variance, bound, obstacle, trace_note)


def _unsuited(problem: Problem, iterate: Iterate | None, variance: Number) -> str:
    """Why the right side of (2) has no meaning for this run, or an empty string if it has one."""
    if not isinstance(problem.objective, PiecewiseLinear):
        return "the objective is not piecewise linear"
    if problem.method is not None:
        return "the method is not plain SGD"
    if stateful_form(problem.noise):
        return "the oracle keeps a state"
    if not problem.has_fixed_stepsize:
        return "the stepsize is not fixed"
    if iterate not in (None, problem.horizon):
        return "this is not the last iterate"
    if isinstance(problem.noise, BlackBox):
        return _NOT_ESTABLISHED + (problem.noise.obstacle and f", as {problem.noise.obstacle}")
    return "the noise has infinite variance" if is_infinite(variance) else ""


def _obstacle(problem: Problem, noise: Any) -> str:
    """A hypothesis of Theorem 2 that the run is not known to meet, or an empty string."""
    if problem.horizon < 2:
        return "the horizon is below 2"
    if isinstance(noise, TracedOracle):
        if varying := sorted(noise.reads - _CONSTANT_FIELDS):
            return f"the oracle reads {' and '.join(varying)}, so it is not known to be i.i.d."
        noise = noise.laws()[0]
    if noise.mean == 0:
        return ""
    hint = noise.rounding_hint() if isinstance(noise, Law) else ""
    return f"the noise has mean {brief(noise.mean)}, not 0{hint}"
