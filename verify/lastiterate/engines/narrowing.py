"""Answers a question whose exact states are too many: by bounds over cells, and then by sampling.

A caller who waits for one answer is given seconds, to reach a narrow interval. A case in a search
is given milliseconds, and more each time that its comparison stays undecided.
"""

from __future__ import annotations

import math
from contextlib import suppress

from lastiterate.arithmetic import Attempt, Estimate, UndecidedError
from lastiterate.engines.noiseless import noiseless_gap
from lastiterate.engines.pieces import as_pieces
from lastiterate.engines.question import Question
from lastiterate.errors import TooLargeError
from lastiterate.model import Laplace, Law, Normal, StudentT, Uniform, Vector

NARROW = 1.05
"""The ratio of the upper end to the lower that a waiting caller should get."""
NARROW_ENOUGH = 2.0
"""The ratio that is enough for averages and heavy tails."""

_LIGHT_TAILED = (Law, Normal, Uniform, Laplace)
_LONGEST_FOLLOWED = 2**18
"""Following a noiseless run takes some seconds for this many steps."""
_LONG_RUN = 1000
"""With fewer steps, sampling is as quick as cells, unless the noise is finite."""


def narrowed(question: Question, seed: int | None) -> Estimate:
    """An interval for the question, as narrow as the current `Attempt` asks for and can afford. If
    a waiting caller's interval stays wide, its note says why."""
    if (followed := _without_noise(question)) is not None:
        return followed
    attempt, aim = Attempt.current(), _aim(question)
    if not attempt.is_awaited:
        aim = 1 + 0.3 / 5**attempt.refinement
    bounds = _over_cells(question, attempt, aim)
    # Most comparisons are settled by far less than the aim, and the others are tried again.
    is_first_try = not (attempt.is_awaited or attempt.refinement)
    if bounds is not None and bounds.is_within(NARROW_ENOUGH if is_first_try else aim):
        return bounds
    from lastiterate.engines.sample import sample_question

    wanted = aim if attempt.is_awaited and _has_known_tails(question) else None
    try:
        found = sample_question(question, None, seed, wanted, bounds)
    except TooLargeError as error:
        if bounds is None:
            raise
        note = f"finer cells of states cost too much or do not help, and sampling failed ({error})"
        return Estimate.between(bounds.lower, bounds.upper, note=note)
    if bounds is not None:
        if bounds.lower >= found.lower and bounds.upper <= found.upper:
            found = bounds
        else:
            ends = max(found.lower, bounds.lower), min(found.upper, bounds.upper)
            found = Estimate.between(*ends, found.evidence, found.note)
    if not attempt.is_awaited or found.is_within(aim) or math.inf in (-found.lower, found.upper):
        return found
    note = "; ".join(filter(None, (_why_wide(question), found.note)))
    return Estimate(found.lower, found.upper, found.evidence, note)


def _aim(question: Question) -> float:
    """The ratio of the upper end to the lower that a waiting caller should get."""
    is_average = question.average is not None or question.mixture is not None
    return NARROW_ENOUGH if is_average or isinstance(question.problem.noise, StudentT) else NARROW


def _has_known_tails(question: Question) -> bool:
    """Whether this is plain SGD in one dimension, with one named or finite law."""
    problem = question.problem
    is_plain = problem.method is None and not isinstance(problem.start, Vector)
    return is_plain and isinstance(problem.noise, (*_LIGHT_TAILED, StudentT))


def _is_gap_of_one_iterate(question: Question) -> bool:
    is_average = question.average or question.mixture
    return question.of.function == question.problem.objective.gap and not is_average


def _without_noise(question: Question) -> Estimate | None:
    """The enclosure from a run's only path, or None if it has several or intervals cannot serve."""
    problem, f = question.problem, as_pieces(question.problem.objective)
    if not (isinstance(law := problem.noise, Law) and len(law.atoms) == 1):
        return None
    if f is None or f.strong_convexity < 0 or problem.method is not None:
        return None
    if _is_gap_of_one_iterate(question) and question.steps <= _LONGEST_FOLLOWED:
        with suppress(UndecidedError):
            return noiseless_gap(problem, f, law.values[0], question.steps)
    return None


def _over_cells(question: Question, attempt: Attempt, aim: float) -> Estimate | None:
    """Bounds over cells, or None if they do not apply or cost too much."""
    problem, steps = question.problem, question.steps
    if not (
        _has_known_tails(question)
        and type(problem.noise) in _LIGHT_TAILED
        and as_pieces(problem.objective) is not None
        and _is_gap_of_one_iterate(question)
        and not callable(problem.subgradient)
    ):
        return None
    is_wanted = isinstance(problem.noise, Law) and (attempt.is_awaited or attempt.refinement)
    if steps < (1 if is_wanted else _LONG_RUN):
        return None
    from lastiterate.engines.cells.expected_gap import ExpectedGap

    # Cells may cost about as much as the paths that they save.
    if attempt.is_awaited:
        least = 2e9 if steps >= _LONG_RUN else 0
        budget = min(max(3e8 + 4.2e5 * steps, least), 2.5e10)
    else:
        budget = min(2e7 + 5e4 * steps, 2e8) * 4**attempt.refinement
    with suppress(TooLargeError):
        return ExpectedGap(problem, steps, budget).narrowed(1 + 0.98 * (aim - 1))
    return None


def _why_wide(question: Question) -> str:
    """The likeliest reason why an interval stayed wide, and what would narrow it."""
    problem, more = question.problem, "more `paths` would narrow it"
    if problem.method is not None or not isinstance(problem.noise, (*_LIGHT_TAILED, StudentT)):
        cause = "large values cannot be ruled out unless the run is plain SGD with a named or "
        return f"{cause}finite law; {more}, and so would a smaller domain or tighter bounds"
    if not _has_known_tails(question):
        return f"large values are ruled out far less sharply in higher dimension; {more}"
    if question.of.function != problem.objective.gap:
        return f"only the stated bounds of the function rule out large values of it; {more}"
    if problem.objective.strong_convexity < 0:
        return f"f is not known to be convex, so large values cannot be ruled out; {more}"
    if isinstance(problem.noise, StudentT):
        return f"with heavy tails, rare runs carry much of the error; {more}, but slowly"
    if question.average:
        return f"an average is far nearer the minimum than the bound on its iterates shows; {more}"
    if (f := as_pieces(problem.objective)) and (0, 0) in zip(f.curvatures, f.slopes, strict=True):
        return (
            f"f is flat on a stretch, so the few runs that end outside it carry the error; {more}"
        )
    return f"the time that is spent by default was too short for this run; {more}"
